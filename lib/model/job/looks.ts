import * as z from 'zod';
import { EVERY_SECONDS, sensorShape } from '../dag/sensors.js';
import type { TaskRecord } from '../format/records.js';
import type { JsonObject } from '../json.js';
import { SECOND } from '../time/time.js';
import { abandoned, isStale, type LiveAttempt } from './attempts.js';
import type { Move } from './move.js';
import { notYet } from './not-yet.js';

// A sensor's looks. One that is a query is a job under the job rule, so two never run at once.

/** What the look at the very end of a wait is given to answer in. */
const LAST_LOOK_SECONDS = 60;

/** How a sensor waits, as its options say now, and since when. */
export function watchOf({ watch }: TaskRecord, options: JsonObject, now: number): NonNullable<TaskRecord['watch']> {
  const { everySeconds = EVERY_SECONDS, ifTimedOut } = z.object(sensorShape).parse(options);
  return { since: watch?.since ?? now, everySeconds, ifTimedOut };
}

/** A look may take what is left of the task's wait. */
export function lookSeconds({ watch, settings: { timeoutSeconds } }: TaskRecord, now: number): number {
  if (!watch) return timeoutSeconds;
  const left = Math.ceil(timeoutSeconds - (now - watch.since) / SECOND);
  return Math.min(timeoutSeconds, Math.max(left, LAST_LOOK_SECONDS));
}

/** A look that found nothing is no attempt: days of them would push out every attempt that is worth seeing. */
export function afterEmptyLook(before: TaskRecord, look: LiveAttempt, message: string, now: number): Move {
  const task = { ...abandoned(before, now), attempt: undefined };
  if (!task.watch || task.cancel || isStale(task, look)) return { task };
  return notYet(task, { reason: 'data', message }, task.watch, now);
}
