import type { Dag } from '../../model/dag/manifest.js';
import { refusal } from '../../model/errors.js';
import type { TaskKey } from '../../model/format/common.js';
import type { RunRecord } from '../../model/format/run-record.js';
import { remedy } from '../../model/remedies.js';
import { cancelledTask } from '../../model/run/cancel-task.js';
import { asItemOf } from '../../model/run/items.js';
import { checkStillHolds, planOfRetry, planOfTaskCancel } from '../../model/run/plan.js';
import { hasServed, withRequest } from '../../model/run/requests.js';
import { resetBy, retriedRun } from '../../model/run/retry.js';
import { isOver } from '../../model/run/states.js';
import { isCurrent } from '../../model/run/tries.js';
import { retryOnConflict, WriteConflict } from '../../store/conflicts.js';
import { withListValue } from '../../store/lists.js';
import { putRun, rethrowUnlessRunChanged, type StoredRun } from '../../store/runs.js';
import { listTasksAround } from '../../store/tasks.js';
import { readTaskToCancel, requireRun } from '../../store/views.js';
import type { ControlContext } from '../context.js';
import { save } from '../job/save.js';
import { recoverRun } from '../recovery/runs.js';
import { admit, readSlots } from './dag-slots.js';
import { readHealth, stopTaskExecution } from './launch.js';
import { carryItemsOf } from './renames.js';
import { reviveAndDispatch } from './start.js';

// A person's `retry` or `cancel` of one task: a write to the table, and an advance. Each may be sent twice.

export interface TaskRequest extends TaskKey {
  requestId: string;
}

/** `plan` is the digest of what the person was shown. */
export async function retryTask(context: ControlContext, dag: Dag, request: TaskRequest, plan?: string): Promise<void> {
  const run = await once(context, request, async (before) => {
    const tasks = await listTasksAround(context.table, before, request.task);
    const now = context.now();
    if (plan !== undefined) {
      checkStillHolds(plan, planOfRetry(dag, before, tasks, request.task, now).digest, 'The task');
    }
    const retried = withRequest(retriedRun(before, resetBy(dag, before, tasks, request.task), now), request.requestId);
    if (isOver(before.state)) return admit(context, dag, await readSlots(context, dag), retried, before);
    await context.table.commit([putRun(retried, before)]);
    return retried;
  });
  context.report.info('Task retried', { dag: run.dag, runId: run.runId, task: request.task });
  if (run.state === 'pending') await reviveAndDispatch(context, dag);
}

export async function cancelTask(context: ControlContext, request: TaskRequest, plan?: string): Promise<void> {
  if (!context.deployment.dag(request.dag)) {
    throw refusal(
      'UnknownDag',
      `A deployment removed "${request.dag}".`,
      remedy('Only its whole run can be cancelled', 'cancelRun', request),
    );
  }
  await once(context, request, async (before) => {
    const { id, stored, list } = await readTaskToCancel(context.table, before, request.task);
    const record = asItemOf(list, stored);
    if (record?.cancel?.ofTask && isCurrent(before, record)) return before;
    checkStillHolds(plan, planOfTaskCancel(before, id, record, context.now()).digest, 'The task');
    const task = await withListValue(context.table, cancelledTask(before, id, record, context.now()), list);
    const run = withRequest(before, request.requestId);
    await save(context, task, stored, putRun(run, before));
    if (stored) await stopTaskExecution(context, stored);
    return run;
  });
}

/** Makes a change to a run unless this request has made it already. */
async function once(
  context: ControlContext,
  request: TaskRequest,
  change: (before: StoredRun) => Promise<RunRecord>,
): Promise<RunRecord> {
  const run = await retryOnConflict(async () => {
    const before = await requireRun(context.table, request);
    if (hasServed(before, request.requestId)) return before;
    // A person may have stopped the run in the console, and its event not have arrived. That stop is stored first, or
    // this request would go on with a run that they believe to be stopped.
    const isStopped =
      before.state === 'running' && !before.stop && (await readHealth(context, before.execution)) === 'stopped';
    if (!isStopped) {
      await carryItemsOf(context, before, request.task);
      return change(before).catch((error: unknown) => rethrowUnlessRunChanged(context.table, before, error));
    }
    await recoverRun(context, before);
    throw new WriteConflict('The run has been stopped.');
  });
  // This is an advance that also replaces the run's execution, which has died if a local engine was killed.
  await recoverRun(context, run, { byPerson: true, hasProgressed: true });
  return run;
}
