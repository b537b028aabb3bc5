import { type FunctionRun, RUNNER_VARIABLE } from '../../model/format/code.js';
import type { EntryRun } from '../../model/format/launch.js';
import { withInputStored } from '../../store/code-inputs.js';
import { defineConnector } from '../connector.js';
import { lasting } from '../connector-error.js';
import { located } from '../kit/aws-resource.js';
import { checkEach } from '../kit/check.js';
import { claimsTable, invoke } from './clients.js';
import { errorIn } from './lambda-error.js';
import { CANCEL_SECONDS, cancelOnLambda, giveUp, runnerFailure, statusOnLambda, submitToLambda } from './on-lambda.js';
import {
  CODE_FILLED_BYTES,
  type EntryOptions,
  entrySchema,
  FUNCTION,
  type FunctionOptions,
  functionSchema,
  LAMBDA_INVOKE,
  RUN_CODE,
} from './options.js';
import { checkSecrets, readSecrets } from './secrets.js';
import { CANCELLED, DIED, UNANSWERED } from './status.js';

/** Runs a file of the user's own in the runner. */
export const runCodeConnector = defineConnector<EntryOptions, EntryRun>({
  name: RUN_CODE,
  options: entrySchema,
  filledBytes: CODE_FILLED_BYTES,
  cancelSeconds: CANCEL_SECONDS,
  async prepare({ entry, input = {}, secrets }, { key, for: attempt, readSecret }) {
    if (!attempt) throw lasting('InvalidOptions', 'The code must be run for a task.');
    await readSecrets(secrets, readSecret);
    const request: EntryRun = { op: 'run', key, entry, input, secrets, for: attempt };
    return { kind: 'ready', request: await withInputStored(claimsTable(), request) };
  },
  submit: (request, call) => submitToLambda(request, call),
  status: (job, call) => statusOnLambda(job, call, DIED),
  cancel: cancelOnLambda,
  async check(call, tasks) {
    await checkSecrets(call, tasks);
    await check(undefined, call.signal);
  },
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
  submit: (request, call) => submitToLambda(request, call),
  status: (job, call) => statusOnLambda(job, call, UNANSWERED),
  cancel: async ({ id }, { now }) => void (await giveUp(id, CANCELLED, now())),
  check: ({ signal }, tasks) =>
    checkEach(
      tasks.map((task) => task.function),
      (name) => check(name, signal),
    ),
});

/** The runner makes the check, because the rights to be checked are its own. */
async function check(name: string | undefined, signal: AbortSignal): Promise<void> {
  const input = {
    FunctionName: process.env[RUNNER_VARIABLE],
    Payload: JSON.stringify({ op: 'check', function: name }),
  };
  const { failed, text } = await invoke(input, signal).catch((error: unknown) => Promise.reject(runnerFailure(error)));
  if (!failed) return;
  const error = errorIn(text);
  throw lasting(error.name, error.message);
}
