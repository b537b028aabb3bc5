import * as z from 'zod';
import { explanationSchema, taskKeyShape } from './common.js';

/**
 * Names something that tasks can wait for, and be woken by.
 * - `run`: the end of a run, or of its `task`.
 * - `job`: a webhook or an event. `name` is its sender, and `task` is what the sender calls the job.
 * - `turn`: a resource lock. Its waiters are served in order.
 * - `pool`: a pool slot. Its waiters are served in order.
 *
 * Nobody waits for the last two kinds. They are requests from the job function to the control function, which travel
 * with the wakes because the job function may have no route to Step Functions or SNS.
 * - `dispatch`: start or wind down a run that `triggerDag` has queued or stopped.
 * - `alert`: send the stored alert with this id.
 */
export const waitQueueSchema = z.object({
  kind: z.enum(['run', 'job', 'turn', 'pool', 'dispatch', 'alert']),
  name: z.string(),
  task: z.string().optional(),
});
export type WaitQueue = z.output<typeof waitQueueSchema>;

/** Why a task waits. */
export const waitingSchema = z.object({
  reason: z.enum(['previous_run', 'deployment', 'retry_delay', 'turn', 'pool', 'old_job', 'vendor', 'dag', 'data']),
  ...explanationSchema.shape,
  /** When the wait ends at the latest, where that is known. */
  until: z.number().optional(),
  queue: waitQueueSchema.optional(),
  /** The previous run needs a person or a slot, so this run gives up its own slot once none of its tasks is running. */
  givesUpSlot: z.boolean().optional(),
  /** A backfill's tasks queue behind all others. */
  ofBackfill: z.boolean().optional(),
});
export type Waiting = z.output<typeof waitingSchema>;

/** A task's entry in a wait queue. It can be left behind by a crash, so the task's own `waiting` has the last word. */
export const waiterSchema = z.object({
  queue: waitQueueSchema,
  ...taskKeyShape,
  ofBackfill: z.boolean().optional(),
  /** The Step Functions task token on which the task's execution last parked. */
  token: z.string().optional(),
  /** A wake came while the task was not parked, so its next park ends at once. */
  woken: z.boolean().optional(),
});
export type Waiter = z.output<typeof waiterSchema>;
