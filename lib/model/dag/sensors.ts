import * as z from 'zod';
import type { Task, TaskOptions } from './task.js';

// What `waitForSql` and `waitForS3` share.

export interface SensorOptions {
  /**
   * The pause between one check and the next.
   * @default 60
   */
  everySeconds?: number;
  /**
   * How the task ends once it has waited for `timeoutSeconds`.
   * @default 'fail'
   */
  ifTimedOut?: 'fail' | 'skip';
}

export const EVERY_SECONDS = 60;

export const sensorShape = {
  everySeconds: z.int().min(1).max(86_400).optional(),
  ifTimedOut: z.enum(['fail', 'skip']).optional(),
};

/** Makes a task that checks again and again. It always waits, and takes no pool slot. */
export type SensorFactory<Options> = <const After extends string = never>(
  options: Options & Omit<TaskOptions<After>, 'wait' | 'pool'>,
) => Task<NoInfer<After>>;
