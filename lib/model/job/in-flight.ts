import type { TaskRecord } from '../format/task-record.js';
import { SECOND } from '../time/time.js';
import { TIME_LIMITS } from './time-limits.js';

// A request that got no reply may still reach the vendor. Airbyte's cancel stops whichever job is on the connection
// when it arrives, and Databricks' whichever repair of the run, so a late one would stop the task's next job. A late
// submit would start a job that the next attempt takes for its own. So each is recorded, and no newer job is started
// until it can no longer land.

type RequestInFlight = NonNullable<TaskRecord['requestsInFlight']>[number];

const KEPT = 5;

/** The task as it must be stored before a cancel is sent. */
export function withCancelInFlight(task: TaskRecord, token: string, now: number): TaskRecord {
  const landsBy = now + TIME_LIMITS.invocation + TIME_LIMITS.cancelInTransit;
  return withInFlight(task, { token, resourceLock: task.attempt?.resourceLock, landsBy }, now);
}

/** The task as it gives up an unanswered submit, and with it the resource's lock. */
export function withSubmitInFlight(task: TaskRecord, now: number): TaskRecord {
  const { intent } = task;
  if (!intent?.holdsLock) return task;
  const lag = Math.max(TIME_LIMITS.longestLag, (intent.lagSeconds ?? 0) * SECOND);
  const landsBy = intent.sendBy + TIME_LIMITS.invocation + lag;
  return landsBy > now
    ? withInFlight(task, { token: intent.token, resourceLock: intent.resourceLock, landsBy }, now)
    : task;
}

function withInFlight(task: TaskRecord, request: RequestInFlight, now: number): TaskRecord {
  const earlier = (task.requestsInFlight ?? []).filter(({ landsBy }) => landsBy > now);
  // Keep the latest deadlines: waiting for them also outlasts the earlier ones.
  const kept = earlier.toSorted((a, b) => a.landsBy - b.landsBy).slice(1 - KEPT);
  return { ...task, requestsInFlight: [...kept, request] };
}

/** The task once the vendor has answered its latest cancel, or has surely not been sent it. */
export function withCancelLanded(task: TaskRecord): TaskRecord {
  const left = task.requestsInFlight?.slice(0, -1);
  return { ...task, requestsInFlight: left?.length ? left : undefined };
}

/** When the last of these requests can no longer land; 0 if there is none. */
export function lastLanding(cancels: readonly { landsBy: number }[] = []): number {
  return Math.max(0, ...cancels.map(({ landsBy }) => landsBy));
}
