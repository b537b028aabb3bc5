import * as z from 'zod';
import { TRIGGER_RULES } from '../dag/task.js';
import { attemptSchema, decisionSchema, intentSchema, pastAttemptSchema } from './attempt.js';
import { errorSchema, jsonObject, TASK_STATES, taskKeyShape } from './common.js';
import { itemsSchema, itemValueSchema } from './items.js';
import { calendarSchema } from './run-record.js';
import { waitingSchema } from './waiting.js';

const storedSettingsSchema = z.object({
  credentials: z.string().optional(),
  triggerRule: z.enum(TRIGGER_RULES),
  dependsOnPast: z.boolean(),
  retries: z.number(),
  retryDelaySeconds: z.number(),
  timeoutSeconds: z.number(),
  pollSeconds: z.number().optional(),
  durable: z.boolean(),
  wait: z.boolean(),
  cancelOnStop: z.boolean(),
  ifLost: z.enum(['resubmit', 'fail']),
  pool: z.string().optional(),
});

/**
 * Which try of the task a record belongs to. A rerun, a start, a `retry` and a stop each write only the run's record.
 * The task's record is brought up to date when the scheduler next comes to it, and until then this shows it as outdated.
 * lib/model/run/tries.ts has all the comparisons.
 */
const tryIdSchema = z.object({
  /** Raised by a rerun. The work of an older generation counts for nothing. */
  generation: z.number(),
  /** The run's start. A new one tries again what has failed, and keeps what has succeeded. */
  startId: z.string(),
  /** The latest `retry` command that has reset this task under that start. */
  retryNumber: z.number().optional(),
  /** The run's stop, if the task is being wound down. */
  stopId: z.string().optional(),
});
export type TryId = z.output<typeof tryIdSchema>;

/** The timers of waits that can overlap. `waiting` says why the task waits now; these bound how long it may go on. */
const timersShape = {
  /** The end of the delay before a retry. */
  retryAt: z.number().optional(),
  /** The vendor has given no answer since then. From `doubtfulSince` on, it has answered as a wrong URL would. */
  outage: z.object({ since: z.number(), doubtfulSince: z.number().optional(), error: errorSchema }).optional(),
  /** Other work has held the resource that the task needs since then. */
  resourceBusy: z.object({ since: z.number(), error: errorSchema }).optional(),
  /** A `waitFor…` task has been checking since then. `waitForDag` keeps to the period that it first worked out. */
  sensor: z
    .object({
      since: z.number(),
      logicalDate: z.string().optional(),
      calendar: calendarSchema.optional(),
      everySeconds: z.number().optional(),
      ifTimedOut: z.enum(['fail', 'skip']).optional(),
    })
    .optional(),
};

/** One task, or one item of a mapped task, in one run. */
export const taskSchema = z.object({
  ...taskKeyShape,
  /** The ids under which this record was kept before, so that it follows a rename that is undone. */
  formerIds: z.array(z.string()).optional(),
  tryId: tryIdSchema,
  /** Only for the head of a mapped task. */
  items: itemsSchema.optional(),
  /** Only for an item. */
  item: itemValueSchema.optional(),
  /** The ARN of its latest execution of the job machine. */
  execution: z.string().optional(),
  /** Set while that execution is to run the task. `deaths` counts the executions before it that died in a row. */
  launch: z.object({ since: z.number(), deaths: z.number() }).optional(),
  settings: storedSettingsSchema,
  state: z.enum(TASK_STATES),
  decision: decisionSchema.optional(),
  /** Skipped by a backfill or a deployment, not by a trigger rule, so its downstream tasks still run. */
  leftOut: z.boolean().optional(),
  /** The condition, trigger rule or timeout that skipped it. */
  skippedBecause: z.string().optional(),
  /** Its trigger rule and `dependsOnPast` have let it run. */
  ready: z.boolean().optional(),
  /** Its `when` was true, and is not read again for a retry. */
  conditionMet: z.boolean().optional(),
  /** How many of its `retries` this try has spent. */
  retriesUsed: z.number(),
  /** The job is from an earlier start and has not been seen active in this one, so its failure spends no retry. */
  inherited: z.boolean().optional(),
  /** The task ended as `OutcomeUnknown`, and the vendor has not answered since. */
  unanswered: z.boolean().optional(),
  /** Why it waits, unless that is for its own job. */
  waiting: waitingSchema.optional(),
  ...timersShape,
  /** Its job is to be cancelled. With `ofTask`, a person has stopped this task alone, and the run goes on. */
  cancel: z
    .object({ reason: z.enum(['stop', 'timeout']), since: z.number(), ofTask: z.boolean().optional() })
    .optional(),
  /** Cancels and submits that got no reply. Until `landsBy`, one may still stop a newer job, or be taken for it. */
  requestsInFlight: z
    .array(z.object({ token: z.string(), resourceLock: z.string().optional(), landsBy: z.number() }))
    .optional(),
  intent: intentSchema.optional(),
  attempt: attemptSchema.optional(),
  earlier: z.array(pastAttemptSchema),
  /** The task's recent durations in seconds, copied here so that a poll need not read them. */
  durations: z.array(z.number()),
  /** It has opened an alert in PagerDuty, which the run's success or cancel must resolve. */
  paged: z.boolean().optional(),
  /** The `credentials` of the pagers that it paged. */
  pagers: z.array(z.string()).optional(),
  /** The beginnings of the values from other tasks that its errors quote, so that alerts and logs can leave them out. */
  quotedValues: z.array(z.string()).optional(),
  /** A webhook or an event told of its last job's end, so it polls this one only rarely. */
  expectsWake: z.boolean().optional(),
  endedAt: z.number().optional(),
  /** The fields of the output that fit a record. */
  output: jsonObject.optional(),
  /** Where all of a larger output is. */
  wholeOutput: z.object({ id: z.string(), parts: z.number() }).optional(),
  error: errorSchema.optional(),
});
export type TaskRecord = z.output<typeof taskSchema>;
