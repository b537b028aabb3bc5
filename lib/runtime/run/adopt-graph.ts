import { isDeepStrictEqual } from 'node:util';
import type { DagCall } from '../../model/format/payloads.js';
import type { RunKey, RunRecord } from '../../model/format/records.js';
import { renamedTask, renamesIn, withRecords } from '../../model/run/graph-changes.js';
import { ownerName, ownerOf } from '../../model/run/ownership.js';
import { putRun } from '../../store/runs.js';
import { untilCommitted } from '../../store/table.js';
import { listTasks, moveTask } from '../../store/tasks.js';
import { requireRun } from '../../store/views.js';
import type { Context } from '../context.js';

/**
 * Gives a run the graph of the execution that has come to own it, and carries renamed tasks' records over. The tasks
 * are read after the run has changed hands, so the owner before can no longer give one of them a job.
 */
export function adoptGraph({ table }: Context, call: DagCall, key: RunKey): Promise<RunRecord> {
  const owner = ownerName(call.caller);
  return untilCommitted(async () => {
    const before = await requireRun(table, key);
    if (ownerOf(before) !== owner) return before;
    const tasks = new Map((await listTasks(table, key)).map((task) => [task.task, task]));
    for (const rename of renamesIn(call.graph, call.renames, [...tasks.values()])) {
      const renamed = renamedTask(rename);
      const rev = await table.commit(moveTask(renamed, rename.from, tasks.get(rename.to), owner));
      if (rev === undefined) return undefined;
      tasks.delete(rename.from.task);
      tasks.set(rename.to, { ...renamed, rev });
    }
    const run = withRecords(before, call.graph, call.renames, [...tasks.values()]);
    const isSame = isDeepStrictEqual(run, { ...before, retired: before.retired, added: before.added });
    return isSame || (await table.commit([putRun(run, before)])) ? run : undefined;
  });
}
