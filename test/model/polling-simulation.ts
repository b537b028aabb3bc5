import { learnDuration, pollDelay } from '../../lib/model/job/polling.js';
import type { Random } from '../support/random.js';

export interface PollingFigures {
  jobs: number;
  /** Status calls for each job, counting the one that follows the submit. */
  meanCalls: number;
  /** Seconds from a job's end to the check that sees it. */
  meanDelay: number;
  longestDelay: number;
}

export function logNormal(random: Random, median: number, sigma = 0.2): number {
  const normal = Math.sqrt(-2 * Math.log(1 - random())) * Math.cos(2 * Math.PI * random());
  return median * Math.exp(sigma * normal);
}

/** For each task, its jobs' durations in seconds. */
export function workload(tasks: number, jobs: number, duration: (job: number) => number): number[][] {
  return Array.from({ length: tasks }, () => Array.from({ length: jobs }, (_, job) => duration(job)));
}

/** 30 days of 100 daily tasks of about 20 minutes and 15 hourly tasks of about 5. */
export function referenceMonth(random: Random): number[][] {
  return [...workload(100, 30, () => logNormal(random, 1200)), ...workload(15, 720, () => logNormal(random, 300))];
}

/**
 * Polls each task's jobs in turn, from no history, with checks that take no time. A task's first `skip` jobs
 * are learnt from but not counted. `pollSeconds` replaces the policy with a fixed interval.
 */
export function simulatePolling(
  tasks: readonly (readonly number[])[],
  random: Random,
  { skip = 0, pollSeconds }: { skip?: number; pollSeconds?: number } = {},
): PollingFigures {
  const total = { jobs: 0, calls: 0, delay: 0, longestDelay: 0 };
  for (const jobs of tasks) {
    let durations: number[] = [];
    for (const [index, duration] of jobs.entries()) {
      let calls = 1;
      let lastActiveSeconds = 0;
      let elapsedSeconds = 0;
      while (elapsedSeconds < duration) {
        lastActiveSeconds = elapsedSeconds;
        elapsedSeconds += pollSeconds ?? pollDelay({ elapsedSeconds, durations, random: random() });
        calls++;
      }
      durations = learnDuration(durations, { lastActiveSeconds, noticedSeconds: elapsedSeconds });
      if (index < skip) continue;
      total.jobs++;
      total.calls += calls;
      total.delay += elapsedSeconds - duration;
      total.longestDelay = Math.max(total.longestDelay, elapsedSeconds - duration);
    }
  }
  const { jobs, calls, delay, longestDelay } = total;
  return { jobs, meanCalls: calls / jobs, meanDelay: delay / jobs, longestDelay };
}
