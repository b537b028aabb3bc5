import type { Line, TaskRecord, Waiter } from '../../model/format/records.js';
import { isStillWaiting, linesFreed, standsAlike, waiterOf } from '../../model/job/lines.js';
import { getRun } from '../../store/runs.js';
import type { Table } from '../../store/table.js';
import { getTask } from '../../store/tasks.js';
import { getWaiter, isAhead, listWaiters, removeWaiter, type StoredWaiter, saveWaiter } from '../../store/waiters.js';
import type { WakingContext } from '../context.js';

const PAGE = 25;

/**
 * Puts a task in the line that its stored record names, and says whether it is new there. If so it must look once more
 * before it parks: what it waits for may have ended after it looked, and before anyone could find it to wake it.
 */
export async function joinLine(table: Table, waiter: Waiter): Promise<boolean> {
  if (await getWaiter(table, waiter)) return false;
  await saveWaiter(table, waiter, undefined);
  return true;
}

/** After a task's record was stored: takes it out of a line that it has left, and wakes whom it was holding up. */
export async function releaseWaiters(context: WakingContext, task: TaskRecord, before: TaskRecord | undefined) {
  const left = waiterOf(before);
  if (left && !standsAlike(left, waiterOf(task))) {
    // An entry that stays behind is removed by the first who finds that it no longer holds.
    await removeWaiter(context.table, left).catch((error: unknown) => context.report.warn('Line not left', { error }));
  }
  await context.wake(linesFreed(task, before));
}

/** The line's entries in order, read as they are needed. */
export async function* waitersIn(table: Table, line: Line): AsyncGenerator<StoredWaiter> {
  for (let page = await listWaiters(table, line, PAGE); ; page = await listWaiters(table, line, PAGE, page.at(-1))) {
    yield* page;
    if (page.length < PAGE) return;
  }
}

export async function stillWaits(table: Table, waiter: Waiter): Promise<boolean> {
  const [run, task] = await Promise.all([getRun(table, waiter), getTask(table, waiter)]);
  return isStillWaiting(waiter, run, task);
}

/** Whether at least `count` tasks stand before this one. It need not be in the line yet. */
export async function hasAhead(table: Table, me: Waiter, count: number): Promise<boolean> {
  const ahead = (await listWaiters(table, me.line, count)).filter((waiter) => isAhead(waiter, me));
  if (ahead.length < count) return false;
  let found = 0;
  for await (const waiter of waitersIn(table, me.line)) {
    if (!isAhead(waiter, me)) break;
    // A removal that fails has met the task itself, which has just come back to the line.
    if ((await stillWaits(table, waiter)) || !(await removeWaiter(table, waiter))) found++;
    if (found === count) return true;
  }
  return false;
}
