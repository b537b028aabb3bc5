import * as z from 'zod';
import { EVERY_SECONDS, sensorShape } from '../dag/sensors.js';
import type { TaskRecord } from '../format/task-record.js';
import type { Waiting } from '../format/waiting.js';
import type { JsonObject } from '../json.js';
import { SECOND } from '../time/time.js';
import { abandoned, isFromBeforeRerun, type LiveAttempt } from './attempts.js';
import { backOffSeconds } from './time-limits.js';
import type { Transition } from './transition.js';
import { PARK_SECONDS } from './wait-queues.js';

// A sensor checks for something again and again. A check that is a query is a job under the job rule, so two never run
// at once.

/** How long the check at the very end of a wait is given to answer. */
const LAST_CHECK_SECONDS = 60;

/** How a sensor waits, as its options say now, and since when. */
export function sensorStateOf(
  { sensor }: TaskRecord,
  options: JsonObject,
  now: number,
): NonNullable<TaskRecord['sensor']> {
  const { everySeconds = EVERY_SECONDS, ifTimedOut } = z.object(sensorShape).parse(options);
  return { since: sensor?.since ?? now, everySeconds, ifTimedOut };
}

/** A job's timeout. A sensor's query may take only what is left of the task's wait. */
export function attemptTimeoutSeconds({ sensor, settings: { timeoutSeconds } }: TaskRecord, now: number): number {
  if (!sensor) return timeoutSeconds;
  const left = Math.ceil(timeoutSeconds - (now - sensor.since) / SECOND);
  return Math.min(timeoutSeconds, Math.max(left, LAST_CHECK_SECONDS));
}

/**
 * A check that found nothing is not kept as an attempt: days of them would push out every attempt that is worth seeing.
 */
export function afterEmptyCheck(before: TaskRecord, query: LiveAttempt, message: string, now: number): Transition {
  const task = { ...abandoned(before, now), attempt: undefined };
  if (!task.sensor || task.cancel || isFromBeforeRerun(task, query)) return { task };
  return notYet(task, { reason: 'data', message }, task.sensor, now);
}

/**
 * For a `waitFor…` task that has not found what it waits for. It parks if `waiting` has a queue, and else checks again
 * after `everySeconds`. Its timeout ends it for good: a retry would only be a longer timeout.
 */
export function notYet(
  before: TaskRecord,
  waiting: Waiting,
  { ifTimedOut = 'fail', everySeconds }: { ifTimedOut?: 'fail' | 'skip'; everySeconds?: number },
  now: number,
): Transition {
  const task = { ...before, sensor: before.sensor ?? { since: now }, outage: undefined };
  const { timeoutSeconds } = task.settings;
  const until = task.sensor.since + timeoutSeconds * SECOND;
  const left = (until - now) / SECOND;
  if (left <= 0) {
    const message = `It was still waiting after timeoutSeconds (${timeoutSeconds}). Waiting for: ${waiting.message}`;
    if (ifTimedOut === 'skip') return { task: { ...task, state: 'skipped', skippedBecause: message } };
    return { task: { ...task, state: 'failed', error: { name: 'TaskTimedOut', message } } };
  }
  return {
    task,
    waiting: { ...waiting, until },
    wait: Math.min(left, everySeconds ?? backOffSeconds(task.sensor.since, now)),
    parkSeconds: waiting.queue && Math.min(left, PARK_SECONDS),
  };
}
