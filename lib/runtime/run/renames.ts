import type { Dag } from '../../model/dag/manifest.js';
import { nextGraphChange } from '../../model/run/graph-changes.js';
import { putRun, type StoredRun } from '../../store/runs.js';
import { listTasks, moveTask } from '../../store/tasks.js';
import type { ControlContext } from '../context.js';
import { stopTaskExecution } from './launch.js';

/**
 * Carries renamed tasks' records to their new ids, and drops the removed tasks that have done no work. A record moves
 * in the same write as its id in the graph, or another advance would find that id without a record and start a second
 * job.
 */
export async function carryRenames(context: ControlContext, read: StoredRun, dag: Dag): Promise<StoredRun> {
  const { table } = context;
  const tasks = new Map((await listTasks(table, read)).map((task) => [task.task, task]));
  for (let run = read; ; ) {
    const change = nextGraphChange(run, dag, [...tasks.values()]);
    if (!change) return run;
    const { rename } = change;
    const moves = rename ? moveTask(rename.renamed, rename.from, tasks.get(rename.renamed.task)) : [];
    const rev = await table.commit([putRun(change.run, run), ...moves]);
    run = { ...change.run, rev };
    if (!rename) continue;
    tasks.delete(rename.from.task);
    tasks.set(rename.renamed.task, { ...rename.renamed, rev });
    await stopTaskExecution(context, rename.from);
  }
}
