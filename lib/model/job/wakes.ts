import type { JobState } from '../format/payloads.js';
import { SECOND } from '../time/time.js';
import { MAX_DELAY_SECONDS } from './polling.js';

// How a task paces its status calls when a webhook or an event may tell it of its job's end.

type Pacing = Pick<JobState, 'activeAt' | 'parkedUntil' | 'falseWakes'>;

const LONGEST_PAUSE_SECONDS = 30;

/** A park cannot time out early, so a step that comes before its time was woken. */
export function wasWoken({ parkedUntil }: Pacing, now: number): boolean {
  return parkedUntil !== undefined && now < parkedUntil;
}

/** How long a woken task must still wait before it asks. Each false wake adds a second, so a flood buys ever fewer calls. */
export function pauseSeconds(state: Pacing, now: number): number {
  if (!wasWoken(state, now) || state.activeAt === undefined) return 0;
  const gap = Math.min(state.falseWakes?.count ?? 0, LONGEST_PAUSE_SECONDS);
  return Math.max(0, Math.ceil(gap - (now - state.activeAt) / SECOND));
}

/** After a status call that found the job active. */
export function countFalseWake(state: Pacing, now: number): Pacing['falseWakes'] {
  return wasWoken(state, now) ? { count: (state.falseWakes?.count ?? 0) + 1, at: now } : state.falseWakes;
}

/**
 * How long to park for a job. A task that expects a wake polls only in case that is lost. A vendor's status can lag its
 * webhook, which will not come again, so after a false wake the task asks soon, and then at doubling intervals.
 */
export function jobParkSeconds(pollSeconds: number, expectsWake: boolean, { falseWakes }: Pacing, now: number): number {
  const usual = expectsWake ? MAX_DELAY_SECONDS : pollSeconds;
  return falseWakes ? Math.min(usual, Math.max(2, (now - falseWakes.at) / SECOND)) : usual;
}

/** Whether a wake told of the end that this step has found: it came just now, or not long before the vendor showed it. */
export function wasEndAnnounced(state: Pacing, now: number): boolean {
  return wasWoken(state, now) || (state.falseWakes !== undefined && now - state.falseWakes.at <= 60 * SECOND);
}
