import * as z from 'zod';
import { destinationSchema } from './alerts.js';
import { graphSchema, lineSchema, waiterSchema } from './records.js';

// What executions carry, at format version 1. A running execution calls the newest code with its old definition,
// so a field may be added here but never required, renamed or removed.

/** A run, and the owner in whose name the execution acts. */
const runRefSchema = z.object({ dag: z.string(), logicalDate: z.string(), owner: z.string() });
export type RunRef = z.output<typeof runRefSchema>;

/** The job machine's state. */
const jobStateSchema = z.object({
  run: runRefSchema,
  task: z.string(),
  /** The execution that started this one tells a failed task from a crash. */
  canFail: z.boolean().optional(),
  /** Set by the sweeper: only ask whether the task's job is over, so that its place in a pool can be freed. */
  askOnly: z.boolean().optional(),
  steps: z.number().default(0),
  /** When this execution took its first step. */
  since: z.number().optional(),
  /** When the job was last seen active. */
  activeAt: z.number().optional(),
  /** When the park from which this step comes would have timed out, if it was for a webhook or an event. */
  parkedUntil: z.number().optional(),
  /** How many wakes have found the job still active, and when the latest came. */
  falseWakes: z.object({ count: z.number(), at: z.number() }).optional(),
});
export type JobState = z.output<typeof jobStateSchema>;

/** The calling execution, from the context object. */
const callerSchema = z.object({ arn: z.string(), redrive: z.number().default(0) });
export type Caller = z.output<typeof callerSchema>;

/** The graph is the one that the execution's definition was made from, which a deployment may since have changed. */
const dagCall = z.object({
  dag: z.string(),
  graph: graphSchema,
  /** Each task's `renamedFrom`, in that same version of the dag. */
  renames: z.record(z.string(), z.array(z.string())).default({}),
  caller: callerSchema,
});
export type DagCall = z.output<typeof dagCall>;

const backfillStateSchema = z.object({ dag: z.string(), id: z.string(), steps: z.number() });
export type BackfillState = z.output<typeof backfillStateSchema>;

export const stepCall = z.object({
  op: z.literal('step'),
  state: jobStateSchema,
  caller: callerSchema,
  /** The caller's definition has the states that park, wake and fail. Without them a task polls. */
  canPark: z.boolean().default(false),
});
export type StepCall = Omit<z.output<typeof stepCall>, 'op'>;

/** A request to the job function, which has the secrets and the network that tasks have; and to the recovery function, which has the destinations'. */
export const checkRequest = z.object({ op: z.literal('check') });

export const machineCalls = [
  dagCall.extend({ op: z.literal('begin'), input: z.unknown(), startedAt: z.string() }),
  dagCall.extend({ op: z.literal('finish'), run: runRefSchema }),
  z.object({ op: z.literal('stopped'), run: runRefSchema }),
  z.object({ op: z.literal('park'), waiter: waiterSchema, token: z.string() }),
  z.object({ op: z.literal('wake'), lines: z.array(lineSchema) }),
  z.object({ op: z.literal('command'), input: z.unknown(), caller: callerSchema }),
  z.object({ op: z.literal('follow'), backfill: backfillStateSchema, caller: callerSchema }),
] as const;

export const recoveryCall = z.discriminatedUnion('op', [
  z.object({ op: z.enum(['sweep', 'ticks']), byPerson: z.boolean().default(false) }),
  z.object({ op: z.literal('index'), dags: z.array(z.string()) }),
  z.object({ op: z.literal('revive'), dag: z.string(), logicalDate: z.string() }),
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

/** The error with which Relatch stops an execution so that another can take its run over. It is not a person's stop. */
export const TAKEOVER = 'Relatch.Takeover';

/** The error of a job machine's execution whose task did not succeed. */
export const TASK_FAILED = 'Relatch.TaskFailed';

/** The job machine's and the backfill machine's names. */
export function machineName(name: string, kind: 'job' | 'backfill'): string {
  return `${name}-${kind}`;
}
