import * as z from 'zod';
import { digestOf } from '../model/digest.js';
import { jsonObject } from '../model/format/common.js';
import { type KeptEvent, keptEventSchema, takenEventSchema } from '../model/format/events.js';
import type { RunRecord } from '../model/format/run-record.js';
import { type JsonObject, jsonBytes } from '../model/json.js';
import { LIMITS } from '../model/limits.js';
import { type Change, put } from './changes.js';
import { getParts, putParts } from './parts.js';
import type { Range, Stored, Table } from './table.js';

// Events that have a run, and events that could not start one. Neither kind expires: a duplicate may come at any time.

type Body = Pick<KeptEvent, 'body' | 'parts'>;

const takenKey = (dag: string, id: string) => ({ pk: `event#${dag}#${id}`, sk: 'event' });
const keptIn = (dag: string) => `kept#${dag}`;
const partsKey = (id: string) => ({ pk: `event-body#${id}`, sk: 'part' });
const toldKey = (dag: string) => ({ pk: `dag#${dag}`, sk: 'told-of-kept' });

/** An event may have a megabyte, which no item holds. */
export async function storeBody(table: Table, body: JsonObject): Promise<Body> {
  if (jsonBytes(body) <= LIMITS.inlineBytes) return { body };
  const id = digestOf(body);
  return { parts: { id, count: await putParts(table, partsKey(id), body) } };
}

export async function readBody(table: Table, { body = {}, parts }: Body): Promise<JsonObject> {
  return parts ? jsonObject.parse(await getParts(table, partsKey(parts.id), parts.count)) : body;
}

export function getTakenEvent(table: Table, dag: string, id: string) {
  return table.get(takenEventSchema, takenKey(dag, id));
}

/** For the write that makes the event's run. It fails if the event has one. */
export function putTakenEvent({ dag, runId }: RunRecord, id: string, body: Body): Change {
  return put(takenKey(dag, id), { runId, ...body }, undefined);
}

export async function getEventOfRun(table: Table, { dag, eventId }: RunRecord): Promise<JsonObject | undefined> {
  const taken = eventId === undefined ? undefined : await getTakenEvent(table, dag, eventId);
  return taken && readBody(table, taken);
}

export function getKeptEvent(table: Table, dag: string, id: string): Promise<Stored<KeptEvent> | undefined> {
  return table.get(keptEventSchema, { pk: keptIn(dag), sk: id });
}

/** In the order in which they happened. */
export function listKeptEvents(table: Table, dag: string, range: Range): Promise<Stored<KeptEvent>[]> {
  return table.list(keptEventSchema, keptIn(dag), range);
}

export function putKeptEvent(kept: KeptEvent, before: Stored<KeptEvent> | undefined): Change {
  return put({ pk: keptIn(kept.dag), sk: kept.id }, kept, before);
}

export function removeKeptEvent({ dag, id }: KeptEvent): Change {
  return { kind: 'remove', key: { pk: keptIn(dag), sk: id } };
}

/** When people were last told of a kept event. */
export function getLastTold(table: Table, dag: string) {
  return table.get(z.object({ at: z.number() }), toldKey(dag));
}

export function putLastTold(dag: string, at: number, before: Stored<object> | undefined): Change {
  return put(toldKey(dag), { at }, before);
}
