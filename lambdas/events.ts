import { eventCall } from '../lib/model/format/events.js';
import { toLambdaError } from '../lib/model/format/lambda-errors.js';
import { controlContext } from '../lib/runtime/aws/control.js';
import { onEventCall } from '../lib/runtime/events/receive.js';

const context = controlContext();

export async function handler(given: unknown): Promise<object> {
  return onEventCall(context, eventCall.parse(given)).catch((error: unknown) =>
    Promise.reject(toLambdaError(context.program, error)),
  );
}
