import * as z from 'zod';
import { jsonValue, TASK_STATES } from './common.js';

// Each item of a mapped task has a task record. The task has one too, its *head*, which stands for all its items
// toward the rest of the run. "Mapped tasks" in docs/contributing/architecture.md says how they work together.

/** A list that has been expanded. Its id changes with its values, and with each rerun that expands it. */
const listSchema = z.object({ id: z.string(), size: z.number() });
export type ItemList = z.output<typeof listSchema>;

/** What an item's record holds of its list. */
export const itemValueSchema = z.object({ list: z.string(), value: jsonValue });

const countsSchema = z.partialRecord(z.enum(TASK_STATES), z.number());
export type Counts = z.output<typeof countsSchema>;

/** What a pass has found of one task's items. */
const tallySchema = z.object({
  counts: countsSchema,
  /** The first item to fail with each of a few errors, without users' data, and how many did. */
  causes: z.array(z.object({ index: z.number(), name: z.string(), message: z.string(), count: z.number() })),
  /** An item that may still have a job. */
  withJob: z.number().optional(),
});
export type Tally = z.output<typeof tallySchema>;

/**
 * One walk through the indexes of a list, for all the tasks that share it.
 * - `work` runs each item to its end.
 * - `follow` starts nothing, and sees to their end the jobs that items already have.
 * - `cancel` ends each item, as a stop or a person has asked.
 */
const passSchema = z.object({
  /** A mark begins a new pass under the same key, and what was read for the old one must not be counted in it. */
  id: z.string(),
  mode: z.enum(['work', 'follow', 'cancel']),
  /** A digest of what it was begun for. Once that has changed, a new pass begins. */
  key: z.string(),
  size: z.number(),
  /** The next index to look at. Those before it are in `active` or in the tallies. */
  cursor: z.number(),
  active: z.array(z.number()),
  tallies: z.record(z.string(), tallySchema),
});
export type Pass = z.output<typeof passSchema>;
export type PassMode = Pass['mode'];

/** What a head holds of its items. */
export const itemsSchema = z.object({
  /** Absent once a rerun has asked for a new one. */
  list: listSchema.optional(),
  /** The size of its longest list so far. No item has a record beyond it. */
  extent: z.number(),
  /** Set before any item starts, and cleared by a pass that has found none with a job. */
  mayHaveJobs: z.boolean().optional(),
  /** As they were when it last ended. */
  counts: countsSchema.optional(),
  /** The task has been renamed, and its items may still be stored under these ids. */
  formerIds: z.array(z.string()).optional(),
  /** Only in the first head of a mapping. */
  pass: passSchema.optional(),
});
export type Items = z.output<typeof itemsSchema>;
