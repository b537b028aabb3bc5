import * as z from 'zod';
import type { Webhook } from '../connector.js';
import { int64 } from '../kit/http.js';

const delivery = z.object({ run: z.object({ run_id: int64 }), task: z.unknown().optional() });

export const databricksWebhook: Webhook = {
  read(body) {
    const { run, task } = delivery.parse(body);
    // Databricks also reports the end of each task of a run, which says nothing of whether the run has ended.
    return task ? [] : [run.run_id];
  },
  setup:
    'As a workspace admin, add it as a notification destination of the webhook type. ' +
    "Then list that destination under the job's notifications for success and failure or, for databricksSubmitRun, in its request's webhook_notifications.",
};
