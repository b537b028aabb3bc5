import type { BackfillRecord, DateOutcome } from '../model/format/backfill-record.js';
import { backfillLockSchema, backfillSchema, dateOutcomeSchema } from '../model/format/backfill-record.js';
import { isActive } from '../model/run/states.js';
import { type Change, put, type Revision } from './changes.js';
import type { Stored, Table } from './table.js';

export type StoredBackfill = Stored<BackfillRecord>;

interface BackfillKey {
  dag: string;
  id: string;
}

const PREFIX = 'backfills#';
const keyOf = ({ dag, id }: BackfillKey) => ({ pk: PREFIX + dag, sk: id });
const lockKey = (dag: string) => ({ pk: `dag#${dag}`, sk: 'backfill' });
const datesOf = ({ dag, id }: BackfillKey) => `dates#${dag}#${id}`;
const positionKey = (position: number) => String(position).padStart(9, '0');

export function getBackfill(table: Table, key: BackfillKey): Promise<StoredBackfill | undefined> {
  return table.get(backfillSchema, keyOf(key));
}

/** Newest first. Their ids are in no order, so all are read. */
export async function listBackfills(table: Table, dag: string): Promise<StoredBackfill[]> {
  return (await table.list(backfillSchema, PREFIX + dag)).toSorted((a, b) => b.createdAt - a.createdAt);
}

/** The lock names the active backfill while it is held, and the latest one after. */
export function getBackfillLock(table: Table, dag: string) {
  return table.get(backfillLockSchema, lockKey(dag));
}

export async function getLatestBackfill(table: Table, dag: string): Promise<StoredBackfill | undefined> {
  const lock = await getBackfillLock(table, dag);
  return lock && getBackfill(table, lock);
}

export async function getActiveBackfill(table: Table, dag: string): Promise<StoredBackfill | undefined> {
  const lock = await getBackfillLock(table, dag);
  return lock?.held ? getBackfill(table, lock) : undefined;
}

export async function listOpenBackfills(table: Table): Promise<(BackfillKey & { owner?: string })[]> {
  const open = await table.listOpen('backfill');
  return open.map(({ pk, sk, owner }) => ({ dag: pk.slice(PREFIX.length), id: sk, owner }));
}

function putRecord(backfill: BackfillRecord, before: StoredBackfill | undefined): Change {
  // A backfill that was cancelled while paused is open and has no execution.
  const owner = backfill.execution?.arn ?? 'none';
  const marks = backfill.state === 'running' ? { open: 'backfill' as const, owner } : {};
  return put(keyOf(backfill), backfill, before, marks);
}

/** Changes only its revision, so that a write based on an earlier reading fails. */
export function touchBackfill(backfill: StoredBackfill): Change {
  return putRecord(backfill, backfill);
}

/** The whole of a creation: the backfill with its plan, and the lock taken from its free state. */
export function createBackfill(backfill: BackfillRecord, freeLock: Revision | undefined): Change[] {
  const { dag, id } = backfill;
  return [put(lockKey(dag), { dag, id, held: true }, freeLock), putRecord(backfill, undefined)];
}

/** A backfill's record with its dates' new outcomes. The write that ends it also frees the lock. */
export async function putBackfill(
  table: Table,
  backfill: BackfillRecord,
  before: StoredBackfill,
  outcomes: DateOutcome[] = [],
): Promise<Change[]> {
  const { dag, id } = backfill;
  const rows = outcomes.map((row) => put({ pk: datesOf(row), sk: positionKey(row.position) }, row, undefined));
  const changes = [putRecord(backfill, before), ...rows];
  if (isActive(backfill)) return changes;
  return [...changes, put(lockKey(dag), { dag, id, held: false }, await getBackfillLock(table, dag))];
}

/** The outcomes of the first `count` dates. */
export function listDateOutcomes(table: Table, key: BackfillKey, count: number): Promise<DateOutcome[]> {
  return table.list(dateOutcomeSchema, datesOf(key), { to: positionKey(count) });
}
