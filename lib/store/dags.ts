import type { RunKey } from '../model/format/common.js';
import type { DagState, QueueEntry } from '../model/format/dag-state.js';
import { dagStateSchema, queueEntrySchema } from '../model/format/dag-state.js';
import type { RunRecord } from '../model/format/run-record.js';
import { isKeyedRunId } from '../model/run/ids.js';
import { type Lane, laneOf } from '../model/run/lanes.js';
import { type Change, put } from './changes.js';
import type { DerivedItem } from './derived-items.js';
import { derivedChanges } from './derived-items.js';
import type { Stored, Table } from './table.js';

export type StoredDagState = Stored<DagState>;

const PREFIX = 'dag#';
const keyOf = (dag: string) => ({ pk: PREFIX + dag, sk: 'state' });

export function getDagState(table: Table, dag: string): Promise<StoredDagState | undefined> {
  return table.get(dagStateSchema, keyOf(dag));
}

export function putDagState(state: DagState, before: StoredDagState | undefined): Change {
  return put(keyOf(state.dag), state, before, state.queued > 0 || state.events ? { open: 'queue', owner: 'none' } : {});
}

export async function listDagsWithQueue(table: Table): Promise<string[]> {
  return (await table.listOpen('queue')).map(({ pk }) => pk.slice(PREFIX.length));
}

const queueOf = (dag: string, lane: Lane) => `queue#${dag}#${lane}`;

export function listQueued(table: Table, dag: string, lane: Lane, limit?: number): Promise<QueueEntry[]> {
  return table.list(queueEntrySchema, queueOf(dag, lane), { limit });
}

export async function firstQueued(table: Table, dag: string, lane: Lane): Promise<QueueEntry | undefined> {
  return (await listQueued(table, dag, lane, 1))[0];
}

/** A place behind every event that is queued, even if it came in the same millisecond or by a clock that is ahead. */
export async function nextEventOrder(table: Table, dag: string, now: number): Promise<number> {
  const [last] = await table.list(queueEntrySchema, queueOf(dag, 'event'), { backwards: true, limit: 1 });
  return Math.max(now * 1000, (last?.order ?? 0) + 1);
}

/**
 * The ids of the open runs with a key that `dependsOnPast` makes wait for this run. `next` is the next date's own run.
 */
export async function listKeyedFollowers(table: Table, { dag, runId }: RunKey, next?: RunKey): Promise<string[]> {
  const state = isKeyedRunId(runId) ? undefined : await getDagState(table, dag);
  const [from, to] = [`${runId}~`, `${next?.runId ?? ''}~`];
  const parked = state?.queued ? await table.list(queueEntrySchema, queueOf(dag, 'past'), { from, to }) : [];
  const open = [...(state?.active ?? []), ...parked.map((entry) => entry.runId)];
  return open.filter((id) => isKeyedRunId(id) && id > from && id < to);
}

/** A run has an entry in its dag's queue exactly while it is pending. */
function queueItems(run: RunRecord): DerivedItem[] {
  const { dag, runId, state, start } = run;
  const order = laneOf(run) === 'event' ? start.order : undefined;
  const sk = order === undefined ? runId : `${String(order).padStart(17, '0')}#${runId}`;
  return state === 'pending' ? [{ key: { pk: queueOf(dag, laneOf(run)), sk }, record: { dag, runId, order } }] : [];
}

export function queueChanges(run: RunRecord, before: RunRecord | undefined): Change[] {
  return derivedChanges(queueItems, run, before);
}
