import type { TaskRecord, Waiting } from '../format/records.js';
import { SECOND } from '../time/time.js';
import { backOff } from './bounds.js';
import { PARK_SECONDS } from './lines.js';
import type { Move } from './move.js';

/**
 * For a `waitFor…` task that has looked, and has not found what it waits for. It parks if `waiting` has a line, and else
 * looks again after `everySeconds`. Its timeout ends it for good: a retry would only be a longer timeout.
 */
export function notYet(
  before: TaskRecord,
  waiting: Waiting,
  { ifTimedOut = 'fail', everySeconds }: { ifTimedOut?: 'fail' | 'skip'; everySeconds?: number },
  now: number,
): Move {
  const task = { ...before, watch: before.watch ?? { since: now }, trouble: undefined };
  const { timeoutSeconds } = task.settings;
  const until = task.watch.since + timeoutSeconds * SECOND;
  const left = (until - now) / SECOND;
  if (left <= 0) {
    const message = `It was still waiting after timeoutSeconds (${timeoutSeconds}). Waiting for: ${waiting.message}`;
    if (ifTimedOut === 'skip') return { task: { ...task, state: 'skipped', skippedBecause: message } };
    return { task: { ...task, state: 'failed', error: { name: 'TaskTimedOut', message } } };
  }
  return {
    task,
    waiting: { ...waiting, until },
    wait: Math.min(left, everySeconds ?? backOff(task.watch.since, now)),
    parkSeconds: waiting.line && Math.min(left, PARK_SECONDS),
  };
}
