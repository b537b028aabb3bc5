import { machineName, type RunRef } from '../../model/format/payloads.js';
import type { RunKey, RunRecord } from '../../model/format/records.js';
import { mayHaveJob, withUnknownOutcome } from '../../model/job/attempts.js';
import { holdsUpStop, stoppingTask } from '../../model/job/entry.js';
import { ownerOf } from '../../model/run/run.js';
import { isOver } from '../../model/run/states.js';
import { getRun, putRun, type StoredRun } from '../../store/runs.js';
import { untilCommitted } from '../../store/table.js';
import { listTasks, type StoredTask } from '../../store/tasks.js';
import { requireRun } from '../../store/views.js';
import type { ControlContext } from '../context.js';
import { forEach } from '../each.js';
import { save } from '../job/save.js';
import { stableId } from '../names.js';
import { closeRun } from './close.js';
import { slotChanges } from './slots.js';

const EXECUTIONS_PER_CANCEL = 5;

/** Stores the stop, which fences the run's owner. Nothing is cancelled before this write. */
export async function markStopping(context: ControlContext, before: StoredRun): Promise<RunRecord | undefined> {
  const run: RunRecord = { ...before, state: 'running', stop: { id: context.uuid(), at: context.now() } };
  const changes = before.state === 'pending' ? await slotChanges(context, run, before) : [putRun(run, before)];
  if (!(await context.table.commit(changes))) return undefined;
  context.report.info('Run stopping', { dag: run.dag, logicalDate: run.logicalDate });
  return run;
}

/** A person's cancel, or a backfill's of one of its own runs. It does nothing to a run that is over. */
export async function cancelRun(context: ControlContext, key: RunKey, backfillId?: string): Promise<void> {
  const run = await untilCommitted(async () => {
    const before = await requireRun(context.table, key);
    if (isOver(before.state) || (backfillId !== undefined && before.backfill?.id !== backfillId)) return null;
    if (before.stop) return before;
    const stopping = await markStopping(context, before);
    // Only here: later the execution may have been redriven. If this call is never made, it ends at its next step.
    if (stopping?.execution) await context.executions.stop(stopping.execution.arn, 'The run was cancelled.');
    return stopping;
  });
  if (run) await windDown(context, run);
}

/** Sees to it that each job of a stopping run has an execution cancelling it, and closes the run once none is left. */
export async function windDown(context: ControlContext, run: RunRecord): Promise<void> {
  const ref = { dag: run.dag, logicalDate: run.logicalDate, owner: ownerOf(run) ?? '' };
  const open = await closeIfStopped(context, ref);
  if (open.length === 0) return;
  let gaveUp = false;
  await forEach(open, async (task) => {
    if (await startCancelling(context, ref, task.task)) return;
    const stopping = stoppingTask(run, task, context.now());
    const why = 'The executions that were to cancel it kept failing.';
    await save(
      context,
      mayHaveJob(task) ? withUnknownOutcome(stopping, why) : { ...stopping, state: 'cancelled' },
      task,
    );
    gaveUp = true;
  });
  if (gaveUp) await closeIfStopped(context, ref);
}

/** Starting a running execution again does nothing, and the name of one that died is refused: then the next is tried. */
async function startCancelling(context: ControlContext, run: RunRef, task: string): Promise<boolean> {
  const { executions, deployment } = context;
  for (let number = 1; number <= EXECUTIONS_PER_CANCEL; number++) {
    const name = `cancel-${task}-${stableId(run.owner, task)}-${number}`;
    const arn = executions.arnOf(machineName(deployment.name, 'job'), name);
    if ((await executions.start(arn, { run, task })) === 'running') return true;
  }
  return false;
}

/** Gives the tasks that keep the run from closing. */
export function closeIfStopped(context: ControlContext, ref: RunRef): Promise<StoredTask[]> {
  return untilCommitted(async () => {
    const run = await getRun(context.table, ref);
    if (!run || ownerOf(run) !== ref.owner) return [];
    const tasks = await listTasks(context.table, run);
    const open = tasks.filter((task) => holdsUpStop(run, task));
    return open.length > 0 || (await closeRun(context, run, tasks, 'cancelled')) ? open : undefined;
  });
}
