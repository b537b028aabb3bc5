import { indexOf, isItem, nodeIdOf } from '../model/dag/ids.js';
import type { RunKey, TaskKey } from '../model/format/common.js';
import type { RunRecord } from '../model/format/run-record.js';
import type { TaskRecord } from '../model/format/task-record.js';
import { taskSchema } from '../model/format/task-record.js';
import { idSeenBy, membersOf } from '../model/run/nodes.js';
import { DAY } from '../model/time/time.js';
import type { Key } from './changes.js';
import { type Change, put } from './changes.js';
import { derivedChanges } from './derived-items.js';
import { launchItems } from './launches.js';
import { poolSlotItems } from './pools.js';
import type { LockHolder } from './resource-locks.js';
import { getClaim, jobToClaim, lockItems, putClaim } from './resource-locks.js';
import type { Stored, Table } from './table.js';

export type StoredTask = Stored<TaskRecord>;

const partitionOf = ({ dag, runId }: RunKey) => `tasks#${dag}#${runId}`;
const itemsPartitionOf = ({ dag, runId, task }: TaskKey) => `items#${dag}#${runId}#${nodeIdOf(task)}`;

/** A sort key that puts indexes in order. */
export const indexKey = (index: number) => String(index).padStart(6, '0');

/** Items have a partition of their own, so that listing a run's tasks reads none of them. */
function keyOf(key: TaskKey): Key {
  const index = indexOf(key.task);
  return index === undefined
    ? { pk: partitionOf(key), sk: key.task }
    : { pk: itemsPartitionOf(key), sk: indexKey(index) };
}

export function getTask(table: Table, key: TaskKey): Promise<StoredTask | undefined> {
  return table.get(taskSchema, keyOf(key));
}

export function listTasks(table: Table, key: RunKey): Promise<StoredTask[]> {
  return table.list(taskSchema, partitionOf(key));
}

/** The records of a mapped task's items, from one index up to but not including another. */
export function listItems(table: Table, task: TaskKey, from: number, until: number): Promise<StoredTask[]> {
  return table.list(taskSchema, itemsPartitionOf(task), { from: indexKey(from), to: indexKey(until - 1) });
}

const ITEMS_READ = 100;

/** Each index with its item's record, if it has one. Only a page of them is held at a time. */
export async function* eachItem(table: Table, task: TaskKey, until: number, from = 0) {
  for (let first = from; first < until; first += ITEMS_READ) {
    const end = Math.min(first + ITEMS_READ, until);
    const page = new Map((await listItems(table, task, first, end)).map((item) => [indexOf(item.task), item]));
    for (let index = first; index < end; index++) yield { index, stored: page.get(index) };
  }
}

/** A run's tasks, and those of their items that pass a test. */
export async function listTasksAndItems(table: Table, run: RunKey, isWanted: (item: TaskRecord) => boolean) {
  const tasks = await listTasks(table, run);
  for (const head of [...tasks]) {
    for await (const { stored } of eachItem(table, head, head.items?.extent ?? 0)) {
      if (stored && isWanted(stored)) tasks.push(stored);
    }
  }
  return tasks;
}

/** A run's tasks and, if the id is an item's, the items of that index. */
export async function listTasksAround(table: Table, run: RunRecord, id: string): Promise<StoredTask[]> {
  const ids = isItem(id) ? membersOf(run, id).map((member) => idSeenBy(run, id, member)) : [];
  const [tasks, items] = await Promise.all([
    listTasks(table, run),
    getTasks(table, run, [...new Set([...ids, id])].filter(isItem)),
  ]);
  return [...tasks, ...items.filter((item) => item !== undefined)];
}

/** The named tasks of a run, in order. Listing them all would cost more the larger the dag is. */
export function getTasks(table: Table, run: RunKey, ids: readonly string[]): Promise<(StoredTask | undefined)[]> {
  return Promise.all(ids.map((task) => getTask(table, { ...run, task })));
}

/**
 * Whether a claim is on the job that the vendor now shows under its id, for an attempt that began at `since`.
 * A vendor that was restored from a backup gives out old ids again. An attempt adopts only jobs newer than itself, so a
 * claim that is older than the attempt must have been on another job.
 */
export async function isClaimSince(table: Table, claim: LockHolder, since: number): Promise<boolean> {
  if (claim.at !== undefined) return claim.at >= since;
  // Claims of format 1 have no time, but none was made after its job's end.
  const attempt = (await getTask(table, claim))?.attempt;
  return attempt?.key === claim.key && (attempt.endedAt ?? attempt.startedAt + DAY) >= since;
}

const itemsDerivedFrom = (task: TaskRecord) => [...lockItems(task), ...poolSlotItems(task), ...launchItems(task)];

/** A task's record, with the lock, the pool slot and the launch that must change with it. */
export function putTask(task: TaskRecord, before: StoredTask | undefined): Change[] {
  return [put(keyOf(task), task, before), ...derivedChanges(itemsDerivedFrom, task, before)];
}

/** `alongside` are the changes that must be part of the same write. */
export async function saveTask(
  table: Table,
  task: TaskRecord,
  before: StoredTask | undefined,
  now: number,
  alongside: Change[] = [],
): Promise<StoredTask> {
  const claim = await claimChanges(table, task, before, now);
  return { ...task, rev: await table.commit([...putTask(task, before), ...claim, ...alongside]) };
}

/** The write fails if another task has claimed the job. */
async function claimChanges(table: Table, task: TaskRecord, before: TaskRecord | undefined, at: number) {
  const job = jobToClaim(task, before);
  if (!job) return [];
  const claim = await getClaim(table, job.resourceLock, job.jobId);
  // A task attaches to a job that is older than its attempt, so there the time of a claim says nothing.
  const isOutdated = claim && !task.attempt?.attached && !(await isClaimSince(table, claim, job.since));
  return [putClaim(task, { ...job, at }, isOutdated ? claim : undefined)];
}

/** Moves a record to its task's new id. `replaced` is a record there that has done no work. */
export function moveTask(renamed: TaskRecord, from: StoredTask, replaced: StoredTask | undefined): Change[] {
  return [
    put(keyOf(renamed), renamed, replaced),
    { kind: 'remove', key: keyOf(from), expected: from.rev },
    ...derivedChanges(itemsDerivedFrom, renamed, from),
    ...derivedChanges(launchItems, undefined, replaced),
  ];
}

/** Fails the write that it is part of unless the task is still as it was read. */
export function checkTask(task: StoredTask): Change {
  return { kind: 'check', key: keyOf(task), expected: task.rev };
}
