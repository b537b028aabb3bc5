import { ancestorsOf } from '../dag/graph.js';
import { isItem, nodeIdOf } from '../dag/ids.js';
import type { Dag, TaskSpec } from '../dag/manifest.js';
import { findSpec, mappingOf } from '../dag/manifest.js';
import { settingsSchema } from '../dag/task.js';
import type { RunRecord } from '../format/run-record.js';
import type { TaskRecord } from '../format/task-record.js';
import type { Waiting } from '../format/waiting.js';
import { mayHaveJob, mayHaveJobs } from '../job/attempts.js';
import { enteredRetiredTask, enteredTask } from '../job/entry.js';
import { askAgainOrMark, remedy } from '../remedies.js';
import { MINUTE } from '../time/time.js';
import { idSeenBy, isMapped, leaderOf, membersOf, upstreamOf } from './nodes.js';
import { type Past, waitForPast } from './past.js';
import { isOver } from './states.js';
import { hasTask, isBusy, isOfPresentStart, isRetired, isSettled } from './tries.js';
import { applyTriggerRule, unmetRule } from './trigger-rules.js';

// The scheduler's one decision: what comes next for a task that has not ended and that no execution is running.

/** How long two functions may have different dags, because CloudFormation updates them one after another. */
export const DEPLOYING = 5 * MINUTE;

/**
 * The deployed version of a task, if the run can use it. Tasks that share a `forEach` can be used only all together, and
 * only if they still share one.
 */
export function specFor(run: RunRecord, dag: Dag | undefined, id: string): TaskSpec | undefined {
  const spec = findSpec(dag, id);
  if (!dag || !spec || isMapped(run, id) !== (spec.mapping !== undefined)) return undefined;
  if (isItem(id) && spec.mapping === undefined) return undefined;
  const fits = (member: TaskSpec | undefined) => member && member.mapping === spec.mapping && fitsRun(run, dag, member);
  return membersOf(run, id).every((member) => fits(findSpec(dag, member))) ? spec : undefined;
}

/** Whether, in the run's graph, it follows every task that it reads. */
function fitsRun(run: RunRecord, dag: Dag, spec: TaskSpec): boolean {
  const further = tasksRead(dag, spec).filter((read) => !upstreamOf(run, spec.id).includes(read));
  const ancestors = further.length > 0 ? ancestorsOf(run.graph).get(spec.id) : undefined;
  return !isRetired(run, spec.id) && further.every((read) => ancestors?.has(read));
}

function tasksRead(dag: Dag, spec: TaskSpec): string[] {
  return [...spec.uses.tasks, ...(mappingOf(dag, spec)?.uses.tasks ?? [])];
}

/**
 * The tasks that must end before this one begins. Those that it reads are listed too, because in a continued run one may
 * be running again while the task in between has stayed succeeded. An added task may be a retired one under a new id.
 */
export function prerequisitesOf(run: RunRecord, dag: Dag | undefined, id: string): string[] {
  const members = membersOf(run, id);
  const readBy = (task: string) => {
    const spec = findSpec(dag, task);
    return dag && spec ? tasksRead(dag, spec) : [];
  };
  const isUsable = specFor(run, dag, id) !== undefined;
  const read = isItem(id)
    ? readBy(id).flatMap((task) => (members.includes(task) ? idSeenBy(run, id, task) : []))
    : members.flatMap(readBy).filter((task) => !members.includes(task));
  const isAdded = !isItem(id) && members.some((member) => run.added?.includes(member));
  return [...new Set([...upstreamOf(run, id), ...(isUsable ? read : []), ...(isAdded ? (run.retired ?? []) : [])])];
}

/** The tasks that may be able to go on once this one has ended. Those that share a `forEach` count as their leader. */
export function followersOf(run: RunRecord, id: string): string[] {
  const members = membersOf(run, id);
  const direct = run.graph.filter(({ after }) => after.some((task) => members.includes(task))).map((node) => node.id);
  const followers = isRetired(run, id) ? [...direct, ...(run.added ?? [])] : direct;
  return followers.filter((task) => !members.includes(task)).map((task) => leaderOf(run, task));
}

export interface SchedulingInput {
  run: RunRecord;
  dag: Dag | undefined;
  /** The records of the task's prerequisites, once all of them have ended. */
  prerequisites: readonly TaskRecord[] | undefined;
  past: Past | undefined;
  now: number;
}

/** The record to store, or undefined to leave the task as it is. A record that is `running` needs an execution. */
export function nextFor(id: string, stored: TaskRecord | undefined, around: SchedulingInput): TaskRecord | undefined {
  const { run, dag, prerequisites } = around;
  const spec = specFor(run, dag, id);
  const task = enteredAs(id, stored, around);

  // A job is followed to its end whatever the graph says, since it may hold a lock or a pool slot that upstream tasks
  // need.
  if (!isOver(task.state) && mayHaveJob(task)) return { ...task, state: 'running' };
  if (isRetired(run, id)) return isOver(task.state) ? task : endedWithoutDefinition(task);
  if (!prerequisites && !task.ready) {
    return stored?.state === 'running' && !isOver(task.state) ? waitingTask(task, undefined) : undefined;
  }
  if (isOver(task.state)) return task;
  if (!spec) return undefinedTask(task, around);
  if (task.ready) return { ...task, state: 'running' };
  return decide({ ...task, settings: spec.settings, waiting: undefined }, prerequisites ?? [], around);
}

/** What a decision about a run rests on, besides its tasks' records. */
export type Situation = Pick<SchedulingInput, 'run' | 'dag' | 'now'>;

/** The record under the run's present try, with the deployed settings if the run can use them. */
export function enteredAs(id: string, stored: TaskRecord | undefined, { run, dag, now }: Situation): TaskRecord {
  if (stored && isRetired(run, id)) return enteredRetiredTask(run, stored, now);
  const settings = specFor(run, dag, id)?.settings ?? stored?.settings ?? settingsSchema.parse({});
  return enteredTask(run, id, stored, settings, now);
}

/** For a task whose prerequisites have all ended. */
function decide(task: TaskRecord, prerequisites: readonly TaskRecord[], { run, past }: SchedulingInput): TaskRecord {
  const held = heldByUpstream(run, task, prerequisites);
  const waiting = waitForPast(run, past);
  // A skip lets the next run's task go on, so it too waits for the past, or it would hide a failure there.
  if (held) return waiting && held.state === 'skipped' && !held.leftOut ? waitingTask(task, waiting) : held;
  const retired = prerequisites.find((other) => isRetired(run, other.task) && mayHaveJobs(other));
  if (retired) return behindRetired(task, retired);
  return waiting ? waitingTask(task, waiting) : { ...task, state: 'running', ready: true };
}

/** The task's end, if its trigger rule or a backfill's `skip` keeps it from running. */
function heldByUpstream(
  run: RunRecord,
  task: TaskRecord,
  prerequisites: readonly TaskRecord[],
): TaskRecord | undefined {
  const upstream = prerequisites.filter((other) => upstreamOf(run, task.task).includes(other.task));
  const { triggerRule } = task.settings;
  const verdict = applyTriggerRule(triggerRule, upstream);
  if (verdict === 'skipped') return { ...task, state: verdict, skippedBecause: unmetRule(triggerRule, upstream) };
  if (verdict === 'upstream_failed') return { ...task, state: verdict };
  const skippable = isItem(task.task) ? [nodeIdOf(task.task)] : membersOf(run, task.task);
  return skippable.every((id) => run.skip.includes(id)) ? { ...task, state: 'skipped', leftOut: true } : undefined;
}

function waitingTask(task: TaskRecord, waiting: Waiting | undefined): TaskRecord {
  return { ...task, state: 'pending', launch: undefined, waiting };
}

/**
 * For a task that the deployed dag lacks, or has in a form that does not fit the run. This function may only be behind
 * the one that made the run, so nothing is decided before a deployment has had time to finish.
 */
function undefinedTask(task: TaskRecord, { run, dag, prerequisites = [], now }: SchedulingInput): TaskRecord {
  const until = (task.waiting?.reason === 'deployment' && task.waiting.until) || now + DEPLOYING;
  if (now < until || !dag) {
    const message = 'The end of a deployment, which has removed this task or changed what it reads.';
    return waitingTask(task, { reason: 'deployment', message, until });
  }
  const ended = { ...task, waiting: undefined };
  const held = task.ready ? undefined : heldByUpstream(run, ended, prerequisites);
  if (held) return held;
  // Passing over it is safe only if no other task can have taken its work.
  const isMerelyRemoved = dag.tasks.every(({ id }) => id !== task.task && hasTask(run, id));
  if (isMerelyRemoved) return endedWithoutDefinition(ended);
  const message =
    "A deployment has replaced this task or changed what it reads, and a run takes a dag's new tasks only when a person " +
    'starts it.';
  const remedies = [remedy('To go on with them', 'startRun', run)];
  return { ...ended, state: 'failed', error: { name: 'DagChanged', message, remedies } };
}

/** Ends a task that has no job and can be given none. Only a failure under this start fails the run. */
function endedWithoutDefinition(task: TaskRecord): TaskRecord {
  const removed = 'A deployment removed this task.';
  if (task.retriesUsed === 0) return { ...task, state: 'skipped', leftOut: true, skippedBecause: removed };
  return { ...task, state: 'failed', error: task.attempt?.error ?? { name: 'TaskRemoved', message: removed } };
}

function behindRetired(task: TaskRecord, retired: TaskRecord): TaskRecord {
  const message = `Task "${retired.task}", which a deployment removed, may still have a job, and this task may be its new name.`;
  return { ...task, state: 'failed', error: { name: 'OldJobUnknown', message, remedies: [askAgainOrMark(retired)] } };
}

/** Where a run stands once the scheduler has been through all its tasks. */
export type RunProgress = { is: 'going' } | { is: 'finished' } | { is: 'waiting'; task: string; waiting: Waiting };

/** It is `waiting` if nothing is running, and a task waits for its past. */
export function progressOf(run: RunRecord, tasks: ReadonlyMap<string, TaskRecord | undefined>): RunProgress {
  const records = run.graph.map(({ id }) => tasks.get(id));
  if (records.some(isBusy)) return { is: 'going' };
  const open = records.filter((task) => !isSettled(run, task));
  if (run.stop || open.length === 0) return { is: 'finished' };
  const waits = open.flatMap((task) =>
    task && isOfPresentStart(run, task) && task.waiting?.reason === 'previous_run'
      ? { task: task.task, waiting: task.waiting }
      : [],
  );
  const wait = waits.find(({ waiting }) => waiting.givesUpSlot) ?? waits[0];
  return wait ? { is: 'waiting', ...wait } : { is: 'going' };
}
