import * as z from 'zod';
import { executionInput, parseStartInput, withRunAsDate } from '../model/format/inputs.js';
import type { DagCall } from '../model/format/payloads.js';
import { OUTPUT_BYTES } from '../model/format/payloads.js';
import { parseOrRefuse } from '../model/parsing.js';
import { fitRunDocument } from '../model/run/execution-output.js';
import { startIdsOf } from '../model/run/ownership.js';
import type { ControlContext } from '../runtime/context.js';
import type { Begun } from '../runtime/run/machine.js';
import { beginRun } from '../runtime/run/machine.js';
import { requireRun, viewForExecution } from '../store/views.js';
import { parseInput, runKeyAnswer } from './operation.js';
import type { OperationName } from './table.js';
import { operationNamed } from './table.js';

// The AWS console reaches an operation by starting a dag's state machine with its name as `action`.

/** The operations that the console offers. Each must run in a function, and take `dag`. */
const ACTIONS = ['pause', 'resume', 'mark', 'retry', 'cancel'] as const satisfies OperationName[];

/** The execution itself gives these. */
const SUPPLIED = ['dag', 'requestId'];
/** Only the page has a use for these, so they are not suggested. */
const UNLISTED = ['plan', 'was'];

const FORM = `give a JSON object; its action, if any, is ${ACTIONS.slice(0, -1).join(', ')} or ${ACTIONS.at(-1)}`;
const actionSchema = z.looseObject({ action: z.enum(ACTIONS, FORM).optional() }, FORM);

/** The first state of a dag's machine: carries out an action, or begins a run. */
export async function beginExecution(
  context: ControlContext,
  call: DagCall,
  given: unknown,
  startedAt: string,
): Promise<Begun> {
  const { action, ...fields } = parseOrRefuse(actionSchema, withRunAsDate(given), 'InvalidInput', 'Bad input');
  if (action === undefined) return beginRun(context, call, parseStartInput(fields), startedAt);

  const operation = operationNamed(action);
  const shape = Object.entries(operation.input.shape).filter(([key]) => !SUPPLIED.includes(key));
  const listed = ['action', ...shape.map(([key]) => key).filter((key) => !UNLISTED.includes(key))];
  const { Comment, ...typed } = parseOrRefuse(
    executionInput(Object.fromEntries(shape), listed),
    fields,
    'InvalidInput',
    'Bad input',
  );
  // Lambda may run this state twice, and the request's id makes the second time do nothing. A redrive has a new id.
  const once = 'requestId' in operation.input.shape ? { requestId: startIdsOf(call.caller)[0] } : {};
  const answer = await operation.inFunction?.(parseInput(operation, { ...typed, ...once, dag: call.dag }), context);

  const run = runKeyAnswer.safeParse(answer).data;
  if (!run) return { next: 'done', result: answer ?? {} };
  const document = await viewForExecution(context.table, await requireRun(context.table, run));
  return { next: 'done', result: fitRunDocument(context.program, document, OUTPUT_BYTES) };
}
