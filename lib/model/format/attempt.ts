import * as z from 'zod';
import { errorSchema, jsonValue } from './common.js';
import { logPlaceSchema } from './logs.js';
import { poolSlotSchema } from './pools.js';
import { waitQueueSchema } from './waiting.js';

// An attempt is stored as an intent before its submit is sent, and becomes an attempt once the job's id is known.

/** How a task came by its job or its result. */
export const decisionSchema = z.enum([
  'submitted',
  'adopted',
  'attached',
  'reconnected',
  'already_succeeded',
  'resubmitted',
  'repaired',
  'marked',
]);
export type Decision = z.output<typeof decisionSchema>;

/** All that is needed to reach a job again, even after its task has left the dag. */
const jobHandleSchema = z.object({
  /** The idempotency key. */
  key: z.string(),
  /** The task's generation when the attempt began. */
  generation: z.number(),
  connector: z.string(),
  credentials: z.string().optional(),
  /** Where that secret was kept. A later deployment may point its name at another account. */
  secretId: z.string().optional(),
  /** What the connector's `turn` gave: a resource to which only one task at a time may submit. */
  resourceLock: z.string().optional(),
  poolSlot: poolSlotSchema.optional(),
  /** The queue that is woken when the job ends, if a webhook or an event can be expected. */
  queue: waitQueueSchema.optional(),
  request: jsonValue,
  /** When the attempt began. None of its jobs is older. */
  since: z.number(),
  timeoutSeconds: z.number(),
});
export type JobHandle = z.output<typeof jobHandleSchema>;

/** A submit that may have been sent, and whose job's id is not stored yet. */
export const intentSchema = jobHandleSchema.extend({
  decision: decisionSchema,
  /**
   * Identifies the one send that may be made now, and is never sent. Only the invocation that stored it makes that
   * send.
   */
  token: z.string(),
  /** That invocation sends nothing after this time, so others can tell when its send can no longer arrive. */
  sendBy: z.number(),
  /** When the earliest send that may have started a job was made. */
  sentAt: z.number(),
  /** It was resent under its key, so an earlier send may have started a job. A resend after a search leaves no doubt. */
  inDoubt: z.boolean(),
  /** It has been sent more than once, in either way. */
  resent: z.boolean(),
  /** It holds `resourceLock`. A task that ends keeps its intent for a later start, but gives up the lock. */
  holdsLock: z.boolean(),
  /** The connector's, if it needs a resource lock. */
  lagSeconds: z.number().optional(),
  /** The first send, and every call since, was answered as a wrong URL would answer. */
  misaddressed: z.boolean().optional(),
  /** The vendor took the latest send without naming its job. */
  accepted: z.boolean().optional(),
});
export type Intent = z.output<typeof intentSchema>;

/** What is kept of an attempt once another has followed it. */
export const pastAttemptSchema = z.object({
  number: z.number(),
  decision: decisionSchema,
  jobId: z.string().optional(),
  url: z.string().optional(),
  log: logPlaceSchema.optional(),
  startedAt: z.number(),
  endedAt: z.number().optional(),
  /** When Relatch heard of the end, which after an interruption may be long after it. */
  noticedAt: z.number().optional(),
  /** Absent while the job may be running. `abandoned` is the user's choice to move on without an answer. */
  outcome: z.enum(['succeeded', 'failed', 'cancelled', 'lost', 'abandoned']).optional(),
  error: errorSchema.optional(),
});
export type PastAttempt = z.output<typeof pastAttemptSchema>;

export const attemptSchema = pastAttemptSchema.extend({
  ...jobHandleSchema.shape,
  /** What the connector's `status` asked to be given at its next call. */
  memo: jsonValue.optional(),
  /** For an adopted job: the last moment at which its submit can have been sent. `startedAt` is the first. */
  timeoutFrom: z.number().optional(),
  /** Why the vendor would not repair this job, so that the next attempt starts a new one. */
  repairRefused: errorSchema.optional(),
  /** Part of the job's work may have taken effect, so another attempt follows only once a person has asked for it. */
  unrepeatable: z.boolean().optional(),
  /** The job asked for its task to be skipped. Like a success, that stands until a rerun. */
  skipsTask: z.boolean().optional(),
  /** The job timed out and cannot be cancelled. A retry or a later start waits for it until then. */
  overtimeUntil: z.number().optional(),
  /** Somebody else started the job, so it is never cancelled. */
  attached: z.boolean().optional(),
  /** Another task saw the job end, and freed its pool slot. */
  poolSlotFreed: z.boolean().optional(),
  /** For `waitForJob`: the task whose job this is. */
  startedBy: z.string().optional(),
});
export type Attempt = z.output<typeof attemptSchema>;
