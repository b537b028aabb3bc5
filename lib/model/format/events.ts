import * as z from 'zod';
import { errorSchema, jsonObject } from './common.js';

// Events that start runs.

/** What an event's record holds of it: itself, or if it is large, the number of parts in which it is stored beside it. */
const bodyShape = { body: jsonObject.optional(), parts: z.object({ id: z.string(), count: z.number() }).optional() };

/** An event that has its run. It is written with that run, and only if it is not there, which is what makes a repeat harmless. */
export const takenEventSchema = z.object({ runId: z.string(), ...bodyShape });

/** An event that could not start a run. `source` is the id of the `startOn` entry whose rule delivered it. */
export const keptEventSchema = z.object({
  dag: z.string(),
  id: z.string(),
  at: z.number(),
  source: z.string().optional(),
  error: errorSchema,
  ...bodyShape,
});
export type KeptEvent = z.output<typeof keptEventSchema>;

/** A streak of runs, each of which was still going when a further event happened. It may be a loop. */
export const echoesSchema = z.object({
  since: z.number(),
  runs: z.number(),
  /** The dag's `endedRuns` when the streak last grew. */
  endedRuns: z.number(),
  /** No event's run has been started since. */
  heldAt: z.number().optional(),
  isTold: z.boolean().optional(),
});

/** In a dag's state, once it has had an event. */
export const eventStateSchema = z.object({
  endedRuns: z.number(),
  lastEndedAt: z.number().optional(),
  echoes: echoesSchema.optional(),
});
export type EventState = z.output<typeof eventStateSchema>;

/** What the events function is asked. A rule sends `deliver`, and people send the others. */
/** Who asks, for the history of actions. */
const by = z.string().optional();

export const eventCall = z.discriminatedUnion('op', [
  z.object({ op: z.literal('deliver'), dag: z.string(), source: z.string(), event: jsonObject }),
  z.object({ op: z.literal('give'), dag: z.string(), event: jsonObject, by }),
  z.object({ op: z.enum(['replay', 'discard']), dag: z.string(), id: z.string(), by }),
]);
export type EventCall = z.output<typeof eventCall>;

/** `runId` is null for an event that the dag does not start on. `isNew` is false if the event had its run already. */
export const eventOutcomeSchema = z.object({ runId: z.string().nullable(), isNew: z.boolean() });
export type EventOutcome = z.output<typeof eventOutcomeSchema>;

/** What EventBridge replaces by the event, in the template of a rule's input. */
export const WHOLE_EVENT = '<aws.events.event.json>';
