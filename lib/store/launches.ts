import * as z from 'zod';
import type { RunKey } from '../model/format/common.js';
import type { TaskRecord } from '../model/format/task-record.js';
import type { DerivedItem } from './derived-items.js';
import type { Table } from './table.js';

// A small item for each task that has an execution, so that one read tells whether any task of a run is still running.

const partitionOf = ({ dag, runId }: RunKey) => `launched#${dag}#${runId}`;
const launchSchema = z.object({ task: z.string() });

export async function listLaunched(table: Table, run: RunKey, limit?: number): Promise<string[]> {
  return (await table.list(launchSchema, partitionOf(run), { limit })).map(({ task }) => task);
}

export function launchItems(task: TaskRecord): DerivedItem[] {
  return task.launch ? [{ key: { pk: partitionOf(task), sk: task.task }, record: { task: task.task } }] : [];
}
