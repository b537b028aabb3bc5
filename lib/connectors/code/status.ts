import type { ErrorInfo } from '../../model/errors.js';
import type { CodeClaim } from '../../model/format/code.js';
import type { JobStatus } from '../connector.js';

export const DIED: ErrorInfo = {
  name: 'CodeDied',
  message:
    'The code neither returned nor threw. Its process exited, ran out of memory, met an unhandled rejection, or was ' +
    "kept busy until Lambda's timeout. Its log says which.",
};

export const DIED_WITH_ENGINE: ErrorInfo = {
  name: 'CodeDied',
  message: 'The local engine ended while the code was running.',
};

export const UNANSWERED: ErrorInfo = {
  name: 'FunctionUnanswered',
  message: 'No reply came from the function. It has ended by now, and may have done its work. Its log says how.',
};

/** A claimed attempt is over only when the runner has said so, or when its code can no longer be running. */
export function statusOfClaim(claim: CodeClaim, ifSilent: ErrorInfo, now: number): JobStatus {
  const { url, runsUntil, end, endedAt = runsUntil } = claim;
  if (runsUntil !== undefined && now < runsUntil) return { state: 'active', url };
  return { ...(end ?? { state: 'failed', error: ifSilent }), url, endedAt };
}
