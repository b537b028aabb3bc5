import * as z from 'zod';
import type { Webhook } from '../connector.js';
import { int64 } from '../kit/http.js';

const delivery = z.object({ data: z.object({ runId: int64 }) });

export const dbtWebhook: Webhook = {
  read: (body) => [delivery.parse(body).data.runId],
  setup:
    'Under Account settings > Webhooks, create one with this endpoint for the event "Run completed". Its signing secret is not needed.',
};
