import type { ErrorInfo } from '../../model/errors.js';
import type { CodeClaim, CodeEnd } from '../../model/format/code.js';
import type { JobStatus } from '../connector.js';

export const DIED: ErrorInfo = {
  name: 'CodeDied',
  message: 'The function that ran the code died, most likely for lack of memory. The code may have done its work.',
};

export const CANCELLED: CodeEnd & { error: ErrorInfo } = {
  state: 'cancelled',
  error: { name: 'JobCancelled', message: 'It was cancelled before it began.' },
};

export function notStarted(message: string): CodeEnd & { error: ErrorInfo } {
  return { state: 'failed', neverBegan: true, error: { name: 'CodeNotStarted', message } };
}

export const UNANSWERED: ErrorInfo = {
  name: 'FunctionUnanswered',
  message: 'No reply came from the function. It has ended by now, and may have done its work. Its log says how.',
};

/** A claimed attempt is over only when the runner has said so, or when its code can no longer be running. */
export function statusOfClaim(claim: CodeClaim, ifSilent: ErrorInfo, now: number): JobStatus {
  const { url, log, runsUntil, end, endedAt = runsUntil } = claim;
  if (runsUntil !== undefined && now < runsUntil) return { state: 'active', url, log };
  return { ...(end ?? { state: 'failed', error: ifSilent }), url, log, endedAt };
}

export function notDeployed({ entry }: { entry: string }): CodeEnd {
  return notStarted(`${entry} is not deployed. A deployment that moves or removes it may be under way.`);
}
