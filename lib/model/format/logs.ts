import * as z from 'zod';
import { taskKeyShape } from './common.js';

/** Where an attempt's lines are in CloudWatch Logs. */
export const logPlaceSchema = z.object({
  group: z.string(),
  stream: z.string(),
  region: z.string().optional(),
  /** In a stream that other attempts share: how each of this one's lines begins. */
  mark: z.string().optional(),
  /** The secrets of a job that has no launcher to hide them, by variable. They are hidden as the lines are read. */
  secrets: z.record(z.string(), z.string()).optional(),
});
export type LogPlace = z.output<typeof logPlaceSchema>;

export const logPageShape = {
  /** Default: the latest. */
  attempt: z.int().min(1).optional(),
  /** The `newer` or `older` of another page, or `end` for the last page. Default: the first page. */
  cursor: z.string().max(2000).optional(),
  limit: z.int().min(1).max(10_000).optional(),
};

/** A request to the job function, which has the rights to the logs. */
export const logsRequest = z.object({ op: z.literal('logs'), ...taskKeyShape, ...logPageShape });
export type LogsRequest = z.output<typeof logsRequest>;

export const logPageSchema = z.object({
  /** Null while the task has begun no attempt. */
  attempt: z.number().nullable(),
  lines: z.array(z.object({ at: z.string(), text: z.string() })),
  newer: z.string().optional(),
  older: z.string().optional(),
  /** Whether there is no further line just now, in the direction that was read. */
  isAtEnd: z.boolean(),
  /** Whether the attempt is over, and its last lines have had time to arrive. */
  isComplete: z.boolean(),
  /** Whether the task has a later attempt, or may yet have one. */
  goesOn: z.boolean(),
});
export type LogPage = z.output<typeof logPageSchema>;
