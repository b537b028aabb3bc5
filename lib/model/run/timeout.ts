import type { Dag } from '../dag/manifest.js';
import type { ErrorInfo } from '../errors.js';
import type { RunRecord } from '../format/run-record.js';
import { SECOND } from '../time/time.js';

// A dag's `timeoutSeconds`. Every advance checks it, and the run's execution wakes in time to make one.

/** How long an execution waits before it looks at its run again, which is what a lost wake costs at the most. */
const LONGEST_WAIT_SECONDS = 2 * 3600;

/** The waits of a run's execution are all as long, so they are made to add up to the timeout. */
export function runWaitSeconds(dag: Dag | undefined): number {
  const { timeoutSeconds = LONGEST_WAIT_SECONDS } = dag ?? {};
  return Math.ceil(timeoutSeconds / Math.ceil(timeoutSeconds / LONGEST_WAIT_SECONDS));
}

export function timeoutOf({ timeoutSeconds }: Dag, { runningSince }: RunRecord, now: number): ErrorInfo | undefined {
  if (timeoutSeconds === undefined || runningSince === undefined) return undefined;
  if (now < runningSince + timeoutSeconds * SECOND) return undefined;
  return { name: 'RunTimedOut', message: `The run was not over after its dag's timeoutSeconds (${timeoutSeconds}).` };
}
