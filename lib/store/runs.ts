import { type RunKey, type RunRecord, runSchema } from '../model/format/records.js';
import { ownerOf } from '../model/run/ownership.js';
import { formatInstant } from '../model/time/time.js';
import { type Change, put } from './changes.js';
import type { Range, Stored, Table } from './table.js';

export type StoredRun = Stored<RunRecord>;
export type OpenRun = RunKey & { owner?: string };

const PREFIX = 'runs#';
const keyOf = ({ dag, logicalDate }: RunKey) => ({ pk: PREFIX + dag, sk: logicalDate });

export function getRun(table: Table, key: RunKey): Promise<StoredRun | undefined> {
  return table.get(runSchema, keyOf(key));
}

export function listRuns(table: Table, dag: string, range: Range): Promise<StoredRun[]> {
  return table.list(runSchema, PREFIX + dag, range);
}

/** Newest first: the runs before a logical date, or the latest ones. */
export function listRunsBefore(table: Table, dag: string, limit: number, before?: string): Promise<StoredRun[]> {
  const to = before && formatInstant(Date.parse(before) - 1000);
  return listRuns(table, dag, { to, backwards: true, limit });
}

export async function listOpenRuns(table: Table): Promise<OpenRun[]> {
  const open = await table.listOpen('run');
  return open.map(({ pk, sk, owner }) => ({ dag: pk.slice(PREFIX.length), logicalDate: sk, owner }));
}

export function putRun(run: RunRecord, before: StoredRun | undefined): Change {
  const owner = ownerOf(run);
  return put(keyOf(run), run, before, owner ? { open: 'run', owner } : {});
}

/** Fails the write that it is part of unless the run still has this owner. */
export function checkOwner(key: RunKey, owner: string): Change {
  return { kind: 'check', key: keyOf(key), owner };
}
