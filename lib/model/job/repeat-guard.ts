import type { Attempt } from '../format/attempt.js';
import type { TaskRecord } from '../format/task-record.js';
import { isFromBeforeRerun, withLostJob } from './attempts.js';

// An attempt that is over can still forbid the next one, because some of its work may have taken effect.

/** For a task that would start a job: the task as failed, if a person must first agree to repeat its last attempt. */
export function failIfUnsafeToRepeat(task: TaskRecord): TaskRecord | undefined {
  const { attempt } = task;
  // `waitForJob` starts nothing, so this is left to the task whose job it followed.
  if (!attempt || attempt.startedBy !== undefined || isFromBeforeRerun(task, attempt)) return undefined;
  // It was given up as lost while `ifLost` was `resubmit`, which the first releases stored as the default.
  if (attempt.outcome === 'lost' && task.settings.ifLost === 'fail') {
    return withLostJob(task, attempt.error?.message ?? '');
  }
  return attempt.unrepeatable ? { ...task, state: 'failed', error: attempt.error } : undefined;
}

/** What lets a task go on: a person's start or `retry`, or a `mark` or `durable: false`, which settle any attempt. */
export type Consent = 'started' | 'settled';

export function withConsent(attempt: Attempt, consent: Consent): Attempt {
  const outcome = attempt.outcome === 'lost' && consent === 'settled' ? 'abandoned' : attempt.outcome;
  return { ...attempt, outcome, unrepeatable: undefined };
}
