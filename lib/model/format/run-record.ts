import * as z from 'zod';
import { errorSchema, executionSchema, explanationSchema, jsonObject, RUN_STATES, TASK_STATES } from './common.js';

export const graphSchema = z.array(
  z.object({ id: z.string(), after: z.array(z.string()), mapping: z.string().optional() }),
);

/** What a logical date means. */
export const calendarSchema = z.object({
  timeZone: z.string(),
  intervalStart: z.number(),
  /** Only if it is not the logical date, because the next run is of another schedule. */
  intervalEnd: z.number().optional(),
  /** The date of a coarser schedule's run, of whose interval a backfill has repeated this part. */
  within: z.string().optional(),
  isTick: z.boolean(),
  /** It stands for its whole day. Format 2 did not store this. */
  isDaily: z.boolean().optional(),
});
export type Calendar = z.output<typeof calendarSchema>;

/** The `triggerDag` task that started a run, and the backfill on whose behalf it did. */
export const originSchema = z.object({
  dag: z.string(),
  runId: z.string(),
  task: z.string(),
  backfill: z.object({ dag: z.string(), id: z.string() }).optional(),
  /** A person has continued or retried that task after it had followed the run, and so knows how the run ended. */
  byPerson: z.boolean().optional(),
});
export type Origin = z.output<typeof originSchema>;

/** A run. Every start resets each field that `startedRun` does not carry over. */
export const runSchema = z.object({
  dag: z.string(),
  runId: z.string(),
  logicalDate: z.string(),
  /** The key with which it was started. */
  key: z.string().optional(),
  /** The id under which the event that made it is stored. */
  eventId: z.string().optional(),
  state: z.enum(RUN_STATES),
  params: jsonObject,
  /** What its dates mean, fixed when it was made. Runs of format 1 have none, and go by the deployed dag. */
  calendar: calendarSchema.optional(),
  /** Its tasks, upstream first, followed by the retired ones. */
  graph: graphSchema,
  /** Tasks that a deployment took out of the dag after they had done work in this run. */
  retired: z.array(z.string()).optional(),
  /** Tasks that a deployment added after the run was made. One may be a retired task under a new id. */
  added: z.array(z.string()).optional(),
  skip: z.array(z.string()),
  /** How many times the run, or a part of it, has been asked to do its work again. */
  generation: z.number(),
  /** The generation of the latest rerun of the whole run. */
  rerunGeneration: z.number(),
  /** The generation of each task's latest `rerunFrom`. */
  taskRerunGenerations: z.record(z.string(), z.number()),
  start: z.object({
    id: z.string(),
    by: z.enum(['person', 'schedule', 'backfill', 'trigger', 'event']),
    at: z.number(),
    /** For an event: its place in the order of arrival. */
    order: z.number().optional(),
    origin: originSchema.optional(),
  }),
  /** For a start that continued an interrupted run: when the interrupted start was made. */
  beganAt: z.number().optional(),
  /** Since when it has been running under this start, without a break. The dag's `timeoutSeconds` count from then. */
  runningSince: z.number().optional(),
  /**
   * The ids of the starts before it. Lambda may run one of those invocations again, which must not start the run anew.
   */
  earlierStarts: z.array(z.string()).optional(),
  /** For each task that a `retry` has reset under this start: the number of the latest `retry` that did. `load[failed]` stands for the items in that state. */
  retried: z.record(z.string(), z.number()).optional(),
  /** The ids of the latest requests to retry, mark or cancel, so that one which is sent again does nothing. */
  requests: z.array(z.string()).optional(),
  execution: executionSchema.optional(),
  /** The tasks that had ended when a `rerunFrom` of other tasks made this start. They stay as they were. `load[*]` stands for a task's items. */
  leftAlone: z.array(z.string()).optional(),
  /** It has given up its slot until an earlier run is mended. This says what it waits for. */
  waitsForPast: explanationSchema.optional(),
  /** `after` is the state of a run that was already over, and is stopped only for the jobs that it left running. */
  stop: z.object({ id: z.string(), at: z.number(), after: z.enum(['failed', 'cancelled']).optional() }).optional(),
  /** The key of the `triggerDag` attempt that stopped it, if that was not a person. */
  cancelledByTrigger: z.string().optional(),
  backfill: z.object({ id: z.string() }).optional(),
  /** An earlier start failed, and none has succeeded since. */
  hadFailed: z.boolean().optional(),
  /** A person has put this failure aside. */
  dismissed: z.object({ note: z.string().optional() }).optional(),
  /** It has been reported as late since it was last opened. */
  toldLate: z.boolean().optional(),
  /** It has opened an alert in PagerDuty, which its success or cancel must resolve. */
  paged: z.boolean().optional(),
  /** The `credentials` of the pagers that it paged. */
  pagers: z.array(z.string()).optional(),
  endedAt: z.number().optional(),
  /** How long the jobs that this start saw end had run before it. Kept once the run is closed. */
  secondsBeforeStart: z.number().optional(),
  /** Kept once the run is closed, so that a list of runs reads no tasks. */
  taskStates: z.record(z.string(), z.enum(TASK_STATES)).optional(),
  error: errorSchema.optional(),
});
export type RunRecord = z.output<typeof runSchema>;
export type Start = RunRecord['start'];
