import {
  type CodeClaim,
  type CodeEnd,
  DELIVERY_TIME,
  ENGINE_START_VARIABLE,
  type EntryRun,
  type FunctionRun,
  RUNNER_VARIABLE,
} from '../../model/format/code.js';
import { askCodeToStop, getCodeClaim, winCodeClaim } from '../../store/code-claims.js';
import { type AttemptCall, defineConnector, type Job, type JobStatus, type Submitted } from '../connector.js';
import { lasting } from '../connector-error.js';
import { awsFailure } from '../kit/aws.js';
import { located } from '../kit/aws-resource.js';
import { checkEach } from '../kit/check.js';
import { claimsTable, invoke } from './clients.js';
import { errorIn } from './lambda-error.js';
import {
  type EntryOptions,
  entrySchema,
  FUNCTION,
  type FunctionOptions,
  functionSchema,
  LAMBDA_INVOKE,
  RUN_CODE,
} from './options.js';
import { DIED, DIED_WITH_ENGINE, statusOfClaim, UNANSWERED } from './status.js';

// Both connectors hand their request to the runner, which Lambda may deliver it to never, once or many times. The job's
// id is the attempt's key, and its state is that key's claim.

/** Longer than it takes to be sure that a runner which has died, and any function that it called, is over. */
const CANCEL_SECONDS = 20 * 60;

/** Runs a file of the user's own in the runner. */
export const runCodeConnector = defineConnector<EntryOptions, EntryRun>({
  name: RUN_CODE,
  options: entrySchema,
  cancelSeconds: CANCEL_SECONDS,
  async prepare({ entry, input = {} }, { key, for: attempt }) {
    if (!attempt) throw lasting('InvalidOptions', 'The code must be run for a task.');
    return { kind: 'ready', request: { op: 'run', key, entry, input, for: attempt } };
  },
  submit,
  async status(job, call) {
    const claim = await claimOf(job, call);
    // The embedded engine runs the code in its own process, so nothing that an earlier engine ran is still running.
    const diedWithEngine = claim && claim.claimedAt < Number(process.env[ENGINE_START_VARIABLE]);
    if (diedWithEngine) return statusOfClaim({ ...claim, runsUntil: undefined }, DIED_WITH_ENGINE, call.now());
    return claim ? statusOfClaim(claim, DIED, call.now()) : { state: 'active' };
  },
  async cancel({ id }, { now }) {
    if (!(await giveUp(id, CANCELLED, now()))) await askCodeToStop(claimsTable(), id, now());
  },
  check: ({ signal }) => check(undefined, signal),
});

/** Has the runner call a function of the user's own. Nothing can stop that call once it is made. */
export const lambdaInvokeConnector = defineConnector<FunctionOptions, FunctionRun>({
  name: LAMBDA_INVOKE,
  options: functionSchema,
  cancelSeconds: CANCEL_SECONDS,
  async prepare({ function: name, input = {} }, { key }) {
    located(FUNCTION, name);
    return { kind: 'ready', request: { op: 'run', key, function: name, input } };
  },
  submit,
  async status(job, call): Promise<JobStatus> {
    const claim = await claimOf(job, call);
    return claim ? statusOfClaim(claim, UNANSWERED, call.now()) : { state: 'active' };
  },
  cancel: async ({ id }, { now }) => void (await giveUp(id, CANCELLED, now())),
  check: ({ signal }, tasks) =>
    checkEach(
      tasks.map((task) => task.function),
      (name) => check(name, signal),
    ),
});

const CANCELLED: CodeEnd = {
  state: 'cancelled',
  error: { name: 'JobCancelled', message: 'It was cancelled before it began.' },
};

const UNDELIVERED: CodeEnd = {
  state: 'failed',
  neverBegan: true,
  error: {
    name: 'CodeNotStarted',
    message:
      "Lambda did not start the runner within two minutes. Look at the runner's log, and at the account's concurrency.",
  },
};

/**
 * Gives an attempt up by storing its claim before the runner can, so that a late delivery cannot begin the code.
 * Undefined if the runner was first.
 */
function giveUp(key: string, end: CodeEnd, now: number): Promise<CodeClaim | undefined> {
  return winCodeClaim(claimsTable(), key, { claimedAt: now, end, endedAt: now });
}

/** Undefined while the request may still be on its way. */
async function claimOf({ id, startedAt }: Job<unknown>, { since, now }: AttemptCall<unknown>) {
  const claim = await getCodeClaim(claimsTable(), id);
  if (claim || now() - (startedAt ?? since) < DELIVERY_TIME) return claim;
  return (await giveUp(id, UNDELIVERED, now())) ?? getCodeClaim(claimsTable(), id);
}

async function submit(
  request: EntryRun | FunctionRun,
  call: AttemptCall<unknown> & { resend: boolean },
): Promise<Submitted> {
  const job = { id: request.key };
  // A deployment may have removed the runner since the first send. Only the claim can then tell whether that send began
  // the code.
  if (call.resend && (!process.env[RUNNER_VARIABLE] || (await getCodeClaim(claimsTable(), job.id)))) {
    return { kind: 'started', job, existing: true };
  }
  await callRunner(request, 'Event', call.signal);
  return { kind: 'started', job };
}

function callRunner(request: object, InvocationType: 'Event' | 'RequestResponse', signal: AbortSignal) {
  const input = { FunctionName: process.env[RUNNER_VARIABLE], InvocationType, Payload: JSON.stringify(request) };
  return invoke(input, signal).catch((error: unknown) => {
    throw awsFailure('Lambda', error, 'Relatch may not call its own runner. Deploy the stack again.');
  });
}

/** The runner makes the check, because the rights to be checked are its own. */
async function check(name: string | undefined, signal: AbortSignal): Promise<void> {
  const { failed, text } = await callRunner({ op: 'check', function: name }, 'RequestResponse', signal);
  if (!failed) return;
  const error = errorIn(text);
  throw lasting(error.name, error.message);
}
