import { durationsSchema, type RunKey, type TaskKey, type TaskRecord, taskSchema } from '../model/format/records.js';
import { type Change, put } from './changes.js';
import { checkOwner } from './runs.js';
import type { Stored, Table } from './table.js';
import { turnChanges } from './turns.js';

export type StoredTask = Stored<TaskRecord>;

const partitionOf = ({ dag, logicalDate }: RunKey) => `tasks#${dag}#${logicalDate}`;
const keyOf = (key: TaskKey) => ({ pk: partitionOf(key), sk: key.task });

export function getTask(table: Table, key: TaskKey): Promise<StoredTask | undefined> {
  return table.get(taskSchema, keyOf(key));
}

export function listTasks(table: Table, key: RunKey): Promise<StoredTask[]> {
  return table.list(taskSchema, partitionOf(key));
}

const FEW = 4;

/** The named tasks of a run, in order. */
export async function getTasks(table: Table, run: RunKey, ids: string[]): Promise<(StoredTask | undefined)[]> {
  if (ids.length <= FEW) return Promise.all(ids.map((task) => getTask(table, { ...run, task })));
  const tasks = await listTasks(table, run);
  return ids.map((id) => tasks.find(({ task }) => task === id));
}

/** A task's record, with the turn and the claim that must change with it. */
export function putTask(task: TaskRecord, before: StoredTask | undefined): Change[] {
  return [put(keyOf(task), task, before), ...turnChanges(task, before)];
}

/**
 * The revision fences a task's writes by its owner and attempt. Taking the task over and winning a send also check the
 * run, so that nothing can be sent once a stop or a new owner has been stored there.
 */
export async function saveTask(
  table: Table,
  task: TaskRecord,
  before: StoredTask | undefined,
): Promise<StoredTask | undefined> {
  const sends = task.intent !== undefined && task.intent.token !== before?.intent?.token;
  const fence = sends || task.owner !== before?.owner ? [checkOwner(task, task.owner)] : [];
  const rev = await table.commit([...putTask(task, before), ...fence]);
  return rev === undefined ? undefined : { ...task, rev };
}

const durationsKey = ({ dag, task }: TaskKey) => ({ pk: `dag#${dag}`, sk: `durations#${task}` });

export async function getDurations(table: Table, key: TaskKey): Promise<number[]> {
  return (await table.get(durationsSchema, durationsKey(key)))?.seconds ?? [];
}

/** Tried once: a sample lost to a race costs nothing but a little precision. */
export async function updateDurations(table: Table, key: TaskKey, update: (seconds: number[]) => number[]) {
  const before = await table.get(durationsSchema, durationsKey(key));
  const record = { dag: key.dag, task: key.task, seconds: update(before?.seconds ?? []) };
  await table.commit([put(durationsKey(key), record, before)]);
}
