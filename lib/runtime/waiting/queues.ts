import type { TaskRecord } from '../../model/format/task-record.js';
import type { Waiter, WaitQueue } from '../../model/format/waiting.js';
import { isSamePosition, isStillWaiting, queuesToWake, waiterOf } from '../../model/job/wait-queues.js';
import { ignoreConflict, wonRace } from '../../store/conflicts.js';
import { getRun } from '../../store/runs.js';
import type { Table } from '../../store/table.js';
import { getTask } from '../../store/tasks.js';
import { getWaiter, isAhead, listWaiters, removeWaiter, type StoredWaiter, saveWaiter } from '../../store/waiters.js';
import type { WakingContext } from '../context.js';

const PAGE = 25;

/**
 * Puts a task into a queue, and says whether it is new there. If so it must check once more before it parks: what it
 * waits for may have ended after it last checked, and before there was an entry to wake.
 */
export async function joinQueue(table: Table, waiter: Waiter): Promise<boolean> {
  if (await getWaiter(table, waiter)) return false;
  await saveWaiter(table, waiter, undefined).catch(ignoreConflict);
  return true;
}

/**
 * After a task's record was stored: takes it out of a queue that it has left, and wakes the tasks that it was blocking.
 */
export async function releaseWaiters(context: WakingContext, task: TaskRecord, before: TaskRecord | undefined) {
  const left = waiterOf(before);
  if (left && !isSamePosition(left, waiterOf(task))) {
    // If this fails, the next task that comes upon the outdated entry removes it.
    await removeWaiter(context.table, left)
      .catch(ignoreConflict)
      .catch((error: unknown) => context.report.warn('Queue not left', { error }));
  }
  await context.wake(queuesToWake(task, before));
}

/** The queue's entries in order, read as they are needed. */
export async function* waitersIn(table: Table, queue: WaitQueue): AsyncGenerator<StoredWaiter> {
  for (let page = await listWaiters(table, queue, PAGE); ; page = await listWaiters(table, queue, PAGE, page.at(-1))) {
    yield* page;
    if (page.length < PAGE) return;
  }
}

export async function stillWaits(table: Table, waiter: Waiter): Promise<boolean> {
  const [run, task] = await Promise.all([getRun(table, waiter), getTask(table, waiter)]);
  return isStillWaiting(waiter, run, task);
}

/**
 * Whether at least `count` tasks are ahead of this one, which need not be in the queue yet. It removes outdated
 * entries.
 */
export async function hasWaitersAhead(table: Table, me: Waiter, count: number): Promise<boolean> {
  const ahead = (await listWaiters(table, me.queue, count)).filter((waiter) => isAhead(waiter, me));
  if (ahead.length < count) return false;
  let found = 0;
  for await (const waiter of waitersIn(table, me.queue)) {
    if (!isAhead(waiter, me)) break;
    // A conflict means that the entry's task has just come back to the queue, so it counts.
    if ((await stillWaits(table, waiter)) || !(await wonRace(removeWaiter(table, waiter)))) found++;
    if (found === count) return true;
  }
  return false;
}
