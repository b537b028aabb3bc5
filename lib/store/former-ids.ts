import type { Dag } from '../model/dag/manifest.js';
import { findSpec } from '../model/dag/manifest.js';
import type { RunRecord } from '../model/format/run-record.js';
import { idInRun, isGraphOutdated } from '../model/run/graph-changes.js';
import { hasTask } from '../model/run/tries.js';
import type { Table } from './table.js';
import { listTasks } from './tasks.js';

/**
 * The id under which a run has a task of the deployed dag. The run may have a later name for it, if a rename has been
 * undone or has not reached this function yet. Only the task's record then shows that it is the same.
 */
export async function findIdInRun(table: Table, run: RunRecord, dag: Dag, id: string): Promise<string | undefined> {
  const known = idInRun(run, findSpec(dag, id) ?? { id });
  if (known !== undefined || !isGraphOutdated(run, dag)) return known;
  const tasks = await listTasks(table, run);
  return tasks.find(({ task, formerIds }) => formerIds?.includes(id) && hasTask(run, task))?.task;
}
