import type { TaskRecord } from '../format/records.js';
import { BOUNDS } from './bounds.js';

// Airbyte's cancel stops whichever job is on the connection when it arrives, and Databricks' whichever repair of the run.
// So a cancel is stored before it is sent, and no newer job is started while it could still be on its way.

const KEPT = 5;

/** The task as it must be stored before a cancel is sent. */
export function withLooseCancel(task: TaskRecord, token: string, now: number): TaskRecord {
  const cancel = { token, turn: task.attempt?.turn, landsBy: now + BOUNDS.invocation + BOUNDS.cancelInTransit };
  const earlier = (task.looseCancels ?? []).filter(({ landsBy }) => landsBy > now);
  // A later unanswered cancel lands later, so it covers those that are dropped.
  return { ...task, looseCancels: [...earlier.slice(1 - KEPT), cancel] };
}

/** The task once the vendor has answered its latest cancel, or has surely not been sent it. */
export function withCancelLanded(task: TaskRecord): TaskRecord {
  const left = task.looseCancels?.slice(0, -1);
  return { ...task, looseCancels: left?.length ? left : undefined };
}

/** When the last of these cancels can no longer land; 0 if there is none. */
export function lastLanding(cancels: readonly { landsBy: number }[] = []): number {
  return Math.max(0, ...cancels.map(({ landsBy }) => landsBy));
}
