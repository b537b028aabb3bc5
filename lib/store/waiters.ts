import type { Waiter, WaitQueue } from '../model/format/waiting.js';
import { waiterSchema } from '../model/format/waiting.js';
import { type Key, put } from './changes.js';
import type { Stored, Table } from './table.js';

// A wait queue is a partition, and its sort keys are the order in which the waiters are served.

export type StoredWaiter = Stored<Waiter>;

const partitionOf = ({ kind, name }: WaitQueue) => `waiters#${kind}#${name}`;

/** The partitions of all `job` queues, as a pattern for IAM. */
export const JOB_QUEUES = partitionOf({ kind: 'job', name: '*' });

function keyOf({ queue, ofBackfill, runId, dag, task }: Waiter): Key {
  return { pk: partitionOf(queue), sk: [queue.task ?? '', ofBackfill ? 1 : 0, runId, dag, task].join('#') };
}

export function getWaiter(table: Table, waiter: Waiter): Promise<StoredWaiter | undefined> {
  return table.get(waiterSchema, keyOf(waiter));
}

/** In order, from the first or from the one that follows `after`. */
export function listWaiters(table: Table, queue: WaitQueue, limit?: number, after?: Waiter): Promise<StoredWaiter[]> {
  const range = queue.task === undefined ? {} : { from: `${queue.task}#`, to: `${queue.task}$` };
  const from = after ? `${keyOf(after).sk} ` : range.from;
  return table.list(waiterSchema, partitionOf(queue), { ...range, from, limit });
}

export function isAhead(waiter: Waiter, of: Waiter): boolean {
  return keyOf(waiter).sk < keyOf(of).sk;
}

export async function saveWaiter(table: Table, waiter: Waiter, before: StoredWaiter | undefined): Promise<void> {
  await table.commit([put(keyOf(waiter), waiter, before)]);
}

/** It is a conflict if the entry is gone or, given a revision, has changed since. */
export async function removeWaiter(table: Table, waiter: Waiter & { rev?: string }): Promise<void> {
  await table.commit([{ kind: 'remove', key: keyOf(waiter), expected: waiter.rev }]);
}
