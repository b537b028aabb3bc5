import * as z from 'zod';
import { Refusal } from '../model/errors.js';
import { actionDetailsSchema } from '../model/format/actions.js';
import { LIMITS } from '../model/limits.js';
import { addAction } from '../store/actions.js';
import type { ControlContext } from './context.js';
import { findNamedRun } from './run/named.js';

const inputSchema = z.object({
  dag: z.string(),
  date: z.string().optional(),
  requestId: z.string().optional(),
  dryRun: z.boolean().optional(),
});

/**
 * Does an action, and stores who asked for it. That is stored first and taken back after a refusal, so a crash can leave
 * a line for an action that did not happen, but never an action without its line.
 */
export async function recorded<Answer>(
  context: ControlContext,
  { by, operation, input }: { by?: string; operation: string; input: object },
  act: () => Promise<Answer>,
): Promise<Answer> {
  const { dag, date, requestId, dryRun } = inputSchema.parse(input);
  // The action itself refuses what cannot be a dag's id.
  if (!by || dryRun || dag.length > LIMITS.nameLength) return act();
  const subject = date === undefined ? { dag } : await findNamedRun(context, { dag, date });
  const action = { at: context.now(), by, operation, details: actionDetailsSchema.parse(input), requestId };
  const key = await addAction(context.table, subject, action);
  return act().catch(async (error: unknown) => {
    if (key && error instanceof Refusal) await context.table.commit([{ kind: 'remove', key }]);
    throw error;
  });
}
