import * as z from 'zod';
import { Refusal } from '../model/errors.js';
import type { RunKey } from '../model/format/common.js';
import type { RunRecord } from '../model/format/run-record.js';
import { graphSchema, runSchema } from '../model/format/run-record.js';
import { isKeyedRunId } from '../model/run/ids.js';
import { formatInstant, SECOND } from '../model/time/time.js';
import { type Change, type Marks, put } from './changes.js';
import { WriteConflict } from './conflicts.js';
import { getGraph, graphItem } from './graphs.js';
import { indexMarks } from './run-index.js';
import type { Range, Stored, Table } from './table.js';

export type StoredRun = Stored<RunRecord>;
export type OpenRun = RunKey & { execution: string };

/** Runs with a key are kept apart, so that what goes by dates reads none of them, however many share a date. */
const partitionOf = (dag: string, isKeyed = false) => `runs#${dag}${isKeyed ? '#keyed' : ''}`;
const keyOf = ({ dag, runId }: RunKey) => ({ pk: partitionOf(dag, isKeyedRunId(runId)), sk: runId });

/** It has `graphId` in place of `graph` if that is stored apart. */
const itemSchema = runSchema.extend({ graph: graphSchema.default([]), graphId: z.string().optional() });

async function withGraph(table: Table, { graphId, ...run }: Stored<z.output<typeof itemSchema>>): Promise<StoredRun> {
  return graphId === undefined ? run : { ...run, graph: await getGraph(table, graphId) };
}

export async function getRun(table: Table, key: RunKey): Promise<StoredRun | undefined> {
  const item = await table.get(itemSchema, keyOf(key));
  return item && withGraph(table, item);
}

async function listIn(table: Table, partition: string, range: Range): Promise<StoredRun[]> {
  const runs: StoredRun[] = [];
  // One by one, so that a graph is read once.
  for (const item of await table.list(itemSchema, partition, range)) runs.push(await withGraph(table, item));
  return runs;
}

/** The dates' own runs, without those that have a key. */
export function listRuns(table: Table, dag: string, range: Range): Promise<StoredRun[]> {
  return listIn(table, partitionOf(dag), range);
}

export function listKeyedRuns(table: Table, dag: string, range: Range): Promise<StoredRun[]> {
  return listIn(table, partitionOf(dag, true), range);
}

/** The runs with a key or without, in the order of their ids. */
export async function listAllRuns(table: Table, dag: string, range: Range): Promise<StoredRun[]> {
  const both = await Promise.all([listRuns(table, dag, range), listKeyedRuns(table, dag, range)]);
  const runs = both.flat().toSorted((a, b) => (a.runId < b.runId ? -1 : 1));
  return (range.backwards ? runs.toReversed() : runs).slice(0, range.limit);
}

/** Newest first: the runs before a date or an id, or the latest ones. */
export async function listRunsBefore(table: Table, dag: string, limit: number, before?: string): Promise<StoredRun[]> {
  const runs = await listAllRuns(table, dag, { to: before, backwards: true, limit: before ? limit + 1 : limit });
  return runs.filter(({ runId }) => runId !== before).slice(0, limit);
}

/** The run on which `dependsOnPast` makes this one depend. */
export async function getPreviousRun(table: Table, { dag, logicalDate }: RunRecord): Promise<StoredRun | undefined> {
  const to = formatInstant(Date.parse(logicalDate) - SECOND);
  return (await listRuns(table, dag, { to, backwards: true, limit: 1 }))[0];
}

/** The next date's run, which may depend on this one. None depends on a run with a key. */
export async function getNextRun(table: Table, { dag, runId }: RunKey): Promise<StoredRun | undefined> {
  return isKeyedRunId(runId) ? undefined : (await listRuns(table, dag, { from: `${runId} `, limit: 1 }))[0];
}

export async function listOpenRuns(table: Table): Promise<OpenRun[]> {
  const open = await table.listOpen('run');
  // Formats 1 and 2 put the count of redrives after the ARN.
  return open.map(({ pk, sk, owner = '' }) => ({
    dag: pk.split('#')[1] ?? '',
    runId: sk,
    execution: owner.replace(/#\d+$/, ''),
  }));
}

function marksOf(run: RunRecord): Marks {
  return { ...indexMarks(run), ...(run.state === 'running' && { open: 'run', owner: run.execution?.arn ?? 'none' }) };
}

/** For a page of a dag's runs: the writes that put those of format 1 into the index of runs. */
export async function indexingChanges(table: Table, dag: string, page: { after?: string; limit: number }) {
  const { unmarked, last } = await table.listUnmarked(itemSchema, partitionOf(dag), 'startKey', page);
  const runs = await Promise.all(unmarked.map((item) => withGraph(table, item)));
  return { changes: runs.map((run) => putRun(run, run)), last };
}

export function putRun(run: RunRecord, before: StoredRun | undefined): Change {
  const change = put(keyOf(run), run, before, marksOf(run));
  const apart = graphItem(run.graph);
  return apart ? { ...change, record: { ...run, graph: undefined, graphId: apart.id }, refersTo: apart } : change;
}

/** Fails the write that it is part of unless the run is still as it was read. */
export function checkRun(run: StoredRun): Change {
  return { kind: 'check', key: keyOf(run), expected: run.rev };
}

/**
 * A run and its tasks are read one after the other. If the run has changed in between, a refusal may rest on a state
 * that never was, so it becomes a conflict and is thought over again.
 */
export async function rethrowUnlessRunChanged(table: Table, read: StoredRun, error: unknown): Promise<never> {
  const hasChanged = error instanceof Refusal && (await getRun(table, read))?.rev !== read.rev;
  throw hasChanged ? new WriteConflict('The run has changed since it was read.') : error;
}

/** The latest earlier run that succeeded. For a date's own run, those with a key do not count. */
export async function getLastSuccess(table: Table, { dag, runId }: RunKey): Promise<StoredRun | undefined> {
  const list = isKeyedRunId(runId) ? listAllRuns : listRuns;
  for (let [to, limit] = [runId, 2]; ; limit = Math.min(4 * limit, 200)) {
    const runs = await list(table, dag, { to, backwards: true, limit });
    const found = runs.find((run) => run.runId !== runId && run.state === 'succeeded');
    if (found || runs.length < limit) return found;
    to = runs.at(-1)?.runId ?? '';
  }
}
