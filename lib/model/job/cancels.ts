import type { TaskRecord } from '../format/records.js';
import { BOUNDS } from './bounds.js';

// Airbyte's cancel stops whichever job is on the connection when it arrives, and Databricks' whichever repair of the run.
// So a cancel is stored before it is sent, and no newer job is started while it could still be on its way.
// A submit that its task leaves behind holds newer jobs back in the same way.

type LooseRequest = NonNullable<TaskRecord['looseCancels']>[number];

const KEPT = 5;

/** The task as it must be stored before a cancel is sent. */
export function withLooseCancel(task: TaskRecord, token: string, now: number): TaskRecord {
  const landsBy = now + BOUNDS.invocation + BOUNDS.cancelInTransit;
  return withLoose(task, { token, turn: task.attempt?.turn, landsBy }, now);
}

/** The task as it gives up a submit and its turn. That submit's job may show later, and would pass for the next one's. */
export function withLooseSubmit(task: TaskRecord, now: number): TaskRecord {
  const { intent } = task;
  if (!intent?.holdsTurn) return task;
  const landsBy = intent.sendBy + BOUNDS.invocation + BOUNDS.longestLag;
  return landsBy > now ? withLoose(task, { token: intent.token, turn: intent.turn, landsBy }, now) : task;
}

function withLoose(task: TaskRecord, request: LooseRequest, now: number): TaskRecord {
  const earlier = (task.looseCancels ?? []).filter(({ landsBy }) => landsBy > now);
  // Those that land last cover those that are dropped.
  const kept = earlier.toSorted((a, b) => a.landsBy - b.landsBy).slice(1 - KEPT);
  return { ...task, looseCancels: [...kept, request] };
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
