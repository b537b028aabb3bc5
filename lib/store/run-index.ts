import * as z from 'zod';
import type { RunKey, RunState } from '../model/format/common.js';
import type { RunRecord } from '../model/format/run-record.js';
import { startedAtOf } from '../model/run/duration.js';
import { isDismissed } from '../model/run/states.js';
import { formatInstant } from '../model/time/time.js';
import { type Change, type Marks, put } from './changes.js';
import type { Range, Stored, Table } from './table.js';

// The index of runs has a list for each dag and state, so no filter by dag, tag, state or time reads a run that it
// then leaves out.

const listOf = (dag: string, state: RunState) => `${dag}#${state}`;

/** Ends the start key of a failed run that has been dismissed, so that those which have not are counted without reading them. */
export const DISMISSED = '@dismissed';

/** Orders the runs of all dags by when they started, and names one: `STARTED@DAG@ID`. */
export function startKeyOf(run: RunRecord): string {
  return [formatInstant(startedAtOf(run)), run.dag, run.runId].join('@') + (isDismissed(run) ? DISMISSED : '');
}

export function runKeyIn(startKey: string): RunKey {
  const [, dag = '', runId = ''] = startKey.split('@');
  return { dag, runId };
}

export function indexMarks(run: RunRecord): Marks {
  return { dagAndState: listOf(run.dag, run.state), startKey: startKeyOf(run) };
}

export function listStartKeys(table: Table, dag: string, state: RunState, range: Range): Promise<string[]> {
  return table.listStartKeys(listOf(dag, state), range);
}

/** How far the runs that an earlier release stored have been put into the index, for each dag. */
const progressSchema = z.object({
  dags: z.array(
    z.object({
      dag: z.string(),
      /** When each finished pass over its runs ended. */
      passes: z.array(z.number()),
      /** The logical date that the present pass has reached. */
      after: z.string().optional(),
    }),
  ),
});
export type IndexProgress = z.output<typeof progressSchema>;

const PROGRESS = { pk: 'index#runs', sk: 'progress' };

export function getIndexProgress(table: Table): Promise<Stored<IndexProgress> | undefined> {
  return table.get(progressSchema, PROGRESS);
}

export function putIndexProgress(progress: IndexProgress, before: Stored<IndexProgress> | undefined): Change {
  return put(PROGRESS, progress, before);
}

export function isIndexed(progress: IndexProgress | undefined, dag: string): boolean {
  return progress?.dags.some((each) => each.dag === dag && each.passes.length > 0) ?? false;
}
