import type { Intent } from '../format/attempt.js';
import type { TaskRecord } from '../format/task-record.js';
import { isOver } from '../run/states.js';
import { type LiveAttempt, liveJob } from './attempts.js';
import { lastLanding } from './in-flight.js';

/** Where a task stands. The architecture page draws how it gets from one phase to the next. */
export type Phase =
  /** It has no job, and the scheduler has yet to let it start one. */
  | { is: 'unready' }
  /** It may start no job before `until`: a retry's delay, or a cancel that could still land. */
  | { is: 'delayed'; until: number }
  /** It starts a job as soon as it has any pool slot and resource lock that it needs. */
  | { is: 'ready' }
  /** A submit may have been sent, and no job's id is stored. */
  | { is: 'submitting'; intent: Intent }
  | { is: 'following'; job: LiveAttempt }
  /** A stop or a timeout has asked for the job's end. */
  | { is: 'cancelling'; job: LiveAttempt }
  | { is: 'over' };

export function phaseOf(task: TaskRecord, now: number): Phase {
  if (isOver(task.state)) return { is: 'over' };
  if (task.intent) return { is: 'submitting', intent: task.intent };
  const job = liveJob(task);
  if (job) return { is: task.cancel ? 'cancelling' : 'following', job };
  if (!task.ready) return { is: 'unready' };
  const until = Math.max(task.retryAt ?? 0, lastLanding(task.requestsInFlight));
  return now < until ? { is: 'delayed', until } : { is: 'ready' };
}
