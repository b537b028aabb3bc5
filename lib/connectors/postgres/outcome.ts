import * as z from 'zod';
import type { ErrorInfo } from '../../model/errors.js';
import { capError } from '../../model/job/attempts.js';

const rows = z.array(z.record(z.string(), z.string().nullable()));
const error = z.object({ name: z.string(), message: z.string() });

export const outputSchema = z.object({ rows, rowCount: z.number(), truncated: z.boolean() });

/** How an attempt ended, as its marker holds it. */
export const outcomeSchema = z.union([
  z.object({
    state: z.literal('succeeded'),
    output: outputSchema,
    /** For a check, which judges more rows than an output holds: the first that have a cell which is not true. */
    untrueRows: rows.optional(),
  }),
  z.object({ state: z.literal('failed'), error, neverBegan: z.literal(true) }),
  z.object({ state: z.enum(['failed', 'cancelled']), error, unrepeatable: z.string().optional() }),
]);
export type Outcome = z.output<typeof outcomeSchema>;
export type Success = Extract<Outcome, { state: 'succeeded' }>;

export const failed = (cause: ErrorInfo): Outcome => ({ state: 'failed', error: capError(cause) });

export const CANCELLED: Outcome = {
  state: 'cancelled',
  error: { name: 'JobCancelled', message: 'The SQL was cancelled.' },
};

export const INTERRUPTED: Outcome = {
  state: 'failed',
  neverBegan: true,
  error: {
    name: 'PostgresInterrupted',
    message:
      "The SQL did not reach its end: it lost its connection, its function or its server. The Postgres function's log may say which.",
  },
};

/** The outcome for SQL that had begun with `transaction: false`. */
export function oncePartlyDone(outcome: Outcome): Outcome {
  if (outcome.state === 'succeeded') return outcome;
  const unrepeatable =
    'It ran with transaction: false, so some of it may have committed, and it is not retried. Look at the data before you start it again.';
  return { state: outcome.state, error: outcome.error, unrepeatable };
}
