import * as z from 'zod';
import type { JobStatus } from '../../model/job/answers.js';
import type { Rows } from '../sql/verdict.js';
import type { SnowflakeCall } from './api.js';
import { askHandle } from './handle.js';
import { firstRows } from './results.js';

const outputSchema = z.object({
  statements: z.array(z.object({ queryId: z.string() })),
  rows: z.array(z.record(z.string(), z.json())),
  rowCount: z.number().optional(),
  truncated: z.boolean(),
});

/**
 * The rows of a batch that has succeeded. Its output has only the first few, and a bad one may come after them.
 * Undefined if Snowflake no longer has them.
 */
export async function readRows(
  { output }: JobStatus & { state: 'succeeded' },
  call: SnowflakeCall,
): Promise<Rows | undefined> {
  const { statements, rows, rowCount, truncated } = outputSchema.parse(output);
  const queryId = statements.at(-1)?.queryId;
  if (queryId === undefined) return undefined;
  if (!truncated && rowCount !== undefined) return { queryId, rows, rowCount };
  const asked = await askHandle(queryId, call);
  if (asked.state !== 'succeeded') return undefined;
  const all = firstRows(asked.result, { rows: Number.POSITIVE_INFINITY, bytes: Number.POSITIVE_INFINITY });
  // A partial result's count cannot prove that there are no more rows.
  if (all.rowCount === undefined || (asked.partial && !all.truncated)) return undefined;
  return { queryId, rows: all.rows, rowCount: all.rowCount };
}
