import { eventCall } from '../lib/model/format/events.js';
import { toLambdaError } from '../lib/model/format/lambda-errors.js';
import { controlContext } from '../lib/runtime/aws/control.js';
import { onEventCall } from '../lib/runtime/events/receive.js';
import { recorded } from '../lib/runtime/recording.js';

const context = controlContext();

export async function handler(given: unknown): Promise<object> {
  const call = eventCall.parse(given);
  const operation = call.op === 'give' ? 'giveEvent' : 'settleEvent';
  const asked = { by: 'by' in call ? call.by : undefined, operation, input: { ...call, action: call.op } };
  return recorded(context, asked, () => onEventCall(context, call)).catch((error: unknown) =>
    Promise.reject(toLambdaError(context.program, error)),
  );
}
