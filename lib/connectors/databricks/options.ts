import * as z from 'zod';
import { isExact, type JsonObject } from '../../model/json.js';
import { strictKeys } from '../../model/parsing.js';
import { hasTemplate } from '../../model/template/syntax.js';

interface DatabricksOptions {
  /**
   * Retry a failed run by repairing it: only the tasks that did not succeed run again, with the same parameters.
   * @default false
   */
  repair?: boolean;
}

export interface DatabricksRunNowOptions extends DatabricksOptions {
  /** The job's id, or the address of its page. */
  job: string | number;
  /**
   * Values for the job's parameters. Numbers and booleans are sent as text.
   * @default the job's own
   */
  jobParameters?: Record<string, string | number | boolean>;
  /**
   * More of the body of `run-now`, such as `notebook_params`, `only` or `queue`.
   * @default none
   */
  request?: JsonObject;
}

export interface DatabricksSubmitRunOptions extends DatabricksOptions {
  /** The body of `runs/submit`, with at least `tasks`. */
  request: JsonObject;
}

export const JOB_HELP = "give the job's numeric id, which follows /jobs/ in the address of its page, not its name";

export function isJobId(text: string): boolean {
  return /^[1-9]\d{0,18}$/.test(text) && BigInt(text) < 2n ** 63n;
}

/** The id in the address of a job's page. Any other text stays as it is. */
export function idIn(job: string): string {
  return /[/#]jobs?\/(\d+)(?:[/?#]|$)/.exec(job)?.[1] ?? job;
}

const NOT_ROUNDED = 'JavaScript rounds a whole number this large; write it in quotes';

// An address is kept whole, because it also says which workspace is meant.
const job = z
  .union([z.string(), z.number()], JOB_HELP)
  .refine(isExact, { error: NOT_ROUNDED, abort: true })
  .transform((given) => String(given).trim())
  .refine((text) => hasTemplate(text) || isJobId(idIn(text)), JOB_HELP);

const parameter = z
  .union([z.string(), z.number(), z.boolean()], 'give text, a number or a boolean; JSON.stringify anything else')
  .refine(isExact, NOT_ROUNDED)
  .transform(String);

const body = z
  .record(z.string(), z.json(), "give Databricks' request body as an object")
  .refine(isExact, NOT_ROUNDED)
  .refine((given) => !('idempotency_token' in given), 'leave out idempotency_token; Relatch sets one for each attempt');

const repair = z.boolean().optional();

export const runNowSchema: z.ZodType<DatabricksRunNowOptions, DatabricksRunNowOptions> = strictKeys({
  job,
  jobParameters: z.record(z.string(), parameter).optional(),
  request: body.refine((given) => !('job_id' in given), 'leave out job_id; the job option sets it').optional(),
  repair,
}).refine(
  ({ jobParameters, request }) => !(jobParameters && request?.job_parameters),
  'give either jobParameters or request.job_parameters',
);

export const submitRunSchema: z.ZodType<DatabricksSubmitRunOptions, DatabricksSubmitRunOptions> = strictKeys({
  request: body.refine(
    ({ tasks }) => Array.isArray(tasks) && tasks.length > 0,
    'give tasks, a list in which each entry has a task_key',
  ),
  repair,
});
