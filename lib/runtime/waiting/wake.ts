import { forEach } from '../../model/each.js';
import type { Waiter, WaitQueue } from '../../model/format/waiting.js';
import { distinctQueues } from '../../model/job/wait-queues.js';
import { retryOnConflict } from '../../store/conflicts.js';
import { getWaiter, removeWaiter, type StoredWaiter, saveWaiter } from '../../store/waiters.js';
import type { Context, Executions } from '../context.js';
import { howManyToWake } from './due.js';
import { stillWaits, waitersIn } from './queues.js';

// Parking a task on a Step Functions task token, and waking it. A wake carries no news: the task takes a step and
// checks.

export type Waker = Context & { executions: Pick<Executions, 'resume'> };

/** Stores the token on which a task is parked, or ends the park at once if a wake came first. */
export async function park({ table, executions }: Waker, waiter: Waiter, token: string): Promise<void> {
  const isParked = await retryOnConflict(async () => {
    const stored = await getWaiter(table, waiter);
    if (!stored) return false;
    await saveWaiter(table, { ...stored, token: stored.woken ? undefined : token, woken: undefined }, stored);
    return !stored.woken;
  });
  if (!isParked) await executions.resume(token);
}

export async function wakeQueues(context: Waker, queues: readonly WaitQueue[]): Promise<void> {
  await forEach(distinctQueues(queues), async (queue) => {
    let left = await howManyToWake(context, queue);
    if (left === 0) return;
    for await (const waiter of waitersIn(context.table, queue)) {
      if ((await wakeWaiter(context, waiter)) && --left === 0) return;
    }
  }).catch((error: unknown) => context.report.warn('Wake lost', { error }));
}

/** False if the entry is of a task that waits there no longer. */
function wakeWaiter({ table, executions }: Waker, listed: StoredWaiter): Promise<boolean> {
  const unused = [listed];
  return retryOnConflict(async () => {
    const waiter = unused.pop() ?? (await getWaiter(table, listed));
    if (!waiter) return false;
    if (waiter.token !== undefined && (await executions.resume(waiter.token))) return true;
    // The webhook function may not read tasks. It need not, since an outdated entry in a `job` queue blocks nobody.
    if (waiter.queue.kind !== 'job' && !(await stillWaits(table, waiter))) {
      await removeWaiter(table, waiter);
      return false;
    }
    // The task is in a step, and may have checked just before the change that this wake is for. It must not park now.
    if (!waiter.woken) await saveWaiter(table, { ...waiter, token: undefined, woken: true }, waiter);
    return true;
  });
}
