import { HOUR, MINUTE, SECOND } from '../time/time.js';

/** How long each kind of wait may last, in milliseconds. */
export const TIME_LIMITS = {
  /** From storing an intent to making its send. */
  send: 10 * SECOND,
  /** The job function's timeout, after which an invocation can send nothing. */
  invocation: 60 * SECOND,
  /** For all of an invocation's vendor calls, which leaves it time to store what they said. */
  vendorCalls: 50 * SECOND,
  /** For a vendor that is down, unless a job is known to be running: then it has until the job's deadline. */
  outage: HOUR,
  /** For answers that may mean a wrong URL, such as a refused connection. */
  doubt: 20 * SECOND,
  /** For a cancel that got no reply to reach the vendor all the same. */
  cancelInTransit: MINUTE,
  /** For a job to show after its submit, at the slowest built-in vendor that needs a resource lock. */
  longestLag: 3 * MINUTE,
  /** For a cancel to be confirmed. */
  cancel: 15 * MINUTE,
} as const;

/**
 * Seconds until the next check of something that began at `since`: a fifth of the time waited, from 1 s to a minute.
 */
export function backOffSeconds(since: number, now: number): number {
  return Math.min(60, Math.max(1, Math.round((now - since) / SECOND / 5)));
}
