import type { RunKey, TaskKey } from '../format/common.js';
import type { PoolCensus, PoolHolder } from '../format/pools.js';
import type { TaskRecord } from '../format/task-record.js';
import { askAgainOrMark } from '../remedies.js';
import { isOver } from '../run/states.js';
import { SECOND } from '../time/time.js';
import { liveJob } from './attempts.js';
import { TIME_LIMITS } from './time-limits.js';

const ASKED_IN_ONE_STEP = 5;
const TRUSTED_SECONDS = 60;
const BETWEEN_CENSUSES = 10 * SECOND;

/** The slot that a task holds: from the write of its intent until its job is known to be over, or is abandoned. */
export function poolHolderOf(task: TaskRecord | undefined): PoolHolder | undefined {
  const { poolSlot, since = 0 } = task?.intent ?? (task && liveJob(task)) ?? {};
  if (!task || !poolSlot) return undefined;
  const { dag, runId } = task;
  const followed = !isOver(task.state);
  const unanswered = followed ? undefined : task.unanswered;
  return { ...poolSlot, dag, runId, task: task.task, since, followed, unanswered };
}

/**
 * Those that count toward a pool's size: its own holders, and those with a slot elsewhere whose tasks are now in it. The
 * latter have no number in this pool.
 */
export function occupantsOf(
  pool: string,
  holders: readonly PoolHolder[],
  poolOf: (task: TaskKey) => string | undefined,
): PoolHolder[] {
  return holders.flatMap((holder) => {
    if (holder.pool === pool) return holder;
    return poolOf(holder) === pool ? { ...holder, index: -1 } : [];
  });
}

/**
 * The numbers of the slots that may be taken. Only as many are offered as the pool has room for, and always the lowest.
 * After a pool has shrunk, tasks that come at the same moment thus conflict over the same few, and cannot overfill it.
 */
export function freePoolSlots(size: number, holders: readonly PoolHolder[]): number[] {
  const taken = new Set(holders.map(({ index }) => index));
  const free = Array.from({ length: size }, (_, index) => index).filter((index) => !taken.has(index));
  return free.slice(0, Math.max(0, size - holders.length));
}

/**
 * The holders whose jobs the first waiter asks the vendor about. At first those are the ones whose tasks have ended.
 * After a while it is any: a local run may have been killed, or a rerun may have yet to come to the holder's task.
 */
export function holdersToCheck(holders: readonly PoolHolder[], waitedSeconds: number, random: number): PoolHolder[] {
  const doubted = holders.filter(({ followed }) => !followed || waitedSeconds >= TRUSTED_SECONDS);
  const from = Math.floor(random * doubted.length);
  return [...doubted.slice(from), ...doubted.slice(0, from)].slice(0, ASKED_IN_ONE_STEP);
}

export function isOfRun(run: RunKey, holder: PoolHolder): boolean {
  return holder.dag === run.dag && holder.runId === run.runId;
}

/**
 * The run's own holder, if only a person can free any slot of the pool. They are alerted to that holder when the run
 * ends. So the run's other tasks must fail and not wait, or the alert would never be sent.
 */
export function blockerIn(run: RunKey, holders: readonly PoolHolder[]): PoolHolder | undefined {
  return holders.every(({ unanswered }) => unanswered) ? holders.find((holder) => isOfRun(run, holder)) : undefined;
}

export function blockedBy(task: TaskRecord, holder: PoolHolder): TaskRecord {
  const message = `Every slot in pool "${holder.pool}" is held by a job whose end is unknown, such as that of "${holder.task}".`;
  return { ...task, state: 'failed', error: { name: 'PoolBlocked', message, remedies: [askAgainOrMark(holder)] } };
}

/** For a task whose job has ended. The outcome is left for the task itself to ask about. */
export function withoutPoolSlot(task: TaskRecord): TaskRecord {
  return { ...task, attempt: task.attempt && { ...task.attempt, poolSlot: undefined, poolSlotFreed: true } };
}

/** Whether the task has a job of its own in flight, with no slot in this pool. */
export function lacksPoolSlot(task: TaskRecord, pool: string | undefined): boolean {
  if (pool === undefined) return false;
  const holder = poolHolderOf(task);
  if (holder) return holder.pool !== pool;
  // Nobody will learn the id of a submit that an ended task has left behind, so its slot would never be freed.
  if (task.intent) return !isOver(task.state);
  const job = liveJob(task);
  return job !== undefined && !job.attached && !job.startedBy && !job.poolSlotFreed;
}

/** Gives a job in flight the pool's lowest free number, whatever the pool's size. */
export function withPoolSlot(task: TaskRecord, pool: string, holders: readonly PoolHolder[]): TaskRecord {
  const [index = 0] = freePoolSlots(holders.length + 1, holders);
  const poolSlot = { pool, index };
  if (task.intent) return { ...task, intent: { ...task.intent, poolSlot } };
  return { ...task, attempt: task.attempt && { ...task.attempt, poolSlot } };
}

/**
 * For one function timeout after a deployment, an invocation of the old code may still start a job outside the new
 * pools.
 */
export function isCensusFinal({ since, takenAt }: PoolCensus): boolean {
  return takenAt >= since + TIME_LIMITS.invocation;
}

export function isCensusDue(census: PoolCensus, now: number): boolean {
  return !isCensusFinal(census) && now >= census.takenAt + BETWEEN_CENSUSES;
}
