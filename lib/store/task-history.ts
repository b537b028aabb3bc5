import * as z from 'zod';
import { nodeIdOf } from '../model/dag/ids.js';
import type { TaskKey } from '../model/format/common.js';
import { put } from './changes.js';
import { ignoreConflict } from './conflicts.js';
import type { Table } from './table.js';

// What a task's earlier jobs tell about its next one, across runs. It paces the task's polling.

export const taskHistorySchema = z.object({
  dag: z.string(),
  task: z.string(),
  /** How long its recent jobs took, oldest first. */
  seconds: z.array(z.number()),
  /** A webhook or an event told of the end of its latest job. */
  woken: z.boolean().optional(),
});
type TaskHistory = Pick<z.output<typeof taskHistorySchema>, 'seconds' | 'woken'>;

const keyOf = ({ dag, task }: TaskKey) => ({ pk: `dag#${dag}`, sk: `durations#${nodeIdOf(task)}` });

export async function getTaskHistory(table: Table, key: TaskKey): Promise<TaskHistory> {
  return (await table.get(taskHistorySchema, keyOf(key))) ?? { seconds: [] };
}

/** If two runs of the task end at once, one sample is lost, which costs only a little precision. */
export async function updateTaskHistory(table: Table, key: TaskKey, update: (history: TaskHistory) => TaskHistory) {
  const before = await table.get(taskHistorySchema, keyOf(key));
  const record = { dag: key.dag, task: nodeIdOf(key.task), ...update(before ?? { seconds: [] }) };
  await table.commit([put(keyOf(key), record, before)]).catch(ignoreConflict);
}
