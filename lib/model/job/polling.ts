/** A little under five minutes, so that a job's end is noticed within five even when the check is slow. */
export const MAX_DELAY_SECONDS = 295;
const DURATIONS_KEPT = 20;
/** Up to this share is taken off each wait, so that jobs which started together drift apart. */
const JITTER = 0.2;
/** How much a duration counts beside the one after it, so that a lasting change is followed quickly. */
const FADE = 0.92;
/** How much "this job is unlike the others" counts beside the latest duration. It causes the back-off. */
const SURPRISE = 0.15;

export interface PollState {
  /** Since the job was submitted. */
  elapsedSeconds: number;
  /** The task's history from `learnDuration`, oldest first. */
  durations: readonly number[];
  /** From 0 up to, but not including, 1. */
  random: number;
}

/**
 * Whole seconds to wait after a status check that saw the job active.
 *
 * Each second of waiting adds the chance that the job is over by then to the lateness that we expect. The next check
 * comes when that sum is worth a call. So waits are long before the likely finish, short through it, and grow after it.
 */
export function pollDelay({ elapsedSeconds, durations, random }: PollState): number {
  const elapsed = Math.max(elapsedSeconds, 0);
  const stillRunning = survival(durations);
  const runningNow = stillRunning(elapsed);
  const worthACall = latenessWorthACall(Math.max(median(durations), elapsed / 2));
  let wait = 0;
  for (let lateness = 0; lateness < worthACall && wait < MAX_DELAY_SECONDS; wait++) {
    lateness += 1 - stillRunning(elapsed + wait + 0.5) / runningNow;
  }
  return Math.max(1, Math.round(wait * (1 - JITTER * random)));
}

/** The task's history after a successful job, which ended between the last check that saw it active and the next. */
export function learnDuration(
  durations: readonly number[],
  { lastActiveSeconds, noticedSeconds }: { lastActiveSeconds: number; noticedSeconds: number },
): number[] {
  const gap = noticedSeconds - lastActiveSeconds;
  // After an outage or a late reconnect, the two checks say little about when the job ended.
  if (!(gap >= 0 && gap <= Math.max(2 * MAX_DELAY_SECONDS, lastActiveSeconds / 2))) return [...durations];
  const seconds = Math.max(0.1, Math.round((lastActiveSeconds + gap / 2) * 10) / 10);
  return [...durations, seconds].slice(-DURATIONS_KEPT);
}

/** Seconds of lateness that cost as much as a status call. People notice them more on a short job. */
function latenessWorthACall(typicalSeconds: number): number {
  return Math.min(Math.max(typicalSeconds / 60, 0.3), 2.75);
}

/**
 * In proportion to the chance that a job runs longer than a given time. Each past duration is smoothed into a
 * log-logistic curve of its own, so a task with two usual durations is polled closely around both.
 */
function survival(durations: readonly number[]): (seconds: number) => number {
  const typical = median(durations) || 1;
  const steepness = 1 / smoothing(durations, typical);
  const curves = durations.map((duration, index) => ({
    weight: FADE ** (durations.length - 1 - index),
    midpoint: (duration / typical) ** steepness,
  }));
  return (seconds) => {
    const position = (seconds / typical) ** steepness;
    let sum = SURPRISE / Math.sqrt(1 + seconds / (durations.length > 0 ? typical : 10));
    for (const { weight, midpoint } of curves) sum += weight / (1 + position / midpoint);
    return sum;
  };
}

/** The curves' width on a log scale: narrow for a task that is steady, wide while there are few durations to go by. */
function smoothing(durations: readonly number[], typical: number): number {
  const spread = median(durations.map((duration) => Math.abs(Math.log(duration / typical))));
  return Math.min(Math.max(0.3 * spread + 0.2 / (durations.length + 1), 0.03), 0.15);
}

function median(values: readonly number[]): number {
  return values.toSorted((a, b) => a - b)[(values.length - 1) >> 1] ?? 0;
}
