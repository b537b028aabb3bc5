import type { Dag } from '../../model/dag/manifest.js';
import type { RunRecord, TaskKey } from '../../model/format/records.js';
import { runLine } from '../../model/job/lines.js';
import { cancelledTask, resetBy, retriedRun, withRequest } from '../../model/run/one-task.js';
import { isCurrent } from '../../model/run/ownership.js';
import { checkStillHolds, planOfRetry, planOfTaskCancel } from '../../model/run/plan.js';
import { isOver } from '../../model/run/states.js';
import type { Change } from '../../store/changes.js';
import { putRun, type StoredRun } from '../../store/runs.js';
import { untilCommitted } from '../../store/table.js';
import { getTask, listTasks, putTask } from '../../store/tasks.js';
import { requireRun } from '../../store/views.js';
import type { ControlContext } from '../context.js';
import { reportChange } from '../job/save.js';
import { recoverRun } from '../recovery/runs.js';
import { releaseWaiters } from '../waiting/lines.js';
import { launchRun, readHealth, stopForTakeover } from './launch.js';
import { admit, readSlots } from './slots.js';
import { makeRoom } from './start.js';

// A person's `retry` or `cancel` of one task. Each may be sent twice, and may die anywhere.

export interface TaskRequest extends TaskKey {
  requestId: string;
}

/** `plan` is the digest of what the person was shown. */
export async function retryTask(context: ControlContext, dag: Dag, request: TaskRequest, plan?: string): Promise<void> {
  const run = await once(context, request, async (before) => {
    const tasks = await listTasks(context.table, before);
    const now = context.now();
    if (plan !== undefined)
      checkStillHolds(plan, planOfRetry(dag, before, tasks, request.task, now).digest, 'The task');
    const retried = withRequest(retriedRun(before, resetBy(before, tasks, request.task), now), request.requestId);
    if (!isOver(before.state)) return handOver(context, retried, before, []);
    return admit(context, dag, await readSlots(context, dag), retried, before);
  });
  context.report.info('Task retried', { dag: run.dag, logicalDate: run.logicalDate, task: request.task });
  if (run.state === 'pending') await makeRoom(context, dag);
}

export async function cancelTask(context: ControlContext, request: TaskRequest, plan?: string): Promise<void> {
  await once(context, request, async (before) => {
    const stored = await getTask(context.table, request);
    if (stored?.cancel?.ofTask && isCurrent(before, stored)) return before;
    checkStillHolds(plan, planOfTaskCancel(before, request.task, stored, context.now()).digest, 'The task');
    const task = cancelledTask(before, request.task, stored, context.now());
    const run = await handOver(context, withRequest(before, request.requestId), before, putTask(task, stored));
    if (!run) return undefined;
    reportChange(context.report, task, stored);
    await releaseWaiters(context, task, stored);
    if (isOver(task.state)) await context.wake([runLine(run, task.task)]);
    return run;
  });
}

/** Makes a change to a run unless this request has made it already. `change` gives undefined after a lost race. */
function once(
  context: ControlContext,
  request: TaskRequest,
  change: (before: StoredRun) => Promise<RunRecord | undefined>,
): Promise<RunRecord> {
  return untilCommitted(async () => {
    const before = await requireRun(context.table, request);
    if (before.requests?.includes(request.requestId)) return recoverRun(context, before).then(() => before);
    // A stop from the console that has not been stored yet comes first, and the request is then refused.
    const isStopped =
      before.state === 'running' && !before.stop && (await readHealth(context, before.execution)) === 'stopped';
    return isStopped ? recoverRun(context, before).then(() => undefined) : change(before);
  });
}

/**
 * Stores the changed run, and has a new execution enter every task again and rejoin its job. As in any takeover, the old
 * one is stopped first and the rest is recovery: a person's stop that came just before is still read as one, and the
 * sweeper finishes what a crash here leaves undone. A queued run has no execution to replace.
 */
async function handOver(context: ControlContext, changed: RunRecord, before: StoredRun, changes: Change[]) {
  const replaced = before.state === 'running' ? before.execution : undefined;
  const run = replaced ? { ...changed, execution: { ...replaced, outdated: true } } : changed;
  // One that has yet to start cannot be stopped, and could then pass the task before the write.
  if (replaced?.launched) await launchRun(context, before);
  if (replaced) await stopForTakeover(context, replaced);
  if (!(await context.table.commit([putRun(run, before), ...changes]))) return undefined;
  if (replaced) await recoverRun(context, run);
  return run;
}
