import * as z from 'zod';
import { defineConnector } from '../../lib/connectors/authoring.js';

/** A connector whose job is over after a minute, and whose vendor posts `{"done": [id]}`. */
export default defineConnector({
  name: 'acme',
  options: z.object({}),
  prepare: async () => ({ kind: 'ready', request: {} }),
  submit: async (_, { key }) => ({ kind: 'started', job: { id: key } }),
  status: async (_, { since, now }) => ({ state: now() - since < 60_000 ? 'active' : 'succeeded' }),
  cancel: async () => {},
  webhook: { read: (body) => body.done, setup: 'Paste it into Acme.' },
});
