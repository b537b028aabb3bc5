import type { ErrorInfo } from '../../model/errors.js';
import type { RunKey } from '../../model/format/records.js';
import { mayHaveJob, withUnknownOutcome } from '../../model/job/attempts.js';
import { isOver } from '../../model/run/states.js';
import { DAY } from '../../model/time/time.js';
import { getRun, putRun, type StoredRun } from '../../store/runs.js';
import { untilCommitted } from '../../store/table.js';
import { listTasks } from '../../store/tasks.js';
import type { ControlContext } from '../context.js';
import { save } from '../job/save.js';
import { closeRun } from '../run/close.js';
import { launchRun, readFate, withLaunch } from '../run/launch.js';
import { markStopping, windDown } from '../run/stop.js';

const MAX_RESTARTS = 5;

/** Acts on what has become of a run's execution. Each write is conditional on the run as it was when that was judged. */
export async function recoverRun(context: ControlContext, key: RunKey): Promise<void> {
  await untilCommitted(async () => {
    const run = await getRun(context.table, key);
    if (run?.state !== 'running') return true;
    if (run.stop) return windDown(context, run).then(() => true);
    const fate = await readFate(context, run.execution);
    if (fate === 'alive') return true;
    // Deleting a state machine aborts its executions, and that is not a person's stop.
    if (!context.deployment.dag(run.dag)) {
      return giveUp(context, run, { name: 'DagRemoved', message: 'A deployment removed the dag during this run.' });
    }
    if (fate === 'unstarted') return launchRun(context, run).then(() => true);
    if (fate === 'dead') return restart(context, run);
    const stopping = await markStopping(context, run);
    return stopping && windDown(context, stopping).then(() => true);
  });
}

/** The start stays the same, so no failed job is repeated and no retry is spent. */
async function restart(context: ControlContext, before: StoredRun): Promise<true | undefined> {
  const livedLong = before.execution !== undefined && context.now() - before.execution.since > DAY;
  const restarts = livedLong ? 1 : before.restarts + 1;
  if (restarts > MAX_RESTARTS) {
    const message = `The run's execution died ${restarts} times in a row. The last was ${before.execution?.arn}.`;
    return giveUp(context, before, { name: 'ExecutionLost', message });
  }
  const run = withLaunch(context, { ...before, restarts });
  if (!(await context.table.commit([putRun(run, before)]))) return undefined;
  context.report.warn('Run restarted', { dag: run.dag, logicalDate: run.logicalDate, restarts });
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
