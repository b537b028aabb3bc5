import { DAY } from '../../model/time/time.js';
import type { Query, SnowflakeError, SnowflakeResult } from './batch.js';

export interface HistoryEntry extends Query {
  tag: string;
  session: number;
  /** An `execution_status` to show in place of the true one. */
  status?: string;
}

export const HISTORY_DENIED: SnowflakeError = {
  code: '003001',
  sqlState: '42501',
  message: 'SQL access control error:\nInsufficient privileges to operate on schema INFORMATION_SCHEMA',
};

const WEEK_MS = 7 * DAY;
const COLUMNS = [
  'PAGE_SIZE',
  'QUERY_ID',
  'SESSION_ID',
  'START_MS',
  'EXECUTION_STATUS',
  'ERROR_CODE',
  'ERROR_MESSAGE',
  'QUERY_TEXT',
];

/** The stand-in runs no SQL. It knows the one form in which Relatch searches history, and reads that form's arguments. */
export function isHistorySearch(sql: string): boolean {
  return sql.startsWith('WITH page AS (') && sql.includes('.INFORMATION_SCHEMA.QUERY_HISTORY_BY_USER(');
}

export function searchHistory(sql: string, entries: HistoryEntry[], now: number): SnowflakeResult | SnowflakeError {
  const argument = (name: string) => {
    const digits = new RegExp(`${name} => (?:TO_TIMESTAMP_LTZ\\()?(-?\\d+)`).exec(sql)?.[1];
    return digits === undefined ? undefined : Number(digits);
  };
  const from = argument('END_TIME_RANGE_START') ?? now - WEEK_MS;
  const to = argument('END_TIME_RANGE_END');
  const limit = argument('RESULT_LIMIT') ?? 100;
  const [, column, value] = /ON hit\.(query_tag|query_id) = '([^']*)'/.exec(sql) ?? [];
  if (from < now - WEEK_MS) {
    return { code: '090244', sqlState: '22023', message: 'Cannot retrieve data from more than 7 days ago.' };
  }
  if (limit > 10_000 || !column) return { code: '001003', sqlState: '42000', message: 'SQL compilation error' };

  const page = entries
    .filter(({ endedAt }) => (endedAt === undefined ? to === undefined : endedAt >= from && endedAt <= (to ?? now)))
    .sort((a, b) => a.startedAt - b.startedAt)
    .slice(-limit);
  const rows = page
    .filter((entry) => (column === 'query_id' ? entry.id : entry.tag) === value)
    .sort((a, b) => a.startedAt - b.startedAt || b.text.length - a.text.length)
    .slice(0, Number(/\nLIMIT (\d+)/.exec(sql)?.[1] ?? limit))
    .map(({ id, session, startedAt, endedAt, error, text, status }) => [
      id,
      String(session),
      String(startedAt),
      status ?? (endedAt === undefined ? 'RUNNING' : error ? 'FAILED_WITH_ERROR' : 'SUCCESS'),
      error ? String(Number(error.code)) : null,
      error?.message ?? null,
      text.slice(0, 100_000),
    ]);
  const joined = rows.length > 0 ? rows : [COLUMNS.slice(1).map(() => null)];
  return { columns: COLUMNS, rows: joined.map((row) => [String(page.length), ...row]) };
}
