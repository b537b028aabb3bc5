import type { Dag } from '../../model/dag/manifest.js';
import { forEach } from '../../model/each.js';
import type { DagState } from '../../model/format/dag-state.js';
import type { PauseDocument } from '../../model/format/plans.js';
import type { WaitQueue } from '../../model/format/waiting.js';
import { waiterOf } from '../../model/job/wait-queues.js';
import { checkCatchUpSize, resumedState } from '../../model/run/resume.js';
import { missedTicks, withPause } from '../../model/run/schedule.js';
import { parseInstant } from '../../model/time/dates.js';
import { retryOnConflict } from '../../store/conflicts.js';
import { listQueued, putDagState } from '../../store/dags.js';
import { amongRuns } from '../../store/periods.js';
import { listOpenRuns } from '../../store/runs.js';
import { getTask } from '../../store/tasks.js';
import type { ControlContext } from '../context.js';
import { dispatchQueue, readSlots } from './dag-slots.js';
import { cancelRun } from './stop.js';

export async function pause(context: ControlContext, dag: Dag): Promise<PauseDocument> {
  await retryOnConflict(async () => {
    const { state, stored } = await readSlots(context, dag);
    await context.table.commit([putDagState(withPause(state, true, context.now()), stored)]);
  });
  await wakeTasksAwaiting(context, dag);
  return { dag: dag.id, paused: true };
}

/** Lets the schedule go on, and counts the runs that this starts. The sweeper starts the ticks that were missed. */
export async function resume(
  context: ControlContext,
  dag: Dag,
  request: { from?: string; dryRun?: boolean },
): Promise<PauseDocument> {
  const { table } = context;
  const from = request.from === undefined ? undefined : parseInstant(request.from, dag.timeZone);
  const read = async () => {
    const { state, stored } = await readSlots(context, dag);
    return { state, stored, resumed: resumedState(dag, state, from, context.now()) };
  };
  const { state, resumed } = await read();
  const queued = state.queued > 0 ? await listQueued(table, dag.id, 'schedule', state.queued) : [];
  const dropped = queued.filter(({ runId }) => Date.parse(runId) < (from ?? 0));
  const runs = queued.length - dropped.length + (await countMissingRuns(context, dag, resumed));
  if (request.dryRun) return { dag: dag.id, paused: state.paused, runs, dropped: dropped.length };

  // Before the pause is lifted, or one of them could start.
  await forEach(dropped, (run) => cancelRun(context, run));
  await retryOnConflict(async () => {
    const { resumed, stored } = await read();
    await table.commit([putDagState(resumed, stored)]);
  });
  await dispatchQueue(context, dag);
  await wakeTasksAwaiting(context, dag);
  return { dag: dag.id, paused: false, runs, dropped: dropped.length };
}

/**
 * A `waitForDag` task says whether the dag is paused, so it must check again. Its queue is named after the date that it
 * awaits, which only its own record tells.
 */
async function wakeTasksAwaiting(context: ControlContext, { id }: Dag): Promise<void> {
  const { table, deployment } = context;
  if (!deployment.awaitedDags.includes(id)) return;
  try {
    const keys = (await listOpenRuns(table)).flatMap(({ dag, runId }) =>
      (deployment.dag(dag)?.tasks ?? [])
        .filter(({ kind }) => kind.is === 'other_dag' && kind.dag === id && !kind.triggers)
        .map((spec) => ({ dag, runId, task: spec.id })),
    );
    const queues: WaitQueue[] = [];
    await forEach(keys, async (key) => {
      const waiter = waiterOf(await getTask(table, key));
      if (waiter) queues.push(waiter.queue);
    });
    await context.wake(queues);
  } catch (error) {
    context.report.warn('Wake lost', { error });
  }
}

async function countMissingRuns(context: ControlContext, dag: Dag, state: DagState): Promise<number> {
  const { id, schedule, timeZone } = dag;
  if (schedule === undefined) return 0;
  let missing = 0;
  const ticks = missedTicks(dag, state, context.now());
  for await (const { period, runs } of amongRuns(context.table, { id, schedule, timeZone }, ticks)) {
    if (!runs.runOf(period)) checkCatchUpSize(dag, ++missing);
  }
  return missing;
}
