import * as z from 'zod';
import { taskKeyShape } from './common.js';

/** One of a pool's numbered slots. */
export const poolSlotSchema = z.object({ pool: z.string(), index: z.number() });
export type PoolSlot = z.output<typeof poolSlotSchema>;

/** The task that holds a pool slot. */
export const poolHolderSchema = z.object({
  ...poolSlotSchema.shape,
  ...taskKeyShape,
  since: z.number(),
  /** False once the task has ended. Its job may still be running, and then keeps the slot. */
  followed: z.boolean(),
  /** The task ended as `OutcomeUnknown`, so a person has been told. */
  unanswered: z.boolean().optional(),
});
export type PoolHolder = z.output<typeof poolHolderSchema>;

/** Says that the running jobs have been given slots in the pools as one deployment's `layout` has them. */
export const poolCensusSchema = z.object({
  layout: z.string(),
  /** When the first census of this layout was taken, and when the latest. */
  since: z.number(),
  takenAt: z.number(),
  /** The pools of that deployment. Until the next census, jobs may have slots in them although they are gone. */
  pools: z.array(z.string()).optional(),
  /** Jobs that have a slot in the pool `from` belong to tasks that are now in the pool `to`. */
  moves: z.array(z.object({ from: z.string(), to: z.string() })),
});
export type PoolCensus = z.output<typeof poolCensusSchema>;
