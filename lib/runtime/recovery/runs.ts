import type { ErrorInfo } from '../../model/errors.js';
import { type RunRef, TAKEOVER } from '../../model/format/payloads.js';
import type { RunKey, RunRecord } from '../../model/format/records.js';
import { mayHaveJob, withUnknownOutcome } from '../../model/job/attempts.js';
import { type ExecutionHealth, gotSomewhere } from '../../model/run/execution-health.js';
import { LANES } from '../../model/run/lanes.js';
import { ownerOf } from '../../model/run/ownership.js';
import { isOver } from '../../model/run/states.js';
import { MINUTE } from '../../model/time/time.js';
import { listQueued } from '../../store/dags.js';
import { getRun, putRun, type StoredRun } from '../../store/runs.js';
import { untilCommitted } from '../../store/table.js';
import { listTasks } from '../../store/tasks.js';
import type { ControlContext } from '../context.js';
import { save } from '../job/save.js';
import { closeRun } from '../run/close.js';
import { launchRun, readHealth, stopForTakeover, withLaunch } from '../run/launch.js';
import { markStopping, windDown } from '../run/stop.js';

const MAX_RESTARTS = 5;
/** How long a function may lack a dag that another already has, because CloudFormation updates them in turn. */
const DEPLOYING = 5 * MINUTE;

const DAG_REMOVED = {
  name: 'DagRemoved',
  message: 'A deployment removed the dag during this run. To continue the run, first deploy the dag again.',
};

export interface RecoveryOptions {
  /** A person has asked for the run to go on, so however often it has died, it is given another execution. */
  byPerson?: boolean;
}

/** Acts on what has become of a run's execution. Each write is conditional on the run as it was when that was judged. */
export async function recoverRun(context: ControlContext, key: RunKey, options: RecoveryOptions = {}): Promise<void> {
  await untilCommitted(async () => {
    const run = await getRun(context.table, key);
    if (run?.state !== 'running') return true;
    if (run.stop) return windDown(context, run).then(() => true);
    // The sweeper may have restarted it just before the person asked, as it does at each start of the local engine.
    if (options.byPerson && run.restarts > 1) {
      await context.table.commit([putRun({ ...run, restarts: 1 }, run)]);
      return undefined;
    }
    const health = await readHealth(context, run.execution);
    if (!context.deployment.dag(run.dag)) return endRemoved(context, run, health);
    if (health === 'alive') return true;
    if (health === 'unstarted') return launchRun(context, run).then(() => true);
    if (health === 'replaced') return relaunch(context, { ...run, takeovers: (run.takeovers ?? 0) + 1 }, run);
    if (health === 'dead') return restart(context, run, options);
    // Deleting a machine aborts its executions. An invocation from before that deployment still knows the dag, and
    // would cancel the jobs as for a person's stop. It leaves the run to the code that knows better.
    if (run.execution && (await context.executions.hasLostMachine(run.execution.arn))) return true;
    const stopping = await markStopping(context, run);
    return stopping && windDown(context, stopping).then(() => true);
  });
}

/**
 * Has a new execution take the run over from its owner, with the same start. The old one is stopped first and the rest
 * is recovery, so a person's stop that came just before is still read as one, and the sweeper finishes what a crash here
 * leaves undone.
 */
export async function takeOver(context: ControlContext, ref: RunRef): Promise<void> {
  const run = await getRun(context.table, ref);
  if (!run?.execution || run.stop || ownerOf(run) !== ref.owner) return;
  await stopForTakeover(context, run.execution);
  await recoverRun(context, ref);
}

/** A machine is deleted only once its executions have ended, so one that is waiting would hold up the deployment. */
async function endRemoved(context: ControlContext, run: StoredRun, health: ExecutionHealth): Promise<true | undefined> {
  const isLive = health === 'alive' || health === 'unstarted';
  if (isLive && context.now() - (run.execution?.since ?? 0) < DEPLOYING) return true;
  if (run.execution && isLive) await context.executions.stop(run.execution.arn, DAG_REMOVED.message, TAKEOVER);
  // Deleting a state machine aborts its executions, so here an abort is not taken for a person's stop.
  return giveUp(context, run, DAG_REMOVED);
}

/** Nothing would ever start the queued runs of a dag that is gone. */
export async function cancelQueueOfRemoved(context: ControlContext, dag: string): Promise<void> {
  for (const lane of LANES) {
    for (const entry of await listQueued(context.table, dag, lane, 100)) {
      const run = await getRun(context.table, entry);
      if (run?.state !== 'pending' || context.now() - run.start.at < DEPLOYING) continue;
      await closeRun(context, { ...run, error: DAG_REMOVED }, await listTasks(context.table, run), 'cancelled');
    }
  }
}

async function restart(context: ControlContext, before: StoredRun, { byPerson }: RecoveryOptions) {
  const tasks = byPerson ? [] : await listTasks(context.table, before);
  const restarts = byPerson || gotSomewhere(before, tasks, context.now()) ? 1 : before.restarts + 1;
  if (restarts > MAX_RESTARTS) {
    const message = `The run's execution died ${restarts} times in a row. The last was ${before.execution?.arn}.`;
    return giveUp(context, before, { name: 'ExecutionLost', message });
  }
  return relaunch(context, { ...before, restarts }, before);
}

/** The start stays the same, so no failed job is repeated and no retry is spent. */
async function relaunch(context: ControlContext, counted: RunRecord, before: StoredRun): Promise<true | undefined> {
  const run = withLaunch(context, counted);
  if (!(await context.table.commit([putRun(run, before)]))) return undefined;
  const { dag, logicalDate, restarts, takeovers } = run;
  if (takeovers === before.takeovers) context.report.warn('Run restarted', { dag, logicalDate, restarts });
  else context.report.info('Run taken over', { dag, logicalDate });
  await launchRun(context, run);
  return true;
}

/** Fails the run and cancels nothing: its tasks keep their ids for a later start. */
async function giveUp(context: ControlContext, run: StoredRun, error: ErrorInfo): Promise<true | undefined> {
  const tasks = await listTasks(context.table, run);
  for (const [index, task] of tasks.entries()) {
    if (isOver(task.state) || !mayHaveJob(task)) continue;
    const saved = await save(context, withUnknownOutcome(task, error.message), task);
    if (!saved) return undefined;
    tasks[index] = saved;
  }
  return (await closeRun(context, { ...run, error }, tasks, 'failed')) && true;
}
