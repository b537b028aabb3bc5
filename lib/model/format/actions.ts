import * as z from 'zod';

/** The parts of an operation's input that say what was done. Params may be users' data, and are left out. */
export const actionDetailsSchema = z.object({
  task: z.string().optional(),
  state: z.string().optional(),
  note: z.string().optional(),
  rerun: z.boolean().optional(),
  rerunFrom: z.string().optional(),
  action: z.string().optional(),
  /** Of a backfill or a kept event. */
  id: z.string().nullish(),
  from: z.string().optional(),
  to: z.string().optional(),
});

/** Something that a person did to a run or a dag. */
export const actionSchema = z.object({
  at: z.number(),
  by: z.string(),
  /** The name of the operation. */
  operation: z.string(),
  details: actionDetailsSchema,
  /** The request's id, if it has one, so that a request which is sent again is listed once. */
  requestId: z.string().optional(),
});
export type Action = z.output<typeof actionSchema>;
