import type * as z from 'zod';
import type { Grant, GrantScope } from '../model/dag/grants.js';
import { keysTakenBy } from '../model/dag/taken-keys.js';
import { clashIn, problemWith, splitOptions, type Task, type WithTaskOptions } from '../model/dag/task.js';
import type { Busy, JobRef, JobStatus, Submitted } from '../model/job/answers.js';
import type { Json, JsonObject } from '../model/json.js';
import type { TemplateValues } from '../model/template/values.js';
import { filesOf } from './kit/file-texts.js';
import { type Templated, templateRules } from './template-rules.js';

export type { Busy, Grant, GrantScope, JobRef, JobStatus, Submitted };

/** What every call to a connector is given. */
export interface Call<Credentials> {
  /** The task's secret, parsed by the connector's `credentials` schema. */
  credentials: Credentials;
  /** Aborts when the function is nearly out of time. Pass it to every request. */
  signal: AbortSignal;
  /** The time in epoch milliseconds. */
  now(): number;
  /** Reads a secret that the task's `secrets` name. Absent under `--stand-ins`, where code gets none. */
  readSecret?: ReadSecret;
}

/** Takes `NAME` or `NAME.field`, and throws a `ConnectorError`. */
export type ReadSecret = (reference: string) => Promise<string>;

/** A call about one attempt of a task. */
export interface AttemptCall<Credentials> extends Call<Credentials> {
  /** The attempt's idempotency key, a UUID: the same across crashes, new for each attempt. */
  key: string;
  /** When the attempt's intent was stored, in epoch milliseconds. No job of this attempt is older. */
  since: number;
  /** The task's `timeoutSeconds`. */
  timeoutSeconds: number;
}

/** The attempt for which a request is made. */
export interface AttemptOf {
  dag: string;
  task: string;
  /** The run's id. Runs with a key can share a logical date, but not this. */
  runId: string;
  /** The run's logical date, such as `2026-03-01T00:00:00Z`. */
  logicalDate: string;
  /** Counts from 1 over all of the task's attempts in this run, reruns included. */
  attempt: number;
}

export interface PrepareCall<Credentials> extends AttemptCall<Credentials> {
  for?: AttemptOf;
  /** What the task's templates were filled from. */
  values?: Omit<TemplateValues, 'vars'>;
}

/** A job with what was stored about it. */
export interface Job<Request> {
  id: string;
  request: Request;
  /** When its submit was sent or answered, in epoch milliseconds: after a resend, later than `since`. */
  startedAt?: number;
  /** The last `memo` that `status` returned. */
  memo?: Json;
}

/** A busy reply has a request too, because `status` needs one if the task attaches to the job in the way. */
export type Prepared<Request> = ({ kind: 'ready' } | Busy) & { request: Request };

/** How to read a vendor's webhook. A delivery only ever leads to a call of `status`, so nothing in it is trusted. */
export interface Webhook<Request = unknown> {
  /** What a JSON body is about: job ids, or what `subjectOf` gives. Whole numbers beyond 2^53 arrive as `bigint`. A body for which it throws wakes nobody. */
  read(body: unknown): string[];
  /**
   * For a vendor whose deliveries name something other than the job, such as its connection.
   * @default the job's id
   */
  subjectOf?(request: Request): string;
  /** Where to enter the address at the vendor. `relatch webhooks` prints it. */
  setup?: string;
}

/**
 * How to run one kind of job. A connector never sleeps, never repeats a call that may have taken effect, and knows
 * nothing of the store. Whatever it throws means "no answer"; a `ConnectorError` can say more.
 */
export interface ConnectorDefinition<Options, Request, Credentials> extends Templated {
  /** Stored with every job, so it must never change. */
  name: string;
  /**
   * The name of the secret used when a task names none.
   * @default the connector's name
   */
  vendor?: string;
  /** Checks a task's options: when the dag is defined, with templates unfilled, and again once they are filled. */
  options: z.ZodType<Options, Options>;
  /**
   * Checks the secret.
   * @default the connector needs no secret
   */
  credentials?: z.ZodType<Credentials>;
  /**
   * How long after a submit its job can still come to show in `find`.
   * @default 60
   */
  lagSeconds?: number;
  /**
   * How long after a cancel its job can still show as active, before the task ends as `OutcomeUnknown`.
   * @default 900
   */
  cancelSeconds?: number;
  /**
   * A job's output under `--stand-ins`, where no job is run.
   * @default only the fields that later tasks read
   */
  sampleOutput?: JsonObject;
  /** The AWS rights that a task needs. Asked at synthesis, with templates unfilled. */
  grants?(options: Options, scope: GrantScope): readonly Grant[];
  /** For a vendor with no key or tag: names a resource lock. One task at a time submits there, and each claims its job's id. */
  turn?(options: Options): string;
  /** Builds the exact request. It is stored as JSON before the first send, so it must hold no secret. */
  prepare(options: Options, call: PrepareCall<Credentials>): Promise<Prepared<Request>>;
  /** Sends the request once. Without `find`, the vendor must start at most one job for each key. */
  submit(request: Request, call: AttemptCall<Credentials> & { resend: boolean }): Promise<Submitted>;
  status(job: Job<Request>, call: AttemptCall<Credentials>): Promise<JobStatus>;
  /** Asks the vendor to stop the job. Relatch has just seen it active, and confirms the end with `status`. */
  cancel(job: Job<Request>, call: AttemptCall<Credentials>): Promise<void>;
  /** Tells a job that `status` found `stalled` to go on. It may be repeated, so it must never disturb a running job. */
  resume?(job: Job<Request>, call: AttemptCall<Credentials>): Promise<void>;
  /**
   * The jobs that this request may have started, oldest first. It throws unless it has seen all that the vendor shows.
   */
  find?(request: Request, call: AttemptCall<Credentials>): Promise<JobRef[]>;
  /**
   * For a connector with `find`: whether the key is a guarantee for this request, so that resending is its look-up.
   * @default no request's is
   */
  isKeyed?(request: Request): boolean;
  /**
   * The request that repairs a failed job in place of starting a new one, if the task asks for it and the job allows it.
   * If its submit is `rejected`, the same attempt starts a new job.
   */
  repair?(failed: Job<Request>, options: Options, call: AttemptCall<Credentials>): Promise<Request | undefined>;
  /** With the construct's `webhooks`, the vendor gets an address, and its deliveries wake this connector's tasks. */
  webhook?: Webhook<Request>;
  /** Tests the credentials without starting a job, and throws if they do not work. `tasks` may hold unfilled templates. */
  check?(call: Call<Credentials>, tasks: Options[]): Promise<void>;
}

/** Makes a task for a dag, from a connector's options and those of every task. */
export type TaskFactory<Options> = <const After extends string = never>(
  options: WithTaskOptions<Options, After>,
) => Task<NoInfer<After>>;

export interface Connector<Options = unknown, Request = unknown, Credentials = unknown>
  extends ConnectorDefinition<Options, Request, Credentials> {
  /** Makes a task for a dag. */
  task<const After extends string = never>(options: WithTaskOptions<Options, After>): Task<NoInfer<After>>;
}

/** Gives a connector its typed `task` factory. */
export function defineConnector<Options, Request, Credentials = undefined>(
  definition: ConnectorDefinition<Options, Request, Credentials>,
): Connector<Options, Request, Credentials> {
  return { ...definition, task: taskFactory(definition) };
}

/** As much of a connector as a dag needs: all but its calls to the vendor. */
export type TaskDescription<Options> = Omit<
  ConnectorDefinition<Options, never, unknown>,
  'prepare' | 'submit' | 'status' | 'cancel' | 'find' | 'repair' | 'check'
>;

export function taskFactory<Options>(definition: TaskDescription<Options>): TaskFactory<Options> {
  return (given) => {
    const { common, rest } = splitOptions(given);
    const takenKeys = (defaults: Record<string, unknown>) =>
      keysTakenBy(definition.options, { ...defaults, ...rest }, Object.keys(defaults));
    const apply = (defaults: Record<string, unknown>) => {
      const taken = Object.fromEntries(takenKeys(defaults).map((key) => [key, defaults[key]]));
      return checkedOptions(definition, { ...taken, ...rest });
    };
    return {
      connector: definition.name,
      vendor: definition.credentials && (definition.vendor ?? definition.name),
      ...common,
      ...checkedOptions(definition, rest),
      sqlFields: definition.sqlFields ?? [],
      templateRules: templateRules(definition),
      vendorDefaults: { takenKeys, apply },
    };
  };
}

function checkedOptions<Options>(
  definition: Pick<ConnectorDefinition<Options, unknown, unknown>, 'options' | 'grants'>,
  given: Record<string, unknown>,
): Pick<Task, 'options' | 'files' | 'grants' | 'problem'> {
  const parsed = definition.options.safeParse(given);
  return {
    options: parsed.success ? JSON.parse(JSON.stringify(parsed.data)) : {},
    files: filesOf(given),
    grants: parsed.success ? definition.grants?.bind(definition, parsed.data) : undefined,
    problem: clashIn(definition.options) ?? (parsed.success ? undefined : problemWith(parsed.error)),
  };
}
