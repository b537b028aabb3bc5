import * as z from 'zod';
import type { Webhook } from '../connector.js';
import type { NextSync } from './sync.js';

const delivery = z.object({ event: z.literal('sync_end'), connector_id: z.string() });

export const fivetranWebhook: Webhook<NextSync> = {
  read: (body) => [delivery.parse(body).connector_id],
  subjectOf: ({ connectionId }) => connectionId,
  setup: 'POST {"url": <the address>, "events": ["sync_end"], "active": true} to /v1/webhooks/account of the REST API.',
};
