import type { TaskSpec } from '../../model/dag/manifest.js';
import { forEach } from '../../model/each.js';
import type { RunRecord } from '../../model/format/run-record.js';
import type { TaskRecord } from '../../model/format/task-record.js';
import { stoppedTask } from '../../model/job/entry.js';
import { idInRun } from '../../model/run/graph-changes.js';
import { type Past, waitForPast } from '../../model/run/past.js';
import { followersOf, nextFor, prerequisitesOf, specFor } from '../../model/run/ready.js';
import { afterCrash, deathsOf, givenUp, isHopeless, isRestartDue } from '../../model/run/restarts.js';
import { hasExecution, isSettled } from '../../model/run/tries.js';
import { ignoreConflict, WriteConflict } from '../../store/conflicts.js';
import { listLaunched } from '../../store/launches.js';
import { checkRun, getPreviousRun, type StoredRun } from '../../store/runs.js';
import { getTask, type StoredTask } from '../../store/tasks.js';
import type { ControlContext } from '../context.js';
import { save } from '../job/save.js';
import { launchTask, stopTaskExecution, withTaskLaunch } from './launch.js';
import type { TaskRecords } from './task-records.js';

// The scheduler's work on tasks: reads what each depends on, stores what comes next for it, and starts its execution.

/** One advance of a run. Its writes fail if the run is no longer as it was read. */
export interface Advance {
  context: ControlContext;
  run: StoredRun;
  records: TaskRecords;
  /** The tasks that it has ended. */
  ended: string[];
  /** A person has asked for the run to go on, so however often an execution has died, it is replaced at once. */
  byPerson?: boolean;
}

/** Starts with these tasks, and goes on downstream through each that is found to have ended, or is ended here. */
export async function scheduleTasks(advance: Advance, first: readonly string[]): Promise<void> {
  const { run, records } = advance;
  const passed = new Set<string>();
  for (let wave = first; wave.length > 0; ) {
    const outcomes = new Map<string, Outcome>();
    await forEach(wave, async (id) =>
      outcomes.set(id, (await scheduleTask(advance, id).catch(ignoreConflict)) ?? 'conflict'),
    );
    const having = (...kinds: Outcome[]) => [...outcomes].flatMap(([id, is]) => (kinds.includes(is) ? id : []));
    advance.ended.push(...having('ended'));
    if (having('conflict').length > 0) throw new WriteConflict('The run or one of its tasks has changed.');
    if (run.stop) break;

    // A follower that was in this wave has seen the tasks that had ended before it, but not those that ended in it.
    const justEnded = having('ended').flatMap((id) => followersOf(run, id));
    const unreached = having('was_over').flatMap((id) => followersOf(run, id).filter((next) => !outcomes.has(next)));
    for (const id of having('ended', 'was_over')) passed.add(id);
    wave = [...new Set([...justEnded, ...unreached])].filter((id) => !passed.has(id));
    if (justEnded.length > 0) records.forgetOpenTasks();
  }
}

type Outcome = 'was_over' | 'ended' | 'open' | 'conflict';

async function scheduleTask(advance: Advance, id: string): Promise<Outcome> {
  const { context, run, records } = advance;
  const stored = await records.get(id);
  if (stored && hasExecution(run, stored)) {
    // Starting an execution that is running does nothing, so this both makes up for a lost start and finds a dead one.
    return (await launchTask(context, stored)) === 'running' ? 'open' : replaceDead(advance, stored);
  }
  if (!run.stop && isSettled(run, stored)) return 'was_over';
  const next = run.stop ? stored && stoppedTask(run, stored, context.now()) : await readNext(advance, id, stored);
  return next ? store(advance, next, stored) : 'open';
}

type Reading = Pick<Advance, 'context' | 'run' | 'records'>;

/** What comes next for a task that has not ended and has no execution. It writes nothing. */
export async function readNext(advance: Reading, id: string, stored: TaskRecord | undefined) {
  const { context, run } = advance;
  const dag = context.deployment.dag(run.dag);
  const spec = specFor(run, dag, id);
  const prerequisites = await readIfAllEnded(advance, prerequisitesOf(run, id, spec));
  const past = prerequisites && spec?.settings.dependsOnPast ? await readPast(context, run, spec) : undefined;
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

async function readPast({ table }: ControlContext, run: RunRecord, spec: TaskSpec): Promise<Past | undefined> {
  const previous = await getPreviousRun(table, run);
  const id = previous && idInRun(previous, spec);
  if (!previous || id === undefined) return undefined;
  return { run: previous, id, task: await getTask(table, { ...previous, task: id }) };
}

/** A longer chain is cut short, to keep an advance brief. The run at which it is cut names the one before it. */
const RUNS_TRACED = 200;

/** The earliest of the unbroken chain of runs before this one in which the task has not succeeded. */
export async function readBlocker(context: ControlContext, run: RunRecord, id: string): Promise<RunRecord | undefined> {
  const spec = specFor(run, context.deployment.dag(run.dag), id);
  let blocker: RunRecord | undefined;
  for (let traced = 0; spec && traced < RUNS_TRACED; traced++) {
    const past = await readPast(context, blocker ?? run, spec);
    if (!past || !waitForPast(run, past)) break;
    blocker = past.run;
  }
  return blocker;
}

async function replaceDead(advance: Advance, task: StoredTask): Promise<Outcome> {
  const { context, byPerson } = advance;
  if (!byPerson && task.launch && !isRestartDue(task.launch, context.now())) return 'open';
  const deaths = byPerson ? 1 : deathsOf(task, context.now());
  if (isHopeless(deaths) && isHopeless(deaths, (await context.executions.describe(task.execution ?? ''))?.error)) {
    const message = `Its execution died ${deaths} times in a row. The last was ${task.execution}.`;
    return store(advance, givenUp(task, { name: 'ExecutionLost', message }), task);
  }
  const outcome = await store(advance, afterCrash(task), task, deaths);
  const { dag, runId } = task;
  context.report.warn('Task restarted', { dag, runId, task: task.task, deaths });
  return outcome;
}

/** The execution's name is stored before it is started, so that after a crash anyone can start it. */
async function store(advance: Advance, next: TaskRecord, before: StoredTask | undefined, deaths = 0): Promise<Outcome> {
  const { context, run, records } = advance;
  const task = next.state === 'running' ? withTaskLaunch(context, next, deaths) : { ...next, launch: undefined };
  const saved = await save(context, task, before, checkRun(run));
  records.known.set(saved.task, saved);
  if (saved.launch) await launchTask(context, saved);
  if (before?.launch && deaths === 0) await stopTaskExecution(context, before);
  return isSettled(run, saved) ? 'ended' : 'open';
}
