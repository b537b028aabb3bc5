import type { RunKey } from '../../model/format/common.js';
import { needsCancel } from '../../model/job/entry.js';
import { checkStillHolds } from '../../model/run/plan.js';
import { isOver } from '../../model/run/states.js';
import { retryOnConflict } from '../../store/conflicts.js';
import { putRun, type StoredRun } from '../../store/runs.js';
import { listTasks } from '../../store/tasks.js';
import { requireRun } from '../../store/views.js';
import type { Context, ControlContext } from '../context.js';
import { advanceRun } from './advance.js';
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

/** A person's cancel, or a backfill's of one of its own runs. A run that failed may still have jobs to cancel. */
export async function cancelRun(
  context: ControlContext,
  key: RunKey & { startId?: string },
  backfillId?: string,
): Promise<void> {
  const run = await retryOnConflict(async () => {
    const before = await requireRun(context.table, key);
    checkStillHolds(key.startId, before.start.id, 'The run');
    if (backfillId !== undefined && (before.backfill?.id !== backfillId || isOver(before.state))) return undefined;
    if (before.stop) return before;
    if (isOver(before.state))
      return (await hasJobsToCancel(context, before)) ? markStopping(context, before) : undefined;
    const stopping = await markStopping(context, before);
    // Only the writer of the stop does this. By the time of a later cancel, a person may have redriven the execution,
    // and stopping it would undo their start. If this call is lost, the execution ends when the run does.
    if (stopping.execution) await context.executions.stop(stopping.execution.arn, 'The run was cancelled.');
    return stopping;
  });
  if (run) await advanceRun(context, run, { read: run });
}

async function hasJobsToCancel(context: ControlContext, run: StoredRun): Promise<boolean> {
  return run.state !== 'succeeded' && (await listTasks(context.table, run)).some(needsCancel);
}
