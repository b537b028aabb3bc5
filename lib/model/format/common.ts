import * as z from 'zod';
import type { Json, JsonObject } from '../json.js';
import { REMEDY_ACTIONS, type Remedy } from '../remedies.js';

// The schemas of this folder describe what is stored, in the present format; lib/store/migrations.ts reads earlier ones.
// Put no rule for users' input into a record's schema: making it stricter would make stored records unreadable.
// Times are epoch milliseconds. Logical dates are UTC instants as text.

// These values come out of JSON.parse, so checking them deeply would only cost time.
export const jsonValue = z.custom<Json>();
export const jsonObject = z.custom<JsonObject>(
  (value) => typeof value === 'object' && value !== null && !Array.isArray(value),
  'expected a JSON object',
);

export const remedySchema = z.object({
  label: z.string(),
  action: z.enum(REMEDY_ACTIONS),
  dag: z.string().optional(),
  runId: z.string().optional(),
  task: z.string().optional(),
  from: z.string().optional(),
  to: z.string().optional(),
}) satisfies z.ZodType<Remedy>;

export const explanationSchema = z.object({ message: z.string(), remedies: z.array(remedySchema).optional() });
export const errorSchema = z.object({ name: z.string(), ...explanationSchema.shape });

export const runKeyShape = { dag: z.string(), runId: z.string() };
export const taskKeyShape = { ...runKeyShape, task: z.string() };

export interface RunKey {
  dag: string;
  runId: string;
}

export interface TaskKey extends RunKey {
  task: string;
}

export const RUN_STATES = ['pending', 'running', 'succeeded', 'failed', 'cancelled'] as const;
export const TASK_STATES = [...RUN_STATES, 'skipped', 'upstream_failed'] as const;
export type RunState = (typeof RUN_STATES)[number];
export type TaskState = (typeof TASK_STATES)[number];

/** The Step Functions execution that stands for a run or a backfill in the AWS console. */
export const executionSchema = z.object({
  arn: z.string(),
  redrive: z.number(),
  since: z.number(),
  /** Relatch chose this name and stored it before calling StartExecution, so the execution may not exist yet. */
  launched: z.boolean().optional(),
  /** How many executions before it have died. */
  deaths: z.number().optional(),
  /** The task token on which it waits for the run's end. */
  token: z.string().optional(),
});
export type Execution = z.output<typeof executionSchema>;
