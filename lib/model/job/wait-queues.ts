import { isItem } from '../dag/ids.js';
import type { RunKey } from '../format/common.js';
import type { RunRecord } from '../format/run-record.js';
import type { TaskRecord } from '../format/task-record.js';
import type { Waiter, WaitQueue } from '../format/waiting.js';
import { jsonBytes } from '../json.js';
import { backfillBehind } from '../run/ownership.js';
import { isOver } from '../run/states.js';
import { hasTask, isActiveIn } from '../run/tries.js';
import { liveJob } from './attempts.js';
import { poolHolderOf } from './pools.js';

// Which queue a task waits in, and which queues a change to a task must wake.

/** How long a task parks before it checks unasked. It is what a lost wake costs. */
export const PARK_SECONDS = 420;

/**
 * The first waiter checks sooner, at growing intervals: the holder's execution may have died, and would then never wake
 * it.
 */
export function parkSecondsOfFirst(waitedSeconds: number): number {
  return Math.min(Math.max(60, waitedSeconds), PARK_SECONDS);
}

/** For the end of a run's task or, without one, of the run. Waking the run's queue wakes its tasks' queues too. */
export function runEndQueue({ dag, runId }: RunKey, task?: string): WaitQueue {
  return { kind: 'run', name: `${dag}#${runId}`, task };
}

export function dispatchRequest(run: RunKey): WaitQueue {
  return { ...runEndQueue(run), kind: 'dispatch' };
}

/** The run that a `run` queue or a `dispatch` request is for. */
export function runOfQueue({ name }: WaitQueue): RunKey {
  const [dag = '', runId = ''] = name.split('#');
  return { dag, runId };
}

export const lockQueue = (name: string): WaitQueue => ({ kind: 'turn', name });
export const alertRequest = (id: string): WaitQueue => ({ kind: 'alert', name: id });
export const poolQueue = (name: string): WaitQueue => ({ kind: 'pool', name });

/** Nobody waits in such a queue: waking it asks the control function to do something. */
export function isControlRequest({ kind }: WaitQueue): boolean {
  return kind === 'dispatch' || kind === 'alert';
}

/** Longer than any vendor's id, and short enough for a sort key. */
const JOB_NAME_BYTES = 512;

/** For a webhook or an event about a job. Nothing can wait for a name that is empty or too long. */
export function jobEndQueue(sender: string, job: string): WaitQueue | undefined {
  return job !== '' && jsonBytes(job) <= JOB_NAME_BYTES ? { kind: 'job', name: sender, task: job } : undefined;
}

/**
 * A `job` queue is stored with the intent, before the job has an id. Unless it names something else, it is for that id.
 */
function queueOfJob(task: TaskRecord): WaitQueue | undefined {
  const job = liveJob(task);
  return job?.queue?.kind === 'job' ? jobEndQueue(job.queue.name, job.queue.task ?? job.jobId) : job?.queue;
}

export function isOrdered({ kind }: WaitQueue): boolean {
  return kind === 'turn' || kind === 'pool';
}

export function distinctQueues(queues: readonly WaitQueue[]): WaitQueue[] {
  return [...new Map(queues.map((queue) => [`${queue.kind}#${queue.name}#${queue.task ?? ''}`, queue])).values()];
}

/** The entry that the task would have in this queue. */
export function waiterIn(queue: WaitQueue, run: RunRecord, task: string): Waiter {
  return { queue, dag: run.dag, runId: run.runId, task, ofBackfill: backfillBehind(run) && true };
}

/** The entry that the task should have, according to its record. */
export function waiterOf(task: TaskRecord | undefined): Waiter | undefined {
  const queue = task && (task.waiting?.queue ?? queueOfJob(task));
  if (!queue || isOver(task.state)) return undefined;
  return { queue, dag: task.dag, runId: task.runId, task: task.task, ofBackfill: task.waiting?.ofBackfill };
}

/** For two entries of the same task. */
export function isSamePosition(a: Waiter | undefined, b: Waiter | undefined): boolean {
  return (
    a?.ofBackfill === b?.ofBackfill &&
    (['kind', 'name', 'task'] as const).every((field) => a?.queue[field] === b?.queue[field])
  );
}

/**
 * A waiter whose execution has ended must not block the tasks behind it. Dropping its entry costs it nothing: the order
 * is by run, so it gets the same position if it comes back.
 */
export function isStillWaiting(waiter: Waiter, run: RunRecord | undefined, task: TaskRecord | undefined): boolean {
  if (!run || !task || !isActiveIn(run, task) || !hasTask(run, task.task)) return false;
  return isSamePosition(waiter, waiterOf(task));
}

/** The resource on which others wait for this task, because it is submitting there or following a job there. */
function resourceUsedBy(task: TaskRecord | undefined): string | undefined {
  if (!task || isOver(task.state)) return undefined;
  return task.intent ? task.intent.resourceLock : liveJob(task)?.resourceLock;
}

/** The queues in which a task may be able to go on, now that this one has changed from `before`. */
export function queuesToWake(task: TaskRecord, before: TaskRecord | undefined): WaitQueue[] {
  const queues: WaitQueue[] = [];
  if (isOver(task.state) && !isItem(task.task)) queues.push(runEndQueue(task, task.task));

  const left = waiterOf(before);
  if (left && isOrdered(left.queue) && !isSamePosition(left, waiterOf(task))) queues.push(left.queue);

  const resourceLock = resourceUsedBy(before);
  if (resourceLock !== undefined && resourceLock !== resourceUsedBy(task)) queues.push(lockQueue(resourceLock));

  // If the task has ended and its job keeps the slot, the first waiter must be woken to check that job from now on.
  const [had, has] = [poolHolderOf(before), poolHolderOf(task)];
  if (had && (!has || (had.followed && !has.followed))) queues.push(poolQueue(had.pool));
  return queues;
}

/** The queues to wake as a run closes. A stop leaves some tasks' records open, so those have woken nobody. */
export function queuesToWakeAfterRun(run: RunKey, tasks: readonly TaskRecord[]): WaitQueue[] {
  const unfinished = tasks.filter(({ state }) => !isOver(state));
  const freed = unfinished.flatMap((task) => queuesToWake({ ...task, state: 'cancelled' }, task));
  return [runEndQueue(run), ...freed.filter(isOrdered)];
}
