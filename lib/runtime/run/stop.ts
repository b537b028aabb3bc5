import type { RunKey } from '../../model/format/common.js';
import { needsCancel } from '../../model/job/entry.js';
import { checkCancelHolds } from '../../model/run/plan.js';
import { hasServed, withRequest } from '../../model/run/requests.js';
import { isOver } from '../../model/run/states.js';
import { retryOnConflict } from '../../store/conflicts.js';
import type { StoredRun } from '../../store/runs.js';
import { listTasks } from '../../store/tasks.js';
import { requireRun } from '../../store/views.js';
import type { ControlContext } from '../context.js';
import { advanceRun } from './advance.js';
import { markStopping } from './mark-stopping.js';

/** A person's cancel, or a backfill's of one of its own runs. A run that failed may still have jobs to cancel. */
export async function cancelRun(
  context: ControlContext,
  key: RunKey & { plan?: string; requestId?: string },
  backfillId?: string,
): Promise<void> {
  const run = await retryOnConflict(async () => {
    const read = await requireRun(context.table, key);
    if (key.requestId !== undefined && hasServed(read, key.requestId)) return read;
    const before = key.requestId === undefined ? read : withRequest(read, key.requestId);
    if (key.plan !== undefined) checkCancelHolds(key.plan, before, await listTasks(context.table, before));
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
