import type { Dag } from '../../model/dag/manifest.js';
import { forEach } from '../../model/each.js';
import type { RunKey } from '../../model/format/common.js';
import type { RunRecord } from '../../model/format/run-record.js';
import type { Explanation } from '../../model/remedies.js';
import { isGraphOutdated } from '../../model/run/graph-changes.js';
import { leaderOf, nodeOf } from '../../model/run/nodes.js';
import { backfillStopped } from '../../model/run/past.js';
import { progressOf } from '../../model/run/ready.js';
import { timeoutOf } from '../../model/run/timeout.js';
import { isSettled } from '../../model/run/tries.js';
import { ignoreConflict, retryOnConflict } from '../../store/conflicts.js';
import { listKeyedFollowers } from '../../store/dags.js';
import { listLaunched } from '../../store/launches.js';
import { getNextRun, getRun, type StoredRun } from '../../store/runs.js';
import type { ControlContext } from '../context.js';
import { closeRun, refillSlot } from './close.js';
import { holdsUpEarlierRun, requeue } from './dag-slots.js';
import { markStopping } from './mark-stopping.js';
import { readBlocker } from './past.js';
import { carryRenames } from './renames.js';
import type { Advance } from './schedule-task.js';
import { readNext } from './schedule-task.js';
import { scheduleTasks } from './schedule-tasks.js';
import { TaskRecords } from './task-records.js';

// The scheduler. An advance reads a run from the table and does whatever is due, so any number may run at once, and one
// that is lost is made up for by the next.

/** With `tasks`, only they and their followers are read, as long as any task is running. */
export interface AdvanceOptions extends Pick<Advance, 'byPerson' | 'tasks'> {
  /** The caller has ended a task itself. */
  hasProgressed?: boolean;
  /** The run as the caller has just read or written it. */
  read?: StoredRun;
  /** The caller is the run's own execution. Anyone else leaves the run's end to that one, if it is waiting. */
  isOwnExecution?: boolean;
}

/** Gives the run as it then is. */
export async function advanceRun(context: ControlContext, key: RunKey, options: AdvanceOptions = {}) {
  const advanced = await advanceAlone(context, key, options);
  const specs = context.deployment.dag(key.dag)?.tasks ?? [];
  const ordered = specs.flatMap(({ id, settings }) => (settings.dependsOnPast ? id : []));
  // Under dependsOnPast, a task of the next date may be waiting for one that has just ended, and so on down the dates.
  let { run, hasProgressed } = advanced;
  hasProgressed ||= options.hasProgressed || ordered.some((id) => options.tasks?.includes(id));
  while (run && hasProgressed && ordered.length > 0) {
    const next = await getNextRun(context.table, run);
    // No run depends on one with a key, so the chain does not go on from those.
    const keyed = await listKeyedFollowers(context.table, run, next);
    await forEach(keyed, (runId) => advanceAlone(context, { dag: key.dag, runId }, { tasks: ordered }));
    ({ run, hasProgressed } = next ? await advanceAlone(context, next, { read: next, tasks: ordered }) : NO_RUN);
  }
  return advanced.run;
}

/** `hasProgressed` says that the advance has ended a task, or has changed the run. */
interface Advanced {
  run: RunRecord | undefined;
  hasProgressed: boolean;
}

const NO_RUN: Advanced = { run: undefined, hasProgressed: false };

async function advanceAlone(context: ControlContext, key: RunKey, options: AdvanceOptions): Promise<Advanced> {
  const given = options.read ? [options.read] : [];
  const ended: string[] = [];
  return retryOnConflict(async () => {
    const before = given.pop() ?? (await getRun(context.table, key));
    if (!before) return NO_RUN;
    const advance = { context, run: before, records: new TaskRecords(context.table, before), ended, ...options };
    const run = before.state === 'running' ? await advanceRunning(advance) : await requeueIfFree(context, before);
    return { run, hasProgressed: run !== before || ended.length > 0 };
  });
}

async function advanceRunning(given: Advance & AdvanceOptions): Promise<RunRecord> {
  const { context, tasks } = given;
  const dag = context.deployment.dag(given.run.dag);
  let advance = given;
  const changed = dag && (await changeIfDue(context, given.run, dag));
  if (changed) {
    advance = { ...given, tasks: undefined, run: changed, records: new TaskRecords(context.table, changed) };
  } else if (tasks) {
    const own = tasks.filter((task) => nodeOf(given.run, task));
    await scheduleTasks(advance, own);
    if (await hasRunningTask(advance)) return advance.run;
  }

  const { run, records } = advance;
  await records.all();
  const all = run.graph.map(({ id }) => id);
  await scheduleTasks(advance, all);
  return records.showsRunningTask() ? run : conclude(advance);
}

/** What must be done to the run itself before any of its tasks is scheduled. */
async function changeIfDue(context: ControlContext, run: StoredRun, dag: Dag): Promise<StoredRun | undefined> {
  // A start may have retired a renamed task just before the stop. Its work must show under its new id.
  if (run.stop) return run.retired && carryRenames(context, run, dag);
  const error = timeoutOf(dag, run, context.now());
  if (error) return markStopping(context, { ...run, error });
  return isGraphOutdated(run, dag) ? carryRenames(context, run, dag) : undefined;
}

async function hasRunningTask({ context, run, records }: Advance): Promise<boolean> {
  return records.showsRunningTask() || (await listLaunched(context.table, run, 1)).length > 0;
}

/** For a run in which no task is running: closes it, or has it give up its slot while it waits for the past. */
async function conclude({ context, run, records, isOwnExecution }: Advance & AdvanceOptions): Promise<RunRecord> {
  const tasks = await records.all();
  const progress = progressOf(run, records.known);
  if (progress.is === 'going') return run;
  if (progress.is === 'waiting' && !progress.waiting.givesUpSlot && !(await holdsUpEarlierRun(context, run)))
    return run;
  // The run's execution closes the run itself. If this closed it and then died before the wake, the execution would
  // wait on, and the sweeper, which looks only at open runs, would never find it.
  const token = isOwnExecution ? undefined : run.execution?.token;
  if (token !== undefined && (await context.executions.resume(token))) return run;
  if (progress.is === 'finished')
    return closeRun(context, run, tasks, run.stop?.after ?? (run.stop && !run.error ? 'cancelled' : 'failed'));

  const awaited = explanationOf(progress.waiting);
  if (run.backfill) {
    const state = tasks.some((task) => isSettled(run, task) && task.state === 'failed') ? 'failed' : 'cancelled';
    const error = backfillStopped(awaited, await readBlocker(context, run, progress.task));
    return closeRun(context, { ...run, error }, tasks, state);
  }
  const parked = await requeue(context, run, awaited);
  // A person may have mended the previous run since it was read. That run's advance then found this one still running,
  // and did not requeue it.
  const requeued = await requeueIfFree(context, parked).catch(ignoreConflict);
  await refillSlot(context, parked);
  return requeued ?? parked;
}

const explanationOf = ({ message, remedies }: Explanation): Explanation => ({ message, remedies });

/** Puts a run that waits for the past back into the queue for a slot, once any of its tasks could go on. */
async function requeueIfFree(context: ControlContext, parked: StoredRun): Promise<RunRecord> {
  if (parked.waitsForPast === undefined) return parked;
  const run: StoredRun = { ...parked, state: 'running' };
  const records = new TaskRecords(context.table, run);
  await records.all();
  const open = run.graph.filter(({ id }) => leaderOf(run, id) === id && !isSettled(run, records.known.get(id)));
  const next = await Promise.all(open.map(({ id }) => readNext({ context, run, records }, id, records.known.get(id))));
  const isStuck = !records.showsRunningTask() && next.every((task) => !task || task.state === 'pending');
  const waiting = isStuck ? next.find((task) => task?.waiting?.reason === 'previous_run')?.waiting : undefined;
  const awaited = waiting && explanationOf(waiting);
  if (JSON.stringify(awaited) === JSON.stringify(parked.waitsForPast)) return parked;
  const requeued = await requeue(context, parked, awaited);
  if (!awaited) await refillSlot(context, requeued);
  return requeued;
}
