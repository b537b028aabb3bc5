import * as z from 'zod';
import { dagMachineName } from '../../model/format/api.js';
import { machineName } from '../../model/format/payloads.js';
import type { JsonObject } from '../../model/json.js';

// An execution of a dag's or the backfill machine is not the run or the backfill. It also succeeds when the run is
// only queued, is in another execution's hands, or was cancelled.

export const USE_TRIGGER_DAG =
  "Its execution can succeed while the dag's run is still queued or running. Use triggerDag or waitForDag.";

const machineIn = (arn: string) => arn.split(':')[6] ?? '';

/** Whether a state machine belongs to the Relatch of this name. */
export function isMachineOf(name: string, arn: string): boolean {
  const machine = machineIn(arn);
  const shared = [machineName(name, 'backfill'), machineName(name, 'job')];
  return shared.includes(machine) || machine.startsWith(dagMachineName(name, ''));
}

const reportSchema = z.union([
  z.object({ dag: z.string(), state: z.string(), logicalDate: z.string() }),
  z.object({ dag: z.string(), state: z.string(), counts: z.object({}) }),
  z.object({ dag: z.string(), state: z.literal('not started').default('not started'), note: z.string() }),
]);

/**
 * For an execution that succeeded on a machine of any Relatch: its work, unless that has succeeded too.
 * A user's own machine may have such a name, so the output must also be one of Relatch's.
 */
export function unfinishedWork(executionArn: string, output: JsonObject): { dag: string; state: string } | undefined {
  const report = /-dag-|-backfill$/.test(machineIn(executionArn)) ? reportSchema.safeParse(output).data : undefined;
  return report?.state === 'succeeded' ? undefined : report;
}
