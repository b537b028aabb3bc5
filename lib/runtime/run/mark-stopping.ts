import type { StoredRun } from '../../store/runs.js';
import { putRun } from '../../store/runs.js';
import type { Context } from '../context.js';
import { slotChanges } from './dag-slots.js';

/** Stores the stop. From then on no task can submit a job, so the cancels that follow cannot miss one. */
export async function markStopping(
  context: Context,
  before: StoredRun,
  cancelledByTrigger?: string,
): Promise<StoredRun> {
  const after = before.state === 'failed' || before.state === 'cancelled' ? before.state : undefined;
  const stop = { id: context.uuid(), at: context.now(), after };
  // A run that was over takes no slot again, neither its dag's nor its backfill's.
  const reopened = after && { backfill: undefined, taskStates: undefined };
  const run: StoredRun = {
    ...before,
    ...reopened,
    state: 'running',
    waitsForPast: undefined,
    stop,
    cancelledByTrigger,
  };
  const changes = before.state === 'pending' ? await slotChanges(context, run, before) : [putRun(run, before)];
  const rev = await context.table.commit(changes);
  context.report.info('Run stopping', { dag: run.dag, runId: run.runId });
  return { ...run, rev };
}
