import { claimsTable } from '../lib/connectors/code/clients.js';
import { runnerCall } from '../lib/model/format/code.js';
import { entryWork } from '../lib/runtime/code/entry.js';
import { checkFunction, functionWork } from '../lib/runtime/code/function.js';
import type { LambdaLog } from '../lib/runtime/code/log-url.js';
import { runOnce } from '../lib/runtime/code/runner.js';
import { getCodeClaim } from '../lib/store/code-claims.js';

const table = claimsTable();
const root = process.env.LAMBDA_TASK_ROOT ?? '';

export async function handler(
  given: unknown,
  lambda: LambdaLog & { getRemainingTimeInMillis(): number },
): Promise<void> {
  const event = runnerCall.parse(given);
  if (event.op === 'check') {
    return event.function === undefined ? void (await getCodeClaim(table, 'check')) : checkFunction(event.function);
  }
  const context = { table, now: Date.now, deadline: Date.now() + lambda.getRemainingTimeInMillis() };
  if ('function' in event) return void (await runOnce(context, event.key, functionWork(context, event)));

  const claim = await runOnce(context, event.key, await entryWork(context, event, root, lambda));
  // Code in this process that has ignored its signal must not go on in a later invocation.
  if (claim?.runsUntil !== undefined) process.exit(1);
}
