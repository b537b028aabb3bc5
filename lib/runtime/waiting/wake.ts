import { forEach } from '../../model/each.js';
import type { Line, Waiter } from '../../model/format/records.js';
import { distinctLines } from '../../model/job/lines.js';
import { untilCommitted } from '../../store/table.js';
import { getWaiter, removeWaiter, type StoredWaiter, saveWaiter } from '../../store/waiters.js';
import type { Context, Executions } from '../context.js';
import { howManyMayGo } from './due.js';
import { stillWaits, waitersIn } from './lines.js';

// The two ends of a parked wait. Neither knows what is waited for: a woken task takes a step, and looks for itself.

export type Waker = Context & { executions: Pick<Executions, 'resume'> };

/** Stores the token on which a task is parked, or ends the park at once if a wake came first. */
export async function park({ table, executions }: Waker, waiter: Waiter, token: string): Promise<void> {
  const isParked = await untilCommitted(async () => {
    const stored = await getWaiter(table, waiter);
    if (!stored) return false;
    const saved = await saveWaiter(
      table,
      { ...stored, token: stored.woken ? undefined : token, woken: undefined },
      stored,
    );
    return saved ? !stored.woken : undefined;
  });
  if (!isParked) await executions.resume(token);
}

export async function wakeLines(context: Waker, lines: readonly Line[]): Promise<void> {
  await forEach(distinctLines(lines), async (line) => {
    let left = await howManyMayGo(context, line);
    if (left === 0) return;
    for await (const waiter of waitersIn(context.table, line)) {
      if ((await wakeWaiter(context, waiter)) && --left === 0) return;
    }
  }).catch((error: unknown) => context.report.warn('Wake lost', { error }));
}

/** False if the entry is of a task that waits there no longer. */
function wakeWaiter({ table, executions }: Waker, listed: StoredWaiter): Promise<boolean> {
  let waiter: StoredWaiter | undefined = listed;
  return untilCommitted(async () => {
    if (!waiter) return false;
    if (waiter.token !== undefined && (await executions.resume(waiter.token))) return true;
    // The task is between two parks, or polls. It may have looked before the change that this wake is for.
    // The webhook function may read no run and no task, and a `job` line has no order that a stale entry could hold up.
    if (waiter.line.kind === 'job' || (await stillWaits(table, waiter))) {
      if (waiter.woken || (await saveWaiter(table, { ...waiter, token: undefined, woken: true }, waiter))) return true;
    } else if (await removeWaiter(table, waiter)) return false;
    waiter = await getWaiter(table, waiter);
    return undefined;
  });
}
