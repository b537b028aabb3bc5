import type { Dag } from '../model/dag/manifest.js';
import { findSpec } from '../model/dag/manifest.js';
import type { RunRecord } from '../model/format/run-record.js';
import { idInRun, isGraphOutdated } from '../model/run/graph-changes.js';
import { hasTask } from '../model/run/tries.js';
import type { Table } from './table.js';
import { listTasks } from './tasks.js';

/**
 * The ids under which a run has these tasks of the deployed dag; those that it lacks are left out. The run may have a
 * later name for one, if a rename has been undone or has not reached this function yet. Only the task's record then
 * shows that it is the same.
 */
export async function findIdsInRun(table: Table, run: RunRecord, dag: Dag, ids: string[]): Promise<string[]> {
  const known = ids.map((id) => idInRun(run, findSpec(dag, id) ?? { id }));
  const records = known.includes(undefined) && isGraphOutdated(run, dag) ? await listTasks(table, run) : [];
  const laterNameOf = (id: string) =>
    records.find(({ task, formerIds }) => formerIds?.includes(id) && hasTask(run, task))?.task;
  return ids.flatMap((id, place) => known[place] ?? laterNameOf(id) ?? []);
}
