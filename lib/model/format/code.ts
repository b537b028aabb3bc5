import { createHash } from 'node:crypto';
import * as z from 'zod';
import { MINUTE } from '../time/time.js';
import { jsonObject } from './common.js';

// What the job function and the runner tell each other. The runner is the function that runs the user's code.

/** Lambda's longest timeout. It is the runner's, and bounds any function that the runner calls. */
export const LAMBDA_TIMEOUT = 15 * MINUTE;
/** How long a request may wait in Lambda's queue for the runner. After that Relatch gives its attempt up. */
export const DELIVERY_TIME = 2 * MINUTE;

/** The job function's variable that names the runner. */
export const RUNNER_VARIABLE = 'RELATCH_RUNNER';
/** The embedded engine's address and start, in the functions that it runs. */
export const [ENGINE_VARIABLE, ENGINE_START_VARIABLE] = ['RELATCH_ENGINE', 'RELATCH_ENGINE_STARTED_AT'] as const;
/** Set by the embedded engine when stand-ins take the place of the vendors. */
export const STAND_INS_VARIABLE = 'RELATCH_ENGINE_STAND_INS';
/** Set by the embedded engine: how a command that reaches it begins, such as `relatch --local`. */
export const PROGRAM_VARIABLE = 'RELATCH_ENGINE_PROGRAM';

const work = { op: z.literal('run'), key: z.string(), input: z.json().optional() };
const attemptOf = z.object({
  dag: z.string(),
  task: z.string(),
  runId: z.string().optional(),
  logicalDate: z.string(),
  attempt: z.number(),
});

export const entryRunSchema = z.object({ ...work, entry: z.string(), for: attemptOf });
export const functionRunSchema = z.object({ ...work, function: z.string() });
const checkSchema = z.object({ op: z.literal('check'), function: z.string().optional() });
export const runnerCall = z.union([entryRunSchema, functionRunSchema, checkSchema]);

export type EntryRun = z.output<typeof entryRunSchema>;
export type FunctionRun = z.output<typeof functionRunSchema>;

const error = z.object({ name: z.string(), message: z.string() });

const codeEndSchema = z.discriminatedUnion('state', [
  z.object({ state: z.literal('succeeded'), output: jsonObject }),
  z.object({ state: z.literal('cancelled'), error }),
  z.object({ state: z.literal('failed'), error, neverBegan: z.literal(true).optional() }),
]);
export type CodeEnd = z.output<typeof codeEndSchema>;

/** The one right to begin an attempt's code. Whoever stores it first has it: the runner, or Relatch to give the attempt up. */
export const codeClaimSchema = z.object({
  claimedAt: z.number(),
  /** The page with its log lines. */
  url: z.string().optional(),
  /** While this is set, the code may be running until then, whatever `end` says. */
  runsUntil: z.number().optional(),
  end: codeEndSchema.optional(),
  endedAt: z.number().optional(),
});
export type CodeClaim = z.output<typeof codeClaimSchema>;

/** Where an entry's bundle is among the runner's files. */
export function entryFile(entry: string): string {
  const hash = createHash('sha256').update(entry).digest('hex').slice(0, 16);
  return `entries/${hash}.js`;
}
