import * as z from 'zod';
import type { JsonObject } from '../json.js';
import { describeIssues } from '../parsing.js';

const TRIGGER_RULES = ['all_success', 'all_done', 'one_failed'] as const;
export type TriggerRule = (typeof TRIGGER_RULES)[number];

/** What every task accepts, and what a dag's `defaults` may set. */
export interface TaskDefaults {
  /**
   * The name of the secret to use.
   * @default the vendor's name, such as `airbyte`
   */
  credentials?: string;
  /**
   * Which outcomes of the upstream tasks let this one run.
   * @default 'all_success'
   */
  triggerRule?: TriggerRule;
  /**
   * Run only if this task succeeded in the previous run.
   * @default false
   */
  dependsOnPast?: boolean;
  /**
   * How many more jobs to start after a failed one. Crashes and outages spend none. A Snowflake batch is not atomic:
   * a retry repeats the statements that had committed, unless they stand between `BEGIN` and `COMMIT`.
   * @default 0
   */
  retries?: number;
  /**
   * The pause before a retry.
   * @default 60
   */
  retryDelaySeconds?: number;
  /**
   * How long each attempt may take, from its submit. After that its job is cancelled.
   * @default 86400
   */
  timeoutSeconds?: number;
  /**
   * A fixed time between status checks.
   * @default adaptive: learnt from the task's recent durations
   */
  pollSeconds?: number;
  /**
   * With `false`, every start of the run submits a new job, whatever is stored.
   * @default true
   */
  durable?: boolean;
  /**
   * With `false`, the task ends once its job's id is stored. `waitForJob` can pick the job up later.
   * @default true
   */
  wait?: boolean;
  /**
   * With `false`, stopping the run leaves the job running, and a later start rejoins it.
   * @default true
   */
  cancelOnStop?: boolean;
  /**
   * What to do when the vendor has forgotten the job: treat it as failed, or end as `OutcomeUnknown`.
   * @default 'resubmit'
   */
  ifLost?: 'resubmit' | 'fail';
}

export interface TaskOptions<After extends string = never> extends TaskDefaults {
  /**
   * The tasks that must be over first.
   * @default none
   */
  after?: readonly After[];
}

/** A task as its factory returns it. `dag()` checks it, so that a refusal can name the dag and the task. */
export interface Task<After extends string = string> {
  readonly connector: string;
  /** The name of the secret used when the task names none; absent for a connector that needs no secret. */
  readonly vendor?: string;
  readonly after: readonly After[];
  readonly settings: TaskDefaults;
  readonly options: JsonObject;
  readonly sqlFields: readonly string[];
  readonly problem?: string;
}

const YEAR_SECONDS = 365 * 86_400;

export const settingsShape = {
  credentials: z
    .string()
    .regex(/^[A-Za-z][\w-]{0,47}$/, 'give the name of a secret (letters, digits, "_" and "-"), not its value or ARN')
    .optional(),
  triggerRule: z.enum(TRIGGER_RULES).default('all_success'),
  dependsOnPast: z.boolean().default(false),
  retries: z.int().min(0).max(100).default(0),
  retryDelaySeconds: z.int().min(0).max(86_400).default(60),
  timeoutSeconds: z.int().min(1).max(YEAR_SECONDS).default(86_400),
  pollSeconds: z.int().min(1).max(86_400).optional(),
  durable: z.boolean().default(true),
  wait: z.boolean().default(true),
  cancelOnStop: z.boolean().default(true),
  ifLost: z.enum(['resubmit', 'fail']).default('resubmit'),
};

export const settingsSchema = z.object(settingsShape);
export type TaskSettings = z.output<typeof settingsSchema>;

/** What is wrong with a connector's options. A key that it does not know may be a misspelt one of every task's. */
export function problemWith(error: z.core.$ZodError): string {
  const misspelt = error.issues.some(({ code, path }) => code === 'unrecognized_keys' && path.length === 0);
  const common = misspelt ? `. Every task also takes after, ${Object.keys(settingsShape).join(', ')}` : '';
  return describeIssues(error) + common;
}

/** Separates what every task accepts from what its connector does. */
export function splitOptions<After extends string>(
  given: TaskOptions<After>,
): { after: readonly After[]; settings: TaskDefaults; rest: Record<string, unknown> } {
  const { after = [], ...others } = given ?? {};
  const entries = Object.entries(others).filter(([, value]) => value !== undefined);
  return {
    after,
    settings: Object.fromEntries(entries.filter(([key]) => Object.hasOwn(settingsShape, key))),
    rest: Object.fromEntries(entries.filter(([key]) => !Object.hasOwn(settingsShape, key))),
  };
}
