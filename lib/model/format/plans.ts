import * as z from 'zod';
import { jsonObject } from './common.js';
import { runSchema } from './run-record.js';

// What the control function says that an action would do. The action then carries the plan's `digest`.

const taskPlanSchema = z.enum([
  /** Starts a new job, unless an upstream task fails. */
  'start',
  /** Starts a new job only if its condition is met, or an upstream task does not succeed. */
  'start_if',
  /** Waits for its job from before a rerun to end, and then starts a new one. */
  'replace',
  /** Goes back to the job that it has, and starts another only if that has failed. */
  'rejoin',
  /** Runs, but is of a kind that has no job. */
  'no_job',
  /** Stays succeeded. */
  'keep',
  'skip',
]);
export type TaskPlan = z.output<typeof taskPlanSchema>;

export const startPlanSchema = z.object({
  dag: z.string(),
  runId: z.string(),
  logicalDate: z.string(),
  /** The state of that run, if it exists. */
  existing: runSchema.shape.state.nullable(),
  params: jsonObject,
  tasks: z.record(z.string(), taskPlanSchema),
  warnings: z.array(z.string()),
  digest: z.string(),
});
export type StartPlan = z.output<typeof startPlanSchema>;

/** The answer to `pause` and `resume`. Only `resume` has the counts. */
export const pauseDocumentSchema = z.object({
  dag: z.string(),
  paused: z.boolean(),
  /** How many runs it starts: the queued ones of the schedule, and one for each missed tick that has none. */
  runs: z.number().optional(),
  /** How many queued runs it cancels, because they lie before `from`. */
  dropped: z.number().optional(),
});
export type PauseDocument = z.output<typeof pauseDocumentSchema>;
