import * as z from 'zod';
import { Refusal } from '../errors.js';
import { destinationSchema } from './alerts.js';
import { jsonObject } from './common.js';
import { waiterSchema, waitQueueSchema } from './waiting.js';

// What the state machines and the functions tell each other.

/**
 * Every definition puts this into its calls. An execution keeps its definition through a deployment, so a function may
 * be called by an earlier release's. It refuses, and the run goes on from the table under new executions.
 */
export const PROTOCOL = 3;

/** Earlier releases' definitions retry any error but those that they know as refusals, so this is one of those. */
export const WRONG_PROTOCOL = 'NewerFormat';

const envelopeSchema = z.object({ op: z.string(), protocol: z.number().optional() });

/** The calls that come from the client and not from a state machine. They carry no protocol number. */
const CLIENT_REQUESTS = ['describe', 'operate', 'render', 'check', 'logs'];

/** For any event of a function that state machines call. */
export function checkProtocol(event: unknown): void {
  const { op, protocol } = envelopeSchema.parse(event);
  if (protocol === PROTOCOL || CLIENT_REQUESTS.includes(op)) return;
  throw new Refusal(
    WRONG_PROTOCOL,
    'This execution is of another release of Relatch than the functions are. Its run or backfill goes on under a new ' +
      'execution once the deployment has finished. If it was starting something, start that again.',
  );
}

/** The run that a dag's execution stands for, and how often the execution had been redriven when it began that run. */
const runRefSchema = z.object({ runId: z.string(), redrive: z.number() });
export type RunRef = z.output<typeof runRefSchema>;

const taskKey = { dag: z.string(), runId: z.string(), task: z.string() };

/** The job machine's state. */
const jobStateSchema = z.object({
  ...taskKey,
  /** Set by the sweeper: only ask whether the task's job is over, so that its pool slot can be freed. */
  askOnly: z.boolean().optional(),
  steps: z.number().default(0),
  /** When the job was last seen active. */
  activeAt: z.number().optional(),
  /** When the park from which this step comes would have timed out, if it was for a webhook or an event. */
  parkedUntil: z.number().optional(),
  /** How many wakes have found the job still active, and when the latest came. */
  falseWakes: z.object({ count: z.number(), at: z.number() }).optional(),
});
export type JobState = z.output<typeof jobStateSchema>;

/** What an execution of the job machine has to tell after its last step. `result` is its output or its failure's cause. */
const jobEndSchema = z.object({
  ...taskKey,
  queues: z.array(waitQueueSchema),
  result: jsonObject,
  hasFailed: z.boolean(),
});
export type JobEnd = z.output<typeof jobEndSchema>;

/** An execution's input, in a status event of the job machine. */
export const jobInputSchema = z.object(taskKey);

/** The calling execution, from the context object. */
const callerSchema = z.object({ arn: z.string(), redrive: z.number() });
export type Caller = z.output<typeof callerSchema>;

const dagCall = z.object({ dag: z.string(), caller: callerSchema });
export type DagCall = z.output<typeof dagCall>;

const backfillStateSchema = z.object({ dag: z.string(), id: z.string(), steps: z.number() });
export type BackfillState = z.output<typeof backfillStateSchema>;

export const stepCall = z.object({ op: z.literal('step'), state: jobStateSchema, caller: callerSchema });
export type StepCall = Omit<z.output<typeof stepCall>, 'op'>;

/** A request to the job function, which has the secrets and the network that tasks have; and to the recovery function, which has the destinations'. */
export const checkRequest = z.object({ op: z.literal('check') });

export const machineCalls = [
  dagCall.extend({ op: z.literal('begin'), input: z.unknown(), startedAt: z.string() }),
  dagCall.extend({ op: z.literal('await'), run: runRefSchema, token: z.string() }),
  dagCall.extend({ op: z.literal('finish'), run: runRefSchema }),
  z.object({ op: z.literal('advance'), ended: jobEndSchema }),
  z.object({ op: z.literal('park'), waiter: waiterSchema, token: z.string() }),
  z.object({ op: z.literal('wake'), queues: z.array(waitQueueSchema) }),
  z.object({ op: z.literal('command'), input: z.unknown(), caller: callerSchema }),
  z.object({ op: z.literal('follow'), backfill: backfillStateSchema, caller: callerSchema }),
] as const;

export const recoveryCall = z.discriminatedUnion('op', [
  z.object({ op: z.enum(['sweep', 'ticks']), byPerson: z.boolean().default(false) }),
  z.object({ op: z.literal('index'), dags: z.array(z.string()) }),
  z.object({ op: z.literal('revive'), dag: z.string(), runId: z.string() }),
  z.object({ op: z.literal('deliver'), to: destinationSchema }),
  checkRequest,
  /** An event from EventBridge. */
  z.object({ op: z.undefined().optional(), source: z.string().default('aws.states'), detail: z.looseObject({}) }),
]);

/** A poll takes 9 history events, and a park or a wake counts as one more, so this leaves over a quarter of an execution's 25,000 for retries. */
export const STEPS_PER_EXECUTION = 2000;

export const OUTPUT_BYTES = 200_000;
/** A failure's cause holds 32,768 characters, and Lambda's escaping of a document can double its length. */
export const CAUSE_BYTES = 16_000;

/** The error with which Relatch stops an execution that it no longer needs. It is not a person's stop. */
export const REPLACED = 'Relatch.Replaced';

/** Errors that only steer a dag's execution: back to its wait, or to take the same step again shortly. */
export const [RUN_GOES_ON, RUN_IS_STOPPING] = ['Relatch.RunGoesOn', 'Relatch.RunIsStopping'];

/** The job machine's and the backfill machine's names. */
export function machineName(name: string, kind: 'job' | 'backfill'): string {
  return `${name}-${kind}`;
}
