import { digestOf } from '../model/digest.js';
import type { RunKey } from '../model/format/common.js';
import type { TaskRecord } from '../model/format/task-record.js';
import type { JsonObject } from '../model/json.js';
import { getParts, putParts } from './parts.js';
import type { Table } from './table.js';
import { getTasks } from './tasks.js';

// The outputs that are too large for their task's record. Each is named by its content.

const keyOf = (id: string) => ({ pk: `output#${id}`, sk: 'part' });

export async function putWholeOutput(table: Table, output: JsonObject): Promise<TaskRecord['wholeOutput']> {
  const id = digestOf(output);
  return { id, parts: await putParts(table, keyOf(id), output) };
}

/** The task with all of its output, for reading only. */
export async function withWholeOutput<Task extends TaskRecord>(table: Table, task: Task): Promise<Task> {
  if (!task.wholeOutput || !task.output) return task;
  // Only `putWholeOutput` writes these items.
  const output = (await getParts(table, keyOf(task.wholeOutput.id), task.wholeOutput.parts)) as JsonObject;
  return { ...task, output, wholeOutput: undefined };
}

/** Those of the named tasks that have a record, each with all of its output. */
export async function getUpstream(table: Table, run: RunKey, ids: readonly string[]): Promise<TaskRecord[]> {
  const tasks = await getTasks(table, run, ids);
  return Promise.all(tasks.flatMap((task) => (task ? withWholeOutput(table, task) : [])));
}
