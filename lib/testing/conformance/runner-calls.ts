import { AwsError, type Call, type Engine } from '../../local/engine.js';
import { functionName } from '../../model/format/api.js';
import { CODE_PREFIX } from '../../store/code-claims.js';
import { isFromJobFunction, type VendorCall } from '../vendor-calls.js';

// For `runCode` and `lambdaInvoke` the runner is the vendor. A submit is a request in its queue, and a job's state is its
// claim in the table. So the suite disturbs those calls, and none that the runner makes.

/** The function that runs SQL on Postgres is handed its work in the same way. */
function isRunner(engine: Engine, name: string): boolean {
  return name === functionName(engine.name, 'code') || name === functionName(engine.name, 'postgres');
}

export function isFromRunner(engine: Engine, { caller }: Call): boolean {
  return caller.kind === 'function' && isRunner(engine, caller.name);
}

/** The call as a request to a vendor, if it is the job function's to the runner or about a claim. */
export function asRunnerCall(engine: Engine, call: Call, forward: () => Promise<unknown>): VendorCall | undefined {
  if (!isFromJobFunction(engine, call)) return undefined;
  const { kill, sleep } = call;
  const to = (path: string, send: VendorCall['send']) => ({
    kill,
    sleep,
    method: 'POST',
    url: new URL(path, 'runner:/'),
    send,
  });
  const send = () => forward().then((body) => Response.json(body ?? {}), refusal);
  if (call.kind === 'enqueue' && isRunner(engine, call.functionName)) {
    // The pause lets the queue deliver, so that the job is in the ledger once its submit is answered.
    return to('queue', () => send().finally(() => sleep(0)));
  }
  if (call.kind !== 'aws' || call.service !== 'dynamodb') return undefined;
  const key = Object(call.input.Key ?? call.input.Item);
  return key.pk?.S?.startsWith(CODE_PREFIX) ? to('claims', send) : undefined;
}

function refusal(error: unknown): Response {
  if (!(error instanceof AwsError)) throw error;
  return Response.json({ __type: error.name, message: error.message }, { status: 400 });
}
