import type { TaskRecord } from '../format/task-record.js';
import { SECOND } from '../time/time.js';
import type { LiveAttempt } from './attempts.js';
import type { Transition } from './transition.js';

/**
 * A stop or a timeout has met a running job that its vendor cannot cancel. The task keeps the job's id, so whatever
 * comes next waits for the job, takes its success, and starts another only if it fails.
 *
 * `isNewStart` says that the job's time ran out under an earlier start, so waiting for it spends no retry of this one.
 */
export function leftRunning(task: TaskRecord, job: LiveAttempt, isNewStart: boolean, now: number): Transition {
  const goesOn = 'It cannot be cancelled, so it goes on. A retry or a later start waits for it.';
  const left = { ...task, cancel: undefined, outage: undefined };
  if (task.cancel?.reason === 'stop') {
    const error = { name: 'JobGoesOn', message: `The task was stopped while job ${job.jobId} ran. ${goesOn}` };
    return { task: { ...left, state: 'cancelled', error } };
  }

  const message = `Job ${job.jobId} was not over after timeoutSeconds (${job.timeoutSeconds}). ${goesOn}`;
  const error = { name: 'TaskTimedOut', message };
  if (!isNewStart && task.retriesUsed >= task.settings.retries) return { task: { ...left, state: 'failed', error } };
  const overtimeUntil = now + task.settings.timeoutSeconds * SECOND;
  return {
    task: {
      ...left,
      attempt: task.attempt && { ...task.attempt, overtimeUntil },
      retriesUsed: task.retriesUsed + (isNewStart ? 0 : 1),
      resourceBusy: { since: now, error },
    },
  };
}
