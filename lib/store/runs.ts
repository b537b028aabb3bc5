import * as z from 'zod';
import { graphSchema, type RunKey, type RunRecord, runSchema } from '../model/format/records.js';
import { ownerOf } from '../model/run/ownership.js';
import { formatInstant } from '../model/time/time.js';
import { type Change, type Marks, put } from './changes.js';
import { getGraph, graphItem } from './graphs.js';
import { indexMarks } from './run-index.js';
import type { Range, Stored, Table } from './table.js';

export type StoredRun = Stored<RunRecord>;
export type OpenRun = RunKey & { owner?: string };

const PREFIX = 'runs#';
const keyOf = ({ dag, logicalDate }: RunKey) => ({ pk: PREFIX + dag, sk: logicalDate });

/** It has `graphId` in place of `graph` if that is stored apart. */
const itemSchema = runSchema.extend({ graph: graphSchema.default([]), graphId: z.string().optional() });

async function withGraph(table: Table, { graphId, ...run }: Stored<z.output<typeof itemSchema>>): Promise<StoredRun> {
  return graphId === undefined ? run : { ...run, graph: await getGraph(table, graphId) };
}

export async function getRun(table: Table, key: RunKey): Promise<StoredRun | undefined> {
  const item = await table.get(itemSchema, keyOf(key));
  return item && withGraph(table, item);
}

export async function listRuns(table: Table, dag: string, range: Range): Promise<StoredRun[]> {
  const runs: StoredRun[] = [];
  // One by one, so that a graph is read once.
  for (const item of await table.list(itemSchema, PREFIX + dag, range)) runs.push(await withGraph(table, item));
  return runs;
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

function marksOf(run: RunRecord): Marks {
  const owner = ownerOf(run);
  return { ...indexMarks(run), ...(owner && { open: 'run', owner }) };
}

/** For a page of a dag's runs: the writes that put those of an earlier release into the index, and change no record. */
export async function indexingChanges(table: Table, dag: string, page: { after?: string; limit: number }) {
  const { unmarked, last } = await table.listUnmarked(itemSchema, PREFIX + dag, 'startKey', page);
  const rewrite = (item: (typeof unmarked)[number]): Change => {
    const change = put(keyOf(item), item, item, marksOf(item));
    return item.graphId === undefined ? change : { ...change, record: { ...item, graph: undefined }, version: 2 };
  };
  return { changes: unmarked.map(rewrite), last };
}

export function putRun(run: RunRecord, before: StoredRun | undefined): Change {
  const change = put(keyOf(run), run, before, marksOf(run));
  const apart = graphItem(run.graph);
  if (!apart) return change;
  return { ...change, record: { ...run, graph: undefined, graphId: apart.id }, refersTo: apart, version: 2 };
}

/** Fails the write that it is part of unless the run still has this owner. */
export function checkOwner(key: RunKey, owner: string): Change {
  return { kind: 'check', key: keyOf(key), owner };
}
