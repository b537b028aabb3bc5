import type { WaitQueue } from '../../model/format/waiting.js';
import { freePoolSlots } from '../../model/job/pools.js';
import { isControlRequest, runOfQueue } from '../../model/job/wait-queues.js';
import { own } from '../../model/json.js';
import { listHolders } from '../../store/pools.js';
import { listWaiters } from '../../store/waiters.js';
import type { Context, Deployed } from '../context.js';

/** Most dags have no other dag that waits for them, which spares a read at the end of each task. */
function isNeverAwaited({ awaitedDags }: Deployed, queue: WaitQueue): boolean {
  return queue.kind === 'run' && !awaitedDags.includes(runOfQueue(queue).dag);
}

/** How many of a queue's waiters could go on. */
export async function howManyToWake({ table, deployment }: Context, queue: WaitQueue): Promise<number> {
  if (isNeverAwaited(deployment, queue)) return 0;
  if (queue.kind === 'turn') return 1;
  const size = queue.kind === 'pool' ? own(deployment.pools ?? {}, queue.name) : undefined;
  if (size === undefined) return Number.POSITIVE_INFINITY;
  const holders = await listHolders(table, queue.name);
  // With no slot free, the first waiter is still woken to check the jobs that no task follows.
  return freePoolSlots(size, holders).length || Number(holders.some(({ followed }) => !followed));
}

/** The queues that have a task to wake. Most have none, which spares the job machine two paid state transitions. */
export async function queuesWorthWaking(context: Context, queues: readonly WaitQueue[]): Promise<WaitQueue[]> {
  const isWorthIt = async (queue: WaitQueue) =>
    isControlRequest(queue) ||
    (!isNeverAwaited(context.deployment, queue) &&
      (await listWaiters(context.table, queue, 1)).length > 0 &&
      (await howManyToWake(context, queue)) > 0);
  const verdicts = await Promise.all(queues.map(isWorthIt));
  return queues.filter((_, index) => verdicts[index]);
}
