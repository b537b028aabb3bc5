import { recoveryCall } from '../lib/model/format/payloads.js';
import { controlContext } from '../lib/runtime/aws/control.js';
import { indexOldRuns } from '../lib/runtime/recovery/old-runs.js';
import { reviveRun } from '../lib/runtime/recovery/revive.js';
import { onExecutionEnded, sweep, sweepTicks } from '../lib/runtime/recovery/sweep.js';

const context = controlContext();

export async function handler(given: unknown): Promise<void> {
  const event = recoveryCall.parse(given);
  if (event.op === undefined) return onExecutionEnded(context, event.detail.executionArn);
  if (event.op === 'index') return indexOldRuns(context, event.dags);
  if (event.op === 'revive') return reviveRun(context, { dag: event.dag, logicalDate: event.logicalDate });
  return event.op === 'sweep' ? sweep(context, event) : sweepTicks(context);
}
