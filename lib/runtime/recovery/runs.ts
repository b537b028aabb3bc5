import { isItem } from '../../model/dag/ids.js';
import type { RunKey } from '../../model/format/common.js';
import { REPLACED } from '../../model/format/payloads.js';
import { mayHaveJobs } from '../../model/job/attempts.js';
import { LANES } from '../../model/run/lanes.js';
import { DEPLOYING } from '../../model/run/ready.js';
import { type ExecutionHealth, givenUp, isRestartDue } from '../../model/run/restarts.js';
import { isOver } from '../../model/run/states.js';
import { ignoreConflict, retryOnConflict } from '../../store/conflicts.js';
import { listQueued } from '../../store/dags.js';
import { getRun, putRun, type StoredRun } from '../../store/runs.js';
import { listTasks, listTasksAndItems } from '../../store/tasks.js';
import type { ControlContext } from '../context.js';
import { save } from '../job/save.js';
import { type AdvanceOptions, advanceRun } from '../run/advance.js';
import { closeRun } from '../run/close.js';
import { launchRun, readHealth, stopTaskExecution, withLaunch } from '../run/launch.js';
import { markStopping } from '../run/mark-stopping.js';

const DAG_REMOVED = {
  name: 'DagRemoved',
  message: 'A deployment removed the dag during this run. To continue the run, first deploy the dag again.',
};

export interface RecoveryOptions extends Pick<AdvanceOptions, 'byPerson' | 'hasProgressed'> {
  /** Leave the tasks alone if the run's own execution is running. */
  unlessAlive?: boolean;
}

/** Acts on what has become of a run's own execution, and then advances the run. */
export async function recoverRun(context: ControlContext, key: RunKey, options: RecoveryOptions = {}): Promise<void> {
  const isToAdvance = await retryOnConflict(async () => {
    const run = await getRun(context.table, key);
    return run?.state === 'running' && !run.stop ? recoverExecution(context, run, options) : run !== undefined;
  });
  if (isToAdvance) await advanceRun(context, key, options);
}

/** Says whether to advance the run. */
async function recoverExecution(
  context: ControlContext,
  run: StoredRun,
  { byPerson, unlessAlive }: RecoveryOptions,
): Promise<boolean> {
  const { execution } = run;
  const health = await readHealth(context, execution);
  if (!context.deployment.dag(run.dag)) {
    await endRunOfRemovedDag(context, run, health);
    return false;
  }
  if (health === 'alive') return !unlessAlive;
  if (health === 'unstarted') await launchRun(context, run);
  if (health === 'dead' && (byPerson || !execution || isRestartDue(execution, context.now()))) {
    await restart(context, run);
  }
  if (health !== 'stopped') return true;
  // A deployment that removes a dag deletes its machine, which aborts its executions. An invocation from before that
  // deployment still knows the dag. It must not take the abort for a person's stop, and cancel the jobs.
  if (execution && (await context.executions.hasLostMachine(execution.arn))) return false;
  await markStopping(context, run);
  return true;
}

/** The tasks go on without it, but people follow and stop a run by its execution. */
async function restart(context: ControlContext, before: StoredRun): Promise<void> {
  const deaths = (before.execution?.deaths ?? 0) + 1;
  const run = withLaunch(context, before, deaths);
  await context.table.commit([putRun(run, before)]);
  context.report.warn('Run restarted', { dag: run.dag, runId: run.runId, deaths });
  await launchRun(context, run);
}

/** Fails the run and cancels nothing: its tasks keep their ids for a later start. */
async function endRunOfRemovedDag(context: ControlContext, run: StoredRun, health: ExecutionHealth): Promise<void> {
  const isLive = health === 'alive' || health === 'unstarted';
  if (isLive && context.now() - (run.execution?.since ?? 0) < DEPLOYING) return;
  // A machine is deleted only once its executions have ended, so one that is waiting would hold up the deployment.
  if (run.execution && isLive) await context.executions.stop(run.execution.arn, DAG_REMOVED.message, REPLACED);
  const tasks = await listTasksAndItems(context.table, run, ({ state }) => !isOver(state));
  for (const [index, task] of tasks.entries()) {
    if (isOver(task.state)) continue;
    const ended = mayHaveJobs(task) ? givenUp(task, DAG_REMOVED) : { ...task, state: 'cancelled' as const };
    const saved = await save(context, ended, task);
    await stopTaskExecution(context, task);
    tasks[index] = saved;
  }
  await closeRun(
    context,
    { ...run, error: DAG_REMOVED },
    tasks.filter(({ task }) => !isItem(task)),
    'failed',
  );
}

/** Nothing would ever start the queued runs of a dag that is gone. */
export async function cancelQueueOfRemoved(context: ControlContext, dag: string): Promise<void> {
  for (const lane of LANES) {
    for (const entry of await listQueued(context.table, dag, lane, 100)) {
      const run = await getRun(context.table, entry);
      if (run?.state !== 'pending' || context.now() - run.start.at < DEPLOYING) continue;
      await closeRun(context, { ...run, error: DAG_REMOVED }, await listTasks(context.table, run), 'cancelled').catch(
        ignoreConflict,
      );
    }
  }
}
