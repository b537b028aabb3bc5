import * as z from 'zod';
import { executionSchema, jsonObject, remedySchema } from './common.js';

export const REPROCESS = ['none', 'failed', 'completed'] as const;
export type Reprocess = (typeof REPROCESS)[number];

export const backfillSchema = z.object({
  dag: z.string(),
  id: z.string(),
  state: z.enum(['running', 'paused', 'succeeded', 'failed', 'cancelled']),
  cancelling: z.boolean(),
  /** At this date a task with `dependsOnPast` did not succeed, so no later date is taken. */
  stoppedAt: z
    .object({
      logicalDate: z.string(),
      task: z.string(),
      /** For the run from before the range that holds the date back. No backfill of this range can mend that. */
      mendFirst: remedySchema.optional(),
    })
    .optional(),
  /** The rule that yields the dates; `first` and `last` are ticks. */
  plan: z.object({
    schedule: z.string(),
    timeZone: z.string(),
    first: z.number(),
    last: z.number(),
    backwards: z.boolean(),
    total: z.number(),
    trimmed: z.boolean(),
  }),
  reprocess: z.enum(REPROCESS),
  maxActiveRuns: z.number(),
  params: jsonObject,
  /** The params that its request gave. Only those may replace a run's own. Formats 1 and 2 did not keep this. */
  namedParams: z.array(z.string()).optional(),
  skip: z.array(z.string()),
  /** How many dates have been started or skipped, and the last of them. */
  cursor: z.object({ position: z.number(), tick: z.number().optional() }),
  active: z.array(z.object({ position: z.number(), logicalDate: z.string() })),
  counts: z.object({ succeeded: z.number(), failed: z.number(), cancelled: z.number(), skipped: z.number() }),
  /** How many of the skipped dates have a run that had failed or been cancelled. */
  leftFailed: z.number().optional(),
  execution: executionSchema.optional(),
  createdAt: z.number(),
  endedAt: z.number().optional(),
});
export type BackfillRecord = z.output<typeof backfillSchema>;
export type BackfillPlan = BackfillRecord['plan'];

export const backfillLockSchema = z.object({ dag: z.string(), id: z.string(), held: z.boolean() });

export const dateOutcomeSchema = z.object({
  dag: z.string(),
  id: z.string(),
  position: z.number(),
  /** The date of its run, which under another schedule is not its tick. */
  logicalDate: z.string().optional(),
  state: z.enum(['succeeded', 'failed', 'cancelled', 'skipped']),
  reason: z.enum(['in_flight', 'already_exists']).optional(),
  /** It was skipped, and its run had failed or been cancelled. */
  leftFailed: z.boolean().optional(),
});
export type DateOutcome = z.output<typeof dateOutcomeSchema>;
