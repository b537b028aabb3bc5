import { itemId, nodeIdOf } from '../../model/dag/ids.js';
import type { Dag } from '../../model/dag/manifest.js';
import type { TaskRecord } from '../../model/format/task-record.js';
import { nextGraphChange, renamedTask } from '../../model/run/graph-changes.js';
import { withPassOutdated } from '../../model/run/heads.js';
import { isMapped } from '../../model/run/nodes.js';
import { checkRun, putRun, type StoredRun } from '../../store/runs.js';
import { eachItem, getTask, listTasks, moveTask } from '../../store/tasks.js';
import type { ControlContext } from '../context.js';
import { stopTaskExecution } from './launch.js';
import type { Mapping } from './mapping.js';

/**
 * Carries renamed tasks' records to their new ids, and drops the removed tasks that have done no work. A record moves
 * in the same write as its id in the graph, or another advance would find that id without a record and start a second
 * job.
 */
export async function carryRenames(context: ControlContext, read: StoredRun, dag: Dag): Promise<StoredRun> {
  const { table } = context;
  const readTasks = async () => new Map((await listTasks(table, read)).map((task) => [task.task, task]));
  let tasks = await readTasks();
  for (let run = read; ; ) {
    const change = nextGraphChange(run, dag, [...tasks.values()]);
    if (!change) return run;
    const { rename } = change;
    const moves = rename ? moveTask(rename.renamed, rename.from, tasks.get(rename.renamed.task)) : [];
    const rev = await table.commit([putRun(change.run, run), ...moves]);
    run = { ...change.run, rev };
    if (rename) {
      tasks.delete(rename.from.task);
      tasks.set(rename.renamed.task, { ...rename.renamed, rev });
      await stopTaskExecution(context, rename.from);
    } else if (run.retired) {
      tasks = await readTasks();
    }
  }
}

/** Moves the items of renamed tasks after their heads. None is scheduled before all have moved, or it would start again. */
export async function carryItems(mapping: Mapping): Promise<void> {
  const { context, run } = mapping.advance;
  if (!mapping.heads.some((head) => head?.items?.formerIds)) return;
  for (const head of mapping.heads) await moveItems(context, run, head);
  await mapping.update(
    (_, head) => head?.items && withPassOutdated({ ...head, items: { ...head.items, formerIds: undefined } }),
  );
}

/** Before a person acts on a task or an item. An item that moved afterwards would replace what they had stored. */
export async function carryItemsOf(context: ControlContext, run: StoredRun, id: string): Promise<void> {
  if (isMapped(run, id)) await moveItems(context, run, await getTask(context.table, { ...run, task: nodeIdOf(id) }));
}

async function moveItems(context: ControlContext, run: StoredRun, head: TaskRecord | undefined): Promise<void> {
  if (!head?.items?.formerIds) return;
  for (const former of head.items.formerIds) {
    for await (const { index, stored } of eachItem(context.table, { ...run, task: former }, head.items.extent)) {
      if (!stored) continue;
      const item = renamedTask(stored, itemId(head.task, index));
      await context.table.commit([checkRun(run), ...moveTask(item, stored, await getTask(context.table, item))]);
      await stopTaskExecution(context, stored);
    }
  }
}
