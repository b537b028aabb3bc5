import * as z from 'zod';
import { eventStateSchema } from './events.js';

/** A change of schedule or zone: when it was noticed, and where the old schedule's last interval ended. */
const scheduleMove = z.object({ at: z.number(), lastEnd: z.number() });
export type ScheduleMove = z.output<typeof scheduleMove>;

export const dagStateSchema = z.object({
  dag: z.string(),
  paused: z.boolean(),
  /** The ids of the runs that hold a slot. */
  active: z.array(z.string()),
  /** The queued runs, but for those of events: a burst could not be taken in if each event had to write this record. */
  queued: z.number(),
  events: eventStateSchema.optional(),
  /** Every tick up to here has been dealt with. */
  highWater: z.number(),
  /** The schedule and zone that `highWater` is for, so that a deployment that changes them is noticed. */
  schedule: z.string(),
  catchupFrom: z.number().optional(),
  move: scheduleMove.optional(),
  /** Where the intervals end, if that is before `highWater`: the latest tick found that its day had run at an earlier time. */
  coveredUntil: z.number().optional(),
  /** A person has resumed the dag from here, so no earlier tick is started. */
  resumedFrom: z.number().optional(),
  /** When the schedule was last deployed anew or resumed. Earlier ticks could not start on time. */
  scheduledSince: z.number().optional(),
  /** The latest ticks that were reported as never started. */
  lateTicks: z.array(z.string()).optional(),
});
export type DagState = z.output<typeof dagStateSchema>;

export const queueEntrySchema = z.object({ dag: z.string(), runId: z.string(), order: z.number().optional() });
export type QueueEntry = z.output<typeof queueEntrySchema>;
