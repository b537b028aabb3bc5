import { webhookCall } from '../lib/model/format/webhooks.js';
import { webhookContext } from '../lib/runtime/aws/webhook.js';
import { listAddresses, receive } from '../lib/runtime/waiting/webhooks.js';

const context = webhookContext();

export async function handler(given: unknown): Promise<object> {
  const event = webhookCall.parse(given);
  return event.op === 'addresses' ? listAddresses(context, event.rotate) : receive(context, event);
}
