import { Refusal } from '../model/errors.js';
import type { ClientRequest, Right } from '../model/format/api.js';
import { describeDeployment } from '../runtime/aws/describe.js';
import type { Context, ControlContext } from '../runtime/context.js';
import { recorded } from '../runtime/recording.js';
import { parseInput } from './operation.js';
import { isOperationName, operationNamed } from './table.js';

// The deployed end of the client's `call`.

/** `granted` is what anyone who may invoke this function is allowed: the read function is open to readers. */
export async function answerClient(
  context: ControlContext,
  request: ClientRequest,
  granted: 'operate',
): Promise<object>;
export async function answerClient(context: Context, request: ClientRequest, granted: 'read'): Promise<object>;
export async function answerClient(context: Context, request: ClientRequest, granted: Right): Promise<object> {
  if (request.op === 'describe') return describeDeployment(context);
  const operation = isOperationName(request.name) ? operationNamed(request.name) : undefined;
  if (!operation?.inFunction || (operation.right === 'operate' && granted === 'read')) {
    const advice = 'If your relatch command is newer than the stack, deploy first.';
    throw new Refusal('InvalidInput', `This function has no operation "${request.name}". ${advice}`);
  }
  const { inFunction } = operation;
  const { name, by } = request;
  const control = context as ControlContext;
  const input = parseInput(operation, request.input);
  const act = () => inFunction(input, control);
  return operation.right === 'operate' ? recorded(control, { by, operation: name, input }, act) : act();
}
