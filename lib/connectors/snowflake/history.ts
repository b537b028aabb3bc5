import * as z from 'zod';
import { DAY, HOUR, MINUTE } from '../../model/time/time.js';
import { ConnectorError } from '../connector-error.js';
import { listOf, type Reply } from '../kit/http.js';
import { answerSchema, describeAnswer, handleSchema, noAnswer, type SnowflakeCall, statements } from './api.js';
import type { SessionContext } from './credentials.js';
import { sqlTokens } from './dialect/lexer.js';
import { sqlLiteral } from './dialect/literals.js';
import { statementsOf } from './dialect/statements.js';
import { NOT_FOUND } from './handle.js';
import type { StatementRequest } from './request.js';

export const LAG_SECONDS = 60;
const PAGE_SIZE = 10_000;
const CLOCK_SKEW_MS = 5 * MINUTE;
/** Snowflake refuses a range that starts more than seven days ago. */
const REACH_MS = 7 * DAY - HOUR;
/** Just under the limit on one HTTP request, so that no search outlives its caller. */
const SEARCH_TIMEOUT_SECONDS = 18;
/** History keeps 100K characters of a statement. */
const SURELY_KEPT_LENGTH = 90_000;
/** Insufficient privileges; an object that does not exist or is not authorized; no warehouse. */
const DENIED_STATES = ['42501', '02000', '57P03'];

const SETS_TAG = /^ALTER SESSION\b.* QUERY_TAG\b/;

const cell = z.string().nullable();
const rowSchema = z.tuple([z.string().regex(/^\d+$/), handleSchema.nullable(), cell, cell, cell, cell, cell, cell]);
const pageSchema = z.object({ data: listOf(rowSchema).refine((rows) => rows.length > 0, 'it has no row') });

export interface HistoryRow {
  id: string;
  session: string;
  startedAt: number;
  status: string;
  errorCode: string;
  errorMessage: string;
  text: string;
}

export interface History {
  /** Oldest first. */
  rows: HistoryRow[];
  /** Why rows may be missing, if they may. */
  gap?: 'fullPage' | 'tooOld';
}

type Filter = { column: 'query_tag' | 'query_id'; value: string };

/** The current user's queries that match, among those that were running at or after `since`. */
export async function searchHistory(
  filter: Filter,
  context: SessionContext,
  since: number,
  call: SnowflakeCall,
): Promise<History> {
  const from = Math.max(since - CLOCK_SKEW_MS, call.now() - REACH_MS);
  const page = await readPage(filter, context, { from }, call);
  if (!page.full) return { rows: page.rows, gap: from > since ? 'tooOld' : undefined };

  // Later queries can crowd ours off the page. A shorter range may show it, though it cannot prove it absent.
  let { rows } = page;
  for (const to of [since + 3 * HOUR, since + 10 * MINUTE]) {
    if (rows.length === 0 && from < to && to < call.now())
      ({ rows } = await readPage(filter, context, { from, to }, call));
  }
  return { rows, gap: 'fullPage' };
}

/** The batches that carry the request's tag, oldest first. An empty list proves that history has none. */
export async function findBatches(request: StatementRequest, since: number, call: SnowflakeCall): Promise<string[]> {
  const history = await searchHistory(
    { column: 'query_tag', value: request.parameters.query_tag },
    request,
    since,
    call,
  );
  const batches = pickBatches(history, request.statement, call.now());
  if (batches.length > 0) return batches;
  if (statementsOf(request.statement).some(({ outline }) => SETS_TAG.test(outline))) {
    const message =
      'The batch changes QUERY_TAG, by which Relatch searches query history, so history cannot show that it never arrived.';
    throw new ConnectorError('SnowflakeHistoryInconclusive', message);
  }
  if (history.rows.length === 0 && !history.gap) return [];
  if (history.gap === 'tooOld') {
    const message = "Snowflake's query history reaches back seven days, and this request was sent before that.";
    throw new ConnectorError('SnowflakeHistoryExpired', message, { persistence: 'final' });
  }
  throw new ConnectorError(
    'SnowflakeHistoryInconclusive',
    history.gap === 'fullPage'
      ? `This Snowflake user has run over ${PAGE_SIZE} queries since the request was sent, so query history cannot show that it never arrived. Give Relatch a user of its own.`
      : "Snowflake's query history shows statements of this batch, but not yet the batch itself.",
  );
}

/** Children inherit the tag, and history has no column that marks a parent, so the batch is known by its text. */
function pickBatches({ rows, gap }: History, statement: string, now: number): string[] {
  const whole = outline(statement);
  const bySession = new Map<string, string>();
  for (const { id, session, text } of rows) {
    const isBatch = outline(text) === whole || (text.length > SURELY_KEPT_LENGTH && statement.includes(text));
    if (isBatch && !bySession.has(session)) bySession.set(session, id);
  }
  if (bySession.size > 0) return [...bySession.values()];

  // History can also redact a text. Once it is complete, its first row is the batch, unless it reads as a part of it.
  const [first] = rows;
  const complete = first !== undefined && !gap && now - first.startedAt > LAG_SECONDS * 1000;
  return complete && !(first.text && whole.includes(outline(first.text))) ? [first.id] : [];
}

/** SQL without what history may alter: comments, spacing, and strings, in which it masks secrets. */
function outline(sql: string): string {
  return sqlTokens(sql)
    .map((token) => (token.startsWith("'") ? "''" : token))
    .join(' ');
}

async function readPage(
  filter: Filter,
  { warehouse, database, role }: SessionContext,
  range: { from: number; to?: number },
  call: SnowflakeCall,
): Promise<{ rows: HistoryRow[]; full: boolean }> {
  const source = database ?? 'SNOWFLAKE';
  const json = {
    statement: historySql(filter, source, range),
    timeout: SEARCH_TIMEOUT_SECONDS,
    warehouse,
    role,
    parameters: { query_tag: 'relatch-history', use_cached_result: 'false' },
  };
  let reply = await statements({ method: 'POST', json }, call);
  const handle = reply.status === 202 && reply.match(answerSchema)?.statementHandle;
  if (handle) reply = await statements({ method: 'GET', path: `/${handle}` }, call);
  if (reply.status !== 200) throw searchError(reply, source, role);

  const { data } = reply.parse(pageSchema);
  const rows = data.flatMap(([, id, session, startedAt, status, errorCode, errorMessage, text]) =>
    id === null
      ? []
      : {
          id,
          session: session ?? '',
          startedAt: Number(startedAt),
          status: status?.toUpperCase() ?? '',
          errorCode: errorCode?.padStart(6, '0') ?? '',
          errorMessage: errorMessage ?? '',
          text: text ?? '',
        },
  );
  return { rows, full: Number(data[0]?.[0]) >= PAGE_SIZE };
}

/** RESULT_LIMIT applies before any filter, so the outer join returns the page's size even when nothing matches. */
function historySql({ column, value }: Filter, database: string, { from, to }: { from: number; to?: number }): string {
  const end = to === undefined ? '' : `, END_TIME_RANGE_END => TO_TIMESTAMP_LTZ(${Math.ceil(to)}, 3)`;
  return `WITH page AS (
  SELECT * FROM TABLE("${database.replaceAll('"', '""')}".INFORMATION_SCHEMA.QUERY_HISTORY_BY_USER(
    END_TIME_RANGE_START => TO_TIMESTAMP_LTZ(${Math.floor(from)}, 3)${end}, RESULT_LIMIT => ${PAGE_SIZE}))
)
SELECT total.page_size, hit.query_id, hit.session_id, DATE_PART(EPOCH_MILLISECOND, hit.start_time),
  hit.execution_status, hit.error_code, hit.error_message, hit.query_text
FROM (SELECT COUNT(*) AS page_size FROM page) AS total
LEFT JOIN page AS hit ON hit.${column} = ${sqlLiteral(value)}
ORDER BY hit.start_time, LENGTH(hit.query_text) DESC
LIMIT 20`;
}

function searchError(reply: Reply, database: string, role: string | undefined): ConnectorError {
  const answer = reply.match(answerSchema);
  if (!answer || ![202, 408, 422].includes(reply.status)) return noAnswer(reply);
  if (answer.code === NOT_FOUND || !DENIED_STATES.includes(answer.sqlState ?? '')) {
    const message = `The search of Snowflake's query history gave no result: ${describeAnswer(answer)}`;
    return new ConnectorError('SnowflakeHistoryInconclusive', message);
  }
  return new ConnectorError(
    'SnowflakeHistoryDenied',
    `${role ? `Role ${role}` : "The user's default role"} may not read query history (${database}.INFORMATION_SCHEMA.QUERY_HISTORY_BY_USER), which is how Relatch finds a batch after a crash. It needs USAGE on database ${database} and on a warehouse. Snowflake said ${describeAnswer(answer)}`,
    { persistence: 'final' },
  );
}
