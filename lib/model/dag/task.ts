import * as z from 'zod';
import type { Json, JsonObject } from '../json.js';
import { describeIssues } from '../parsing.js';
import type { TemplateRules } from '../template/dialect.js';
import type { Home, TaskGrants, TaskValues } from './grants.js';
import { limitPassedBy } from './size.js';

export const TRIGGER_RULES = [
  'all_success',
  'all_done',
  'none_failed',
  'none_failed_min_one_success',
  'one_success',
  'one_failed',
  'all_failed',
] as const;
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
   * How many more jobs to start after a failed one. Crashes and outages spend none. A Snowflake batch that may have
   * committed a change of rows is retried only if it is `repeatable`.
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
   * What to do when the vendor has forgotten the job: `fail` as `OutcomeUnknown` and send nothing until a person marks
   * the task, or `resubmit`, which treats the job as failed although it may have succeeded.
   * @default 'fail'
   */
  ifLost?: 'resubmit' | 'fail';
  /**
   * One of the construct's `pools`, in which the task's job takes a slot.
   * @default none
   */
  pool?: string;
}

export interface TaskOptions<After extends string = never> extends TaskDefaults {
  /**
   * The tasks that must be over first.
   * @default none
   */
  after?: readonly After[];
  /**
   * The id or ids that this task had in earlier deployments. Runs carry its record over to the new id.
   * @default none
   */
  renamedFrom?: string | readonly string[];
  /**
   * Values for `params.NAME` in this task alone. They lie over the run's, and the dag need not declare them.
   * @default none
   */
  params?: JsonObject;
  /**
   * A template that comes to true or false, such as `{{ tasks.find.output.count | gt(0) }}`. False skips the task.
   * @default true
   */
  when?: string | boolean;
  /**
   * Runs the task once for each item of a list, or of one template that gives a list. Its templates read `item` and `index`.
   * @default it runs once
   */
  forEach?: string | readonly Json[];
  /**
   * How many items of the `forEach` may be going at once.
   * @default 16
   */
  maxActiveItems?: number;
}

/** What a connector's task factory takes: the connector's options, and those of every task. */
export type WithTaskOptions<Options, After extends string> = Options & TaskOptions<After>;

/**
 * What a task does once it is ready. Only one that runs a job takes a pool slot.
 * A `watch` ends as the job of another task does. A `sensor` checks until it finds what it waits for.
 */
export type TaskKind =
  | { is: 'job' }
  | { is: 'watch'; jobOf: string }
  | { is: 'sensor'; looksAt: 'query' | 's3' }
  | { is: 'nothing' }
  | OtherDag;

/** A task that waits for a run of another dag, or for one `task` of it. With `triggers` it first starts that run. */
export interface OtherDag {
  is: 'other_dag';
  dag: string;
  task?: string;
  triggers: boolean;
}

/** A task as its factory returns it. `dag()` checks it, so that a refusal can name the dag and the task. */
export interface Task<After extends string = string> {
  /** The name of its connector or, for a task that runs no job, of its factory. */
  readonly connector: string;
  /** @default it runs a job */
  readonly kind?: TaskKind;
  /** The name of the secret used when the task names none; absent for a connector that needs no secret. */
  readonly vendor?: string;
  /**
   * Its key in a dag's `defaults`.
   * @default its `vendor`
   */
  readonly defaultsKey?: string;
  /** The names of the secrets that its code is given. */
  readonly secrets?: readonly string[];
  readonly after: readonly After[];
  readonly renamedFrom?: TaskOptions['renamedFrom'];
  readonly settings: TaskDefaults;
  readonly options: JsonObject;
  readonly params?: JsonObject;
  readonly when?: TaskOptions['when'];
  readonly forEach?: TaskOptions['forEach'];
  readonly maxActiveItems?: number;
  readonly sqlFields: readonly string[];
  readonly templateRules?: TemplateRules;
  /** For options that were read from a file, its path. */
  readonly files?: Record<string, string>;
  /** How the options in the dag's `defaults` for this vendor go under the task's own. */
  readonly vendorDefaults?: {
    takenKeys(defaults: Record<string, unknown>): string[];
    apply(defaults: Record<string, unknown>): Partial<Task>;
  };
  readonly grants?: TaskGrants;
  readonly values?: TaskValues;
  readonly home?: () => Home;
  /** The connector's own defaults, under those of the dag. */
  readonly fallbacks?: TaskDefaults;
  readonly problem?: string;
  /** The limit that its options are past. Nothing has read them then. */
  readonly limitPassed?: string;
}

const YEAR_SECONDS = 365 * 86_400;

export const settingsShape = {
  credentials: z
    .string()
    .regex(/^[A-Za-z][\w-]{0,47}$/, 'give the name of a secret (letters, digits, "_" and "-"), not its value or ARN')
    .optional(),
  triggerRule: z
    .enum(
      TRIGGER_RULES,
      `give one of ${TRIGGER_RULES.join(', ')}; for any other rule, use all_done and a \`when\` on tasks.ID.state`,
    )
    .default('all_success'),
  dependsOnPast: z.boolean().default(false),
  retries: z.int().min(0).max(100).default(0),
  retryDelaySeconds: z.int().min(0).max(86_400).default(60),
  timeoutSeconds: z.int().min(1).max(YEAR_SECONDS).default(86_400),
  pollSeconds: z.int().min(1).max(86_400).optional(),
  durable: z.boolean().default(true),
  wait: z.boolean().default(true),
  cancelOnStop: z.boolean().default(true),
  ifLost: z.enum(['resubmit', 'fail']).default('fail'),
  pool: z
    .string()
    .regex(/^[A-Za-z0-9][\w-]{0,47}$/, 'give the name of a pool: up to 48 letters, digits, "_" and "-"')
    .optional(),
};

export const settingsSchema = z.object(settingsShape);
export type TaskSettings = z.output<typeof settingsSchema>;

/** The options of every task that describe it in its dag. Unlike settings, they have no place in `defaults`. */
const PER_TASK = ['after', 'renamedFrom', 'params', 'when', 'forEach', 'maxActiveItems'] as const;
const COMMON = [...PER_TASK, ...Object.keys(settingsShape)];

/** What is wrong with a connector's options. A key that it does not know may be a misspelt one of every task's. */
export function problemWith(error: z.core.$ZodError): string {
  const misspelt = error.issues.some(({ code, path }) => code === 'unrecognized_keys' && path.length === 0);
  return describeIssues(error) + (misspelt ? `. Every task also takes ${COMMON.join(', ')}` : '');
}

/** What is wrong with a connector whose schema names an option of every task, which it would never be given. */
export function clashIn(schema: z.core.$ZodType): string | undefined {
  if (schema instanceof z.ZodPipe) return clashIn(schema.in);
  if (schema instanceof z.ZodUnion) return schema.options.map(clashIn).find(Boolean);
  const key = schema instanceof z.ZodObject ? COMMON.find((name) => name in schema.shape) : undefined;
  return key && `its connector has an option "${key}", which every task has too. Rename it in the connector's options`;
}

/** Separates what every task accepts from what its connector does. */
export function splitOptions<After extends string>(
  given: Pick<TaskOptions<After>, 'after'>,
): {
  common: Pick<Task<After>, (typeof PER_TASK)[number] | 'settings' | 'limitPassed'>;
  rest: Record<string, unknown>;
} {
  const limitPassed = limitPassedBy(given);
  if (limitPassed) return { common: { after: [], settings: {}, limitPassed }, rest: {} };
  const entries = Object.entries(given ?? {}).filter(([, value]) => value !== undefined);
  const only = (wanted: (key: string) => boolean) => Object.fromEntries(entries.filter(([key]) => wanted(key)));
  const isCommon = (key: string) => COMMON.includes(key);
  const isSetting = (key: string) => Object.hasOwn(settingsShape, key);
  return {
    common: {
      after: [],
      ...only((key) => isCommon(key) && !isSetting(key)),
      settings: only((key) => isCommon(key) && isSetting(key)),
    },
    rest: only((key) => !isCommon(key)),
  };
}
