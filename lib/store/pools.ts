import type { PoolHolder, PoolSlot } from '../model/format/pools.js';
import { type PoolCensus, poolCensusSchema, poolHolderSchema } from '../model/format/pools.js';
import type { TaskRecord } from '../model/format/task-record.js';
import { poolHolderOf } from '../model/job/pools.js';
import { type Change, type Key, put } from './changes.js';
import type { DerivedItem } from './derived-items.js';
import type { Stored, Table } from './table.js';

// Each slot that is taken is an item, so tasks that take or free different slots never conflict.

const partitionOf = (pool: string) => `pool#${pool}`;
const keyOf = ({ pool, index }: PoolSlot): Key => ({ pk: partitionOf(pool), sk: String(index).padStart(4, '0') });

export async function listHolders(table: Table, ...pools: string[]): Promise<PoolHolder[]> {
  return (await Promise.all(pools.map((pool) => table.list(poolHolderSchema, partitionOf(pool))))).flat();
}

export async function listUnfollowedHolders(table: Table): Promise<PoolHolder[]> {
  const keys = await table.listOpen('place');
  const holders = await Promise.all(keys.map(({ pk, sk }) => table.get(poolHolderSchema, { pk, sk })));
  return holders.flatMap((holder) => (holder && !holder.followed ? holder : []));
}

/** The slot that the task holds, if any. One that no task follows is marked as open work, so the sweeper checks its job. */
export function poolSlotItems(task: TaskRecord): DerivedItem[] {
  const holder = poolHolderOf(task);
  if (!holder) return [];
  return [{ key: keyOf(holder), record: holder, marks: holder.followed ? {} : { open: 'place', owner: 'none' } }];
}

const CENSUS: Key = { pk: 'pools', sk: 'census' };

export function getCensus(table: Table): Promise<Stored<PoolCensus> | undefined> {
  return table.get(poolCensusSchema, CENSUS);
}

export function putCensus(census: PoolCensus, before: Stored<PoolCensus> | undefined): Change {
  return put(CENSUS, census, before);
}

export function removeCensus({ rev }: Stored<PoolCensus>): Change {
  return { kind: 'remove', key: CENSUS, expected: rev };
}
