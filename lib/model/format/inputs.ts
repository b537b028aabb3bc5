import * as z from 'zod';
import { Refusal } from '../errors.js';
import { LIMITS } from '../limits.js';
import { listingKeys, parseOrRefuse } from '../parsing.js';
import { REPROCESS } from './backfill-record.js';
import { jsonObject } from './common.js';

// What people give to start a run or a backfill. The operations and the state machines' inputs share these shapes.

/** A dag's or a task's id. */
export const idInput = z.string().trim().min(1);
/** A task's id, or an item's. People also write `each[3].load`, or put spaces or zeros in the brackets. */
export const taskInput = idInput.transform((id) =>
  id.replace(
    /^(.*?)\s*\[\s*0*(\d+)\s*\](\.[\w.-]+)?$/,
    (_, before, index, after = '') => `${before}${after}[${index}]`,
  ),
);
/** A date as people type it, which may be 20260301 without quotes. Where it names a run, it may be the run's id. */
export const dateInput = z.union([z.string(), z.int().transform(String)], 'give a date, such as "2026-03-01"');
/** The `digest` of the preview that a person was shown. The request is refused as `PlanChanged` if that no longer holds. */
export const planInput = z.string().optional();

const KEY_FORM = `give the key as text of 1 to ${LIMITS.runKeyLength} characters`;

/** A run's key. People type a number without quotes, and a Mac's file names spell accents apart from their letters. */
export const runKeySchema = z.union(
  [z.string().trim().normalize().min(1, KEY_FORM).max(LIMITS.runKeyLength, KEY_FORM), z.number()],
  KEY_FORM,
);

export const startShape = {
  /** Default: the present instant. */
  date: dateInput.optional(),
  /** Gives the start a run of its own, or continues the run that has this key. */
  key: runKeySchema.transform(String).optional(),
  /** When the start was first asked for. It stands for the present, so that a start which is sent again has the same date. */
  at: z.iso.datetime({ precision: 0 }).optional(),
  params: jsonObject.optional(),
  rerun: z.boolean().optional(),
  rerunFrom: idInput.optional(),
  plan: planInput,
};
export type RunRequest = z.output<z.ZodObject<typeof startShape>>;

export const backfillShape = {
  dag: idInput,
  from: dateInput,
  to: dateInput,
  reprocess: z.enum(REPROCESS).optional(),
  maxActiveRuns: z.int().min(1).max(LIMITS.activeRuns).optional(),
  backwards: z.boolean().optional(),
  params: jsonObject.optional(),
  skip: z.union([z.array(idInput), idInput.transform((task) => [task])], 'give a list of task ids').optional(),
  paused: z.boolean().optional(),
  plan: planInput,
};

/** An execution's input. The console fills in `Comment` for a new one. `keys` are those to list after a misspelt one. */
export function executionInput<Shape extends z.ZodRawShape>(shape: Shape, keys: string[]) {
  return z.strictObject({ Comment: z.unknown().optional(), ...shape }, listingKeys(keys));
}

/** In the console, `run` is another name for `date`. */
export function withRunAsDate(input: unknown): unknown {
  if (typeof input !== 'object' || input === null || !('run' in input)) return input;
  const { run, ...rest } = input;
  if ('date' in rest) throw new Refusal('InvalidInput', 'Bad input: give run or date, not both.');
  return { ...rest, date: run };
}

/** The name of the execution that Relatch itself started with this input. */
const handoff = z.string().optional();

/** Who started the execution of this name. */
const askedBy = z.object({ by: z.string(), execution: z.string() }).optional();

const startSchema = executionInput(
  // Scheduler sets `tick`.
  { ...startShape, tick: z.string().optional(), handoff, askedBy },
  ['date', 'run', 'key', 'params', 'rerun', 'rerunFrom', 'action', 'task', 'state'],
)
  .refine(({ rerun, rerunFrom }) => !(rerun && rerunFrom), 'give rerun or rerunFrom, not both')
  .refine(
    ({ date, key, rerun, rerunFrom }) => (date ?? key) !== undefined || !(rerun || rerunFrom),
    'a rerun needs a date, a run or a key',
  );
export type StartInput = z.output<typeof startSchema>;

export function parseStartInput(input: unknown): StartInput {
  return parseOrRefuse(startSchema, withRunAsDate(input), 'InvalidInput', 'Bad input');
}

const createSchema = executionInput(
  { action: z.undefined().optional(), ...backfillShape, dryRun: z.boolean().optional() },
  [...Object.keys(backfillShape).filter((key) => key !== 'plan'), 'dryRun', 'action'],
);

const backfillInputSchema = z.discriminatedUnion(
  'action',
  [
    createSchema,
    executionInput(
      {
        dag: idInput,
        action: z.enum(['show', 'pause', 'resume', 'cancel']),
        /** The backfill that is meant. Default: the active one, else the latest. */
        id: z.string().optional(),
        handoff,
      },
      ['dag', 'action'],
    ),
  ],
  'give a JSON object; its action, if any, is show, pause, resume or cancel',
);

export type BackfillInput = z.output<typeof backfillInputSchema>;
export type BackfillRequest = z.output<typeof createSchema>;

export function parseBackfillInput(input: unknown): BackfillInput {
  return parseOrRefuse(backfillInputSchema, input, 'InvalidInput', 'Bad input');
}
