import type { ErrorInfo } from '../errors.js';
import type { TaskRecord } from '../format/task-record.js';
import { LIMITS } from '../limits.js';
import { MINUTE, SECOND } from '../time/time.js';
import { abandoned, capError } from './attempts.js';

const LONGEST_PAUSE = 15 * MINUTE;

/**
 * Ends an attempt whose job the vendor turned away before it began, and spends no retry. Undefined once this has gone
 * on for the task's timeout, or for as many attempts as a record keeps: the attempt is then a failure like any other.
 * The first is always sent again, because an outage may have hidden it until its time was up.
 */
export function retryAfterThrottling(task: TaskRecord, error: ErrorInfo, now: number): TaskRecord | undefined {
  const { attempt, earlier, settings } = task;
  // Only the task that started a job can start it again.
  if (!attempt || attempt.startedBy !== undefined || task.cancel?.reason === 'stop' || task.inherited) return undefined;
  const alike = earlier.slice(earlier.findLastIndex((past) => past.error?.name !== error.name) + 1);
  const waited = now - (alike[0]?.startedAt ?? now);
  if (alike.length >= LIMITS.attemptsKept || waited >= settings.timeoutSeconds * SECOND) {
    return undefined;
  }
  return {
    ...abandoned(task, now),
    attempt: { ...attempt, outcome: 'failed', error: capError(error), endedAt: now },
    retryAt: now + Math.min(MINUTE * 2 ** alike.length, LONGEST_PAUSE),
  };
}
