import * as z from 'zod';
import { type JsonObject, jsonBytes } from '../../model/json.js';
import { LIMITS } from '../../model/limits.js';
import { DAY } from '../../model/time/time.js';
import { listOf } from '../kit/http.js';
import { withKeys } from '../sql/columns.js';
import { handleSchema } from './api.js';

const IN_OUTPUT: { rows: number; bytes: number } = { rows: LIMITS.outputRows, bytes: LIMITS.outputListBytes };
/** More statements than fit a task, and more columns than a table has. */
const LONGEST_LIST = 50_000;

const count = z.number().optional().catch(undefined);
const columnSchema = z.object({ name: z.string(), type: z.string().default('text') });

/** A successful statement's body. A part that cannot be read counts as missing, since the statement still succeeded. */
export const resultSchema = z.object({
  statementHandles: listOf(handleSchema, LONGEST_LIST).catch([]),
  resultSetMetaData: z
    .object({ numRows: count, rowType: listOf(columnSchema, LONGEST_LIST) })
    .optional()
    .catch(undefined),
  data: z.array(z.unknown()).catch([]),
  stats: z.object({ numRowsInserted: count, numRowsUpdated: count, numRowsDeleted: count }).catch({}),
});
export type Result = z.output<typeof resultSchema>;

export type FirstRows = { rows: JsonObject[]; rowCount?: number; truncated: boolean };

export function dmlCounts({ stats }: Result): Record<string, number> {
  return {
    ...(stats.numRowsInserted !== undefined && { rowsInserted: stats.numRowsInserted }),
    ...(stats.numRowsUpdated !== undefined && { rowsUpdated: stats.numRowsUpdated }),
    ...(stats.numRowsDeleted !== undefined && { rowsDeleted: stats.numRowsDeleted }),
  };
}

const cellsSchema = listOf(z.string().nullable(), LONGEST_LIST);

/** Whole rows, as many as fit: a shortened cell could pass for a real value in a later task. */
export function firstRows({ resultSetMetaData, data }: Result, most = IN_OUTPUT): FirstRows {
  if (!resultSetMetaData) return { rows: [], truncated: true };
  const { rowType, numRows: rowCount = data.length } = resultSetMetaData;
  const columns = withKeys(rowType).map(({ key, type }) => ({ key, type: type.toLowerCase() }));

  const rows: JsonObject[] = [];
  let bytes = 0;
  for (const given of data.slice(0, most.rows)) {
    const cells = cellsSchema.safeParse(given).data;
    if (!cells) break;
    const row = Object.fromEntries(columns.map(({ key, type }, index) => [key, readable(cells[index] ?? null, type)]));
    bytes += jsonBytes(row) + 1;
    if (bytes > most.bytes) break;
    rows.push(row);
  }
  return { rows, rowCount, truncated: rows.length < rowCount };
}

/** Dates come as days since the epoch, and times as seconds, which no later task could use. */
function readable(cell: string | null, type: string): string | null {
  if (cell === null) return null;
  if (type === 'date' && /^-?\d{1,7}$/.test(cell)) return new Date(Number(cell) * DAY).toISOString().slice(0, -14);
  const parts = type.startsWith('time') ? /^(-?\d{1,12})(?:\.(\d{1,9}))?(?: \d+)?$/.exec(cell) : null;
  if (!parts) return cell;
  const nanos = BigInt(`${parts[1]}${(parts[2] ?? '').padEnd(9, '0')}`);
  const fraction = ((nanos % 10n ** 9n) + 10n ** 9n) % 10n ** 9n;
  const seconds = new Date(Number((nanos - fraction) / 10n ** 6n)).toISOString().slice(0, -5);
  const text = seconds + `.${String(fraction).padStart(9, '0')}`.replace(/\.?0*$/, '');
  if (type === 'time') return text.slice(11);
  return type === 'timestamp_ntz' ? text : `${text}Z`;
}
