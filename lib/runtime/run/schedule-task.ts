import type { TaskRecord } from '../../model/format/task-record.js';
import { stoppedTask } from '../../model/job/entry.js';
import { nextFor, prerequisitesOf } from '../../model/run/ready.js';
import { afterCrash, deathsOf, givenUp, isHopeless, isRestartDue } from '../../model/run/restarts.js';
import { hasExecution, isSettled } from '../../model/run/tries.js';
import { listLaunched } from '../../store/launches.js';
import type { StoredRun } from '../../store/runs.js';
import { checkRun } from '../../store/runs.js';
import type { StoredTask } from '../../store/tasks.js';
import type { ControlContext } from '../context.js';
import { save } from '../job/save.js';
import { launchTask, stopTaskExecution, withTaskLaunch } from './launch.js';
import { orderedWith, readPast } from './past.js';
import type { TaskRecords } from './task-records.js';

// The scheduler's work on one task: reads what it depends on, stores what comes next for it, and starts its execution.

/** One advance of a run. Its writes fail if the run is no longer as it was read. */
export interface Advance {
  context: ControlContext;
  run: StoredRun;
  records: TaskRecords;
  /** The tasks and items that have changed, if the advance is for those alone. */
  tasks?: readonly string[];
  /** The tasks that it has ended. */
  ended: string[];
  /** A person has asked for the run to go on, so however often an execution has died, it is replaced at once. */
  byPerson?: boolean;
}

export type Outcome = 'was_over' | 'ended' | 'open' | 'conflict';

/** For a task that is not mapped, or for the head of one while it needs an execution itself. */
export async function scheduleTask(advance: Advance, id: string): Promise<Outcome> {
  const { context, run, records } = advance;
  const stored = await records.get(id);
  if (stored && hasExecution(run, stored)) return outcomeOf(advance, await keepRunning(advance, stored));
  if (!run.stop && isSettled(run, stored)) return 'was_over';
  const next = run.stop ? stored && stoppedTask(run, stored, context.now()) : await readNext(advance, id, stored);
  return next ? outcomeOf(advance, await storeAndLaunch(advance, next, stored)) : 'open';
}

function outcomeOf({ run, records }: Advance, task: StoredTask): Outcome {
  records.known.set(task.task, task);
  return isSettled(run, task) ? 'ended' : 'open';
}

type Reading = Pick<Advance, 'context' | 'run' | 'records'>;

/** What comes next for a task that has not ended and has no execution. It writes nothing. */
export async function readNext(advance: Reading, id: string, stored: TaskRecord | undefined) {
  const { context, run } = advance;
  const dag = context.deployment.dag(run.dag);
  const prerequisites = await readIfAllEnded(advance, prerequisitesOf(run, dag, id));
  const past = prerequisites && (await readPast(context, run, orderedWith(run, dag, id)));
  return nextFor(id, stored, { run, dag, prerequisites, past, now: context.now() });
}

/** With more unread tasks than this, one query is tried first. It keeps a wide join from being read whole at each end. */
const READ_ONE_BY_ONE = 4;

async function readIfAllEnded({ context, run, records }: Reading, ids: string[]): Promise<StoredTask[] | undefined> {
  if (ids.filter((id) => !records.has(id)).length > READ_ONE_BY_ONE) {
    const running = await listLaunched(context.table, run, 10);
    if (running.some((id) => ids.includes(id))) return undefined;
  }
  const tasks = await Promise.all(ids.map((id) => records.get(id)));
  return tasks.every((task): task is StoredTask => isSettled(run, task)) ? tasks : undefined;
}

/** For a task that has been given an execution. Gives its record as it then is. */
export async function keepRunning(advance: Advance, task: StoredTask): Promise<StoredTask> {
  const { context, byPerson } = advance;
  // Starting an execution that is running does nothing, so this both makes up for a lost start and finds a dead one.
  if ((await launchTask(context, task)) === 'running') return task;
  if (!byPerson && task.launch && !isRestartDue(task.launch, context.now())) return task;
  const deaths = byPerson ? 1 : deathsOf(task, context.now());
  if (isHopeless(deaths) && isHopeless(deaths, (await context.executions.describe(task.execution ?? ''))?.error)) {
    const message = `Its execution died ${deaths} times in a row. The last was ${task.execution}.`;
    return storeAndLaunch(advance, givenUp(task, { name: 'ExecutionLost', message }), task);
  }
  const relaunched = await storeAndLaunch(advance, afterCrash(task), task, deaths);
  const { dag, runId } = task;
  context.report.warn('Task restarted', { dag, runId, task: task.task, deaths });
  return relaunched;
}

/** The execution's name is stored before it is started, so that after a crash anyone can start it. */
export async function storeAndLaunch(
  advance: Advance,
  next: TaskRecord,
  before: StoredTask | undefined,
  deaths = 0,
): Promise<StoredTask> {
  const { context, run } = advance;
  const task = next.state === 'running' ? withTaskLaunch(context, next, deaths) : { ...next, launch: undefined };
  const saved = await save(context, task, before, checkRun(run));
  if (saved.launch) await launchTask(context, saved);
  if (before?.launch && deaths === 0) await stopTaskExecution(context, before);
  return saved;
}
