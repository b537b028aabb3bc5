import { getBackfill } from '../../store/backfills.js';
import { retryOnConflict } from '../../store/conflicts.js';
import { giveNewExecution, launchBackfillExecution, markCancelling, reviveOrCancelRuns } from '../backfill/commands.js';
import type { ControlContext } from '../context.js';
import { readHealth } from '../run/launch.js';

/** Acts on what has become of a backfill's execution: a person's stop is a cancel, and a crash gets a new execution. */
export async function recoverBackfill(context: ControlContext, key: { dag: string; id: string }): Promise<void> {
  const backfill = await retryOnConflict(async () => {
    const before = await getBackfill(context.table, key);
    if (before?.state !== 'running') return undefined;
    if (before.cancelling) return before;
    const health = await readHealth(context, before.execution);
    if (health === 'stopped') return markCancelling(context, before);
    if (health === 'dead') return giveNewExecution(context, before);
    if (health === 'unstarted') await launchBackfillExecution(context, before);
    return before;
  });
  if (backfill?.cancelling) await reviveOrCancelRuns(context, backfill);
}
