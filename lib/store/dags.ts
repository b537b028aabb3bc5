import {
  type DagState,
  dagStateSchema,
  type QueueEntry,
  queueEntrySchema,
  type RunRecord,
} from '../model/format/records.js';
import { type Change, put } from './changes.js';
import type { Stored, Table } from './table.js';

export type StoredDagState = Stored<DagState>;

const PREFIX = 'dag#';
const keyOf = (dag: string) => ({ pk: PREFIX + dag, sk: 'state' });

export function getDagState(table: Table, dag: string): Promise<StoredDagState | undefined> {
  return table.get(dagStateSchema, keyOf(dag));
}

export function putDagState(state: DagState, before: StoredDagState | undefined): Change {
  return put(keyOf(state.dag), state, before, state.queued > 0 ? { open: 'queue', owner: 'none' } : {});
}

export async function listDagsWithQueue(table: Table): Promise<string[]> {
  return (await table.listOpen('queue')).map(({ pk }) => pk.slice(PREFIX.length));
}

// Scheduled runs queue apart from those started by hand, because a pause holds only them.
const queueOf = (dag: string, scheduled: boolean) => `queue#${dag}#${scheduled ? 'schedule' : 'hand'}`;

export function listQueued(table: Table, dag: string, scheduled: boolean, limit: number): Promise<QueueEntry[]> {
  return table.list(queueEntrySchema, queueOf(dag, scheduled), { limit });
}

export async function firstQueued(table: Table, dag: string, scheduled: boolean): Promise<QueueEntry | undefined> {
  return (await listQueued(table, dag, scheduled, 1))[0];
}

/** Keeps a run's place in the queue in step with its record: it has one exactly while it is pending. */
export function queueChanges(run: RunRecord, before: RunRecord | undefined): Change[] {
  const { dag, logicalDate } = run;
  const lane = (of?: RunRecord) => (of?.state === 'pending' ? of.start.by === 'schedule' : undefined);
  const key = (scheduled: boolean) => ({ pk: queueOf(dag, scheduled), sk: logicalDate });
  const [was, is] = [lane(before), lane(run)];
  const changes: Change[] = [];
  if (was !== undefined && was !== is) changes.push({ kind: 'remove', key: key(was) });
  if (is !== undefined && was !== is) changes.push(put(key(is), { dag, logicalDate, scheduled: is }, undefined));
  return changes;
}
