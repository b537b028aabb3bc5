import { nodeIdOf } from '../../model/dag/ids.js';
import type { Deployment } from '../../model/format/api.js';
import type { TaskKey } from '../../model/format/common.js';
import type { PoolHolder } from '../../model/format/pools.js';
import { occupantsOf } from '../../model/job/pools.js';
import { isStillWaiting, poolQueue } from '../../model/job/wait-queues.js';
import { runName } from '../../model/run/ids.js';
import { formatInstant } from '../../model/time/time.js';
import { getCensus, listHolders } from '../../store/pools.js';
import { getRun } from '../../store/runs.js';
import type { Table } from '../../store/table.js';
import { getTask } from '../../store/tasks.js';
import { listWaiters } from '../../store/waiters.js';

const WAITERS_SHOWN = 50;

export interface PoolDocument {
  name: string;
  size: number;
  /** A holder that is not `followed` has ended, and its job may still be running. */
  holders: (TaskKey & { logicalDate: string; since: string; followed: boolean })[];
  /** The first waiters, in the order in which they will be served. */
  waiters: (TaskKey & { logicalDate: string; backfill: boolean })[];
  /** How many more stand behind those. */
  moreWaiters: number;
}

/** No census may have been taken since the last deployment, so it looks into every pool that may still have holders. */
export async function readPools(table: Table, { pools, dags }: Deployment): Promise<PoolDocument[]> {
  const { pools: former = [], moves = [] } = (await getCensus(table)) ?? {};
  const holders = await listHolders(
    table,
    ...new Set([...Object.keys(pools), ...former, ...moves.map(({ from }) => from)]),
  );
  const poolOf = ({ dag, task }: TaskKey) =>
    dags.find(({ id }) => id === dag)?.tasks.find(({ id }) => id === nodeIdOf(task))?.settings.pool;
  return Promise.all(
    Object.entries(pools).map(([name, size]) => readPool(table, name, size, occupantsOf(name, holders, poolOf))),
  );
}

async function readPool(table: Table, name: string, size: number, holders: PoolHolder[]): Promise<PoolDocument> {
  const queue = await listWaiters(table, poolQueue(name));
  const first = queue.slice(0, WAITERS_SHOWN);
  const stillWaiting = await Promise.all(
    first.map(async (waiter) => isStillWaiting(waiter, await getRun(table, waiter), await getTask(table, waiter))),
  );
  return {
    name,
    size,
    holders: holders
      .toSorted((a, b) => a.since - b.since)
      .map(({ dag, runId, task, since, followed }) => ({
        ...runName({ dag, runId }),
        task,
        since: formatInstant(since),
        followed,
      })),
    waiters: first
      .filter((_, index) => stillWaiting[index])
      .map(({ dag, runId, task, ofBackfill = false }) => ({ ...runName({ dag, runId }), task, backfill: ofBackfill })),
    moreWaiters: queue.length - first.length,
  };
}
