import type { RunKey, TaskKey } from '../model/format/common.js';
import type { TaskRecord } from '../model/format/task-record.js';
import { taskSchema } from '../model/format/task-record.js';
import { DAY } from '../model/time/time.js';
import { type Change, put } from './changes.js';
import { derivedChanges } from './derived-items.js';
import { launchItems } from './launches.js';
import { poolSlotItems } from './pools.js';
import type { LockHolder } from './resource-locks.js';
import { getClaim, jobToClaim, lockItems, putClaim } from './resource-locks.js';
import type { Stored, Table } from './table.js';

export type StoredTask = Stored<TaskRecord>;

const partitionOf = ({ dag, runId }: RunKey) => `tasks#${dag}#${runId}`;
const keyOf = (key: TaskKey) => ({ pk: partitionOf(key), sk: key.task });

export function getTask(table: Table, key: TaskKey): Promise<StoredTask | undefined> {
  return table.get(taskSchema, keyOf(key));
}

export function listTasks(table: Table, key: RunKey): Promise<StoredTask[]> {
  return table.list(taskSchema, partitionOf(key));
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
