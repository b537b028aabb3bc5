import type { ErrorInfo } from '../../model/errors.js';
import { errorInfo } from '../../model/errors.js';
import { type CodeClaim, type CodeEnd, DELIVERY_TIME, RUNNER_VARIABLE } from '../../model/format/code.js';
import { askCodeToStop, getCodeClaim, winCodeClaim } from '../../store/code-claims.js';
import { shareSecrets } from '../../store/code-secrets.js';
import type { AttemptCall, Call, Job, JobStatus, Submitted } from '../connector.js';
import { awsFailure } from '../kit/aws.js';
import { claimsTable, invoke } from './clients.js';
import { readSecrets } from './secrets.js';
import { CANCELLED, notStarted, statusOfClaim } from './status.js';

// What the connectors share whose code runs on Lambda, which may deliver a request never, once or many times. The job's
// id is the attempt's key, and its state is that key's claim.

/** Longer than it takes to be sure that a runner which has died, and any function that it called, is over. */
export const CANCEL_SECONDS = 20 * 60;

const UNDELIVERED = notStarted(
  "Lambda did not start the runner within two minutes. Look at the runner's log, and at the account's concurrency.",
);

/**
 * Gives an attempt up by storing its claim before the code's side can, so that a late start cannot begin the code.
 * Undefined if that side was first.
 */
export function giveUp(key: string, end: CodeEnd, now: number): Promise<CodeClaim | undefined> {
  return winCodeClaim(claimsTable(), key, { claimedAt: now, end, endedAt: now });
}

/** `functionName` is the runner's, unless the task has a function of its own. */
export async function submitToLambda(
  request: { key: string; secrets?: Record<string, string> },
  call: AttemptCall<unknown> & { resend: boolean },
  functionName = process.env[RUNNER_VARIABLE],
): Promise<Submitted> {
  const { key, secrets } = request;
  const job = { id: key };
  // A deployment may have removed the function since the first send. Only the claim can then tell whether that send
  // began the code.
  const existing: Submitted = { kind: 'started', job, existing: true };
  if (call.resend && (!process.env[RUNNER_VARIABLE] || (await getCodeClaim(claimsTable(), key)))) return existing;
  const share = secrets && (await shareSecrets(claimsTable(), key, await readSecrets(secrets, call.readSecret)));
  const input = {
    FunctionName: functionName,
    InvocationType: 'Event' as const,
    Payload: JSON.stringify({ ...request, share }),
  };
  try {
    await invoke(input, call.signal);
    return { kind: 'started', job };
  } catch (error) {
    if (errorInfo(error).name === 'ResourceNotFoundException') return existing;
    throw runnerFailure(error);
  }
}

export function runnerFailure(error: unknown): Error {
  return awsFailure('Lambda', error, 'Relatch may not call its own runner. Deploy the stack again.');
}

/** `ifSilent` is the error of code that has been claimed, and whose end nobody has stored in time. */
export async function statusOnLambda(
  job: Job<unknown>,
  call: AttemptCall<unknown>,
  ifSilent: ErrorInfo,
): Promise<JobStatus> {
  const claim = await claimOf(job, call);
  return claim ? statusOfClaim(claim, ifSilent, call.now()) : { state: 'active' };
}

/** Undefined while the request may still be on its way. */
async function claimOf({ id, startedAt }: Job<unknown>, { since, now }: AttemptCall<unknown>) {
  const claim = await getCodeClaim(claimsTable(), id);
  if (claim || now() - (startedAt ?? since) < DELIVERY_TIME) return claim;
  return (await giveUp(id, UNDELIVERED, now())) ?? getCodeClaim(claimsTable(), id);
}

export async function cancelOnLambda({ id }: Job<unknown>, { now }: Call<unknown>): Promise<void> {
  if (!(await giveUp(id, CANCELLED, now()))) await askCodeToStop(claimsTable(), id, now());
}
