import * as z from 'zod';
import type { Webhook } from '../connector.js';
import { int64 } from '../kit/http.js';

const delivery = z.object({ data: z.object({ jobId: int64 }) });

export const airbyteWebhook: Webhook = {
  read: (body) => [delivery.parse(body).data.jobId],
  setup:
    'In the workspace, under Settings > Notifications, enter it as the webhook URL for successful syncs and for failed syncs. ' +
    'It takes the place of a Slack URL there.',
};
