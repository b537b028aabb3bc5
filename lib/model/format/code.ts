import { createHash } from 'node:crypto';
import * as z from 'zod';
import { MINUTE } from '../time/time.js';
import { jsonObject } from './common.js';
import { entryRunSchema } from './launch.js';
import { logPlaceSchema } from './logs.js';

// What the job function tells the runner, and what it hears from the runner and the launchers. The runner is the
// function that runs `runCode` and `lambdaInvoke` tasks.

/** Lambda's longest timeout. It is the runner's, and bounds any function that the runner calls. */
export const LAMBDA_TIMEOUT = 15 * MINUTE;
/** How long a request may wait in Lambda's queue for the runner. After that Relatch gives its attempt up. */
export const DELIVERY_TIME = 2 * MINUTE;

/** The job function's variable that names the runner. */
export const RUNNER_VARIABLE = 'RELATCH_RUNNER';
/** The embedded engine's address, in the functions that it runs. */
export const ENGINE_VARIABLE = 'RELATCH_ENGINE';
/** Set by the embedded engine when stand-ins take the place of the vendors. */
export const STAND_INS_VARIABLE = 'RELATCH_ENGINE_STAND_INS';
/** Set by the embedded engine: how a command that reaches it begins, such as `relatch --local`. */
export const PROGRAM_VARIABLE = 'RELATCH_ENGINE_PROGRAM';

export const functionRunSchema = z.object({
  op: z.literal('run'),
  key: z.string(),
  input: z.json().optional(),
  function: z.string(),
});
const checkSchema = z.object({ op: z.literal('check'), function: z.string().optional() });
export const runnerCall = z.union([entryRunSchema, functionRunSchema, checkSchema]);

export type FunctionRun = z.output<typeof functionRunSchema>;

const error = z.object({ name: z.string(), message: z.string() });

export const codeEndSchema = z.discriminatedUnion('state', [
  z.object({ state: z.literal('succeeded'), output: jsonObject }),
  z.object({ state: z.literal('cancelled'), error }),
  z.object({
    state: z.literal('failed'),
    error,
    output: jsonObject.optional(),
    neverBegan: z.literal(true).optional(),
    unrepeatable: z.string().optional(),
    /** The code has asked for its task to be skipped. */
    verdict: z.literal('skip').optional(),
  }),
]);
export type CodeEnd = z.output<typeof codeEndSchema>;

/** The one right to begin an attempt's code. Whoever stores it first has it: what runs the code, or Relatch to give the attempt up. */
export const codeClaimSchema = z.object({
  claimedAt: z.number(),
  /** The page with its log lines. */
  url: z.string().optional(),
  /** While this is set, the code may be running until then, whatever `end` says. */
  runsUntil: z.number().optional(),
  log: logPlaceSchema.optional(),
  end: codeEndSchema.optional(),
  /** In place of an `end` that is too large for a record. */
  endParts: z.number().optional(),
  endedAt: z.number().optional(),
});
export type CodeClaim = z.output<typeof codeClaimSchema>;

/** Where an entry's bundle is among the runner's files. */
export function entryFile(entry: string): string {
  const hash = createHash('sha256').update(entry).digest('hex').slice(0, 16);
  return `entries/${hash}.js`;
}

/** The bundle of lambdas/launcher.ts, among the runner's files. */
export const LAUNCHER_FILE = 'launcher.js';
