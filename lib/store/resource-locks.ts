import * as z from 'zod';
import { taskKeyShape } from '../model/format/common.js';
import type { TaskRecord } from '../model/format/task-record.js';
import { type Change, put } from './changes.js';
import type { DerivedItem } from './derived-items.js';
import type { Stored, Table } from './table.js';

// Some vendors, such as Airbyte, cannot tag a job. After a lost reply, a task can then only adopt "the new job on this
// connection". That is safe because of two kinds of item. The resource's lock lets one task at a time submit there. A
// claim says which task owns a job's id, so that no other adopts it.

/** The task that holds a resource's lock, or that has claimed one of its jobs. */
export const lockHolderSchema = z.object({
  resourceLock: z.string(),
  jobId: z.string().optional(),
  /** The idempotency key of the task's attempt. */
  key: z.string(),
  ...taskKeyShape,
  /** When a claim was made. */
  at: z.number().optional(),
});
export type LockHolder = z.output<typeof lockHolderSchema>;

/** One of a task's `requestsInFlight`, where the other tasks on its resource can see it. */
export const requestInFlightSchema = z.object({ landsBy: z.number() });

const partitionOf = (resource: string) => `turn#${resource}`;
const lockKey = (resource: string) => ({ pk: partitionOf(resource), sk: 'turn' });
const claimKey = (resource: string, jobId: string) => ({ pk: partitionOf(resource), sk: `claim#${jobId}` });
const landingAt = (time: number) => `cancel#${String(time).padStart(15, '0')}`;

export function getLockHolder(table: Table, resource: string): Promise<Stored<LockHolder> | undefined> {
  return table.get(lockHolderSchema, lockKey(resource));
}

export function getClaim(table: Table, resource: string, jobId: string): Promise<Stored<LockHolder> | undefined> {
  return table.get(lockHolderSchema, claimKey(resource, jobId));
}

/** The unanswered requests of any task on this resource that may still take effect. */
export function listRequestsInFlight(table: Table, resource: string, now: number) {
  return table.list(requestInFlightSchema, partitionOf(resource), { from: landingAt(now + 1), to: 'cancel$' });
}

/** The lock that the task holds, if any, and its requests in flight. */
export function lockItems({ dag, runId, task, intent, requestsInFlight = [] }: TaskRecord): DerivedItem[] {
  const inFlight = requestsInFlight.flatMap(({ token, resourceLock, landsBy }) => {
    if (resourceLock === undefined) return [];
    return { key: { pk: partitionOf(resourceLock), sk: `${landingAt(landsBy)}#${token}` }, record: { landsBy } };
  });
  if (!intent?.holdsLock || intent.resourceLock === undefined) return inFlight;
  const { resourceLock, key } = intent;
  return [{ key: lockKey(resourceLock), record: { dag, runId, task, resourceLock, key } }, ...inFlight];
}

/** The job that this write gives the task, if it must be claimed. */
export function jobToClaim(task: TaskRecord, before: TaskRecord | undefined) {
  const { resourceLock, jobId, key, since = 0 } = task.attempt ?? {};
  if (resourceLock === undefined || jobId === undefined || key === undefined) return undefined;
  return key === before?.attempt?.key ? undefined : { resourceLock, jobId, key, since };
}

/** Claims a job. `outdated` is the claim on an older job that had the same id, which this one replaces. */
export function putClaim(
  { dag, runId, task }: TaskRecord,
  { resourceLock, jobId, key, at }: Pick<LockHolder, 'resourceLock' | 'key' | 'at'> & { jobId: string },
  outdated?: Stored<LockHolder>,
): Change {
  return put(claimKey(resourceLock, jobId), { dag, runId, task, resourceLock, jobId, key, at }, outdated);
}
