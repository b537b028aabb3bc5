import type { Statement } from '../sql/statements.js';
import { splitWrittenStatements } from '../sql/statements.js';
import { STATEMENT_RULES, statementsOf } from './dialect/statements.js';

// A batch is not atomic. This works out, from its text, which changes of rows a second run would make again.

type Batch = { statement: string; repeatable?: boolean };

const STATEMENTS_NAMED = 5;
const NAME_LENGTH = 80;

/** DDL that fills a table which outlasts the session, or puts one table's rows under another's name. */
const MOVES_ROWS =
  /^CREATE(?: OR REPLACE)?(?: TRANSIENT| ICEBERG| HYBRID)? TABLE\b.* AS\b|^ALTER\b.* (?:SWAP WITH|RENAME TO)\b/;
/** A script is not parsed, so any of these words counts, even in a string. */
const MAY_CHANGE_ROWS = /\b(?:INSERT|UPDATE|DELETE|MERGE|COPY|TRUNCATE|CALL|EXECUTE|CREATE|ALTER)\b/i;

const FAILED_AT = /failed on statement "(.{0,40}?)(?:\.\.\.)?" \(at line (\d+), position (\d+)\)/s;
const NOTHING_RAN = /^000008[^:]*: Actual statement count/;

const IF_REPEATABLE = 'If the batch can safely run twice, set repeatable: true.';
const IF_NOT = 'If not, put all of its changes between one BEGIN and COMMIT.';

/** For a batch that ended with this error: why it must not be retried, if so. */
export function unrepeatableAfter(request: Batch, error: string): string | undefined {
  if (request.repeatable || NOTHING_RAN.test(error)) return undefined;
  const statements = statementsOf(request.statement);
  const offset = offsetOfFailure(request.statement, error);
  const located = statements.findIndex(({ end, isPiped }) => end > offset && !isPiped);
  // A timeout or a cancel names no statement. All but the last may then have run.
  const { committed } = changesUpTo(statements, located < 0 ? statements.length - 1 : located);
  const fitsTransaction = committed.every(({ kind }) => kind === 'dml' || kind === 'call');
  return describe(request.statement, committed, fitsTransaction ? `${IF_REPEATABLE} ${IF_NOT}` : IF_REPEATABLE);
}

/** The same for a batch that may have run to its end. */
export function unrepeatableAfterAll({ statement, repeatable }: Batch): string | undefined {
  return repeatable
    ? undefined
    : describe(statement, changesUpTo(statementsOf(statement), Infinity).committed, IF_REPEATABLE);
}

/** Snowflake reports such a batch as a success, and then rolls its transaction back. */
export function endsUncommitted(sql: string): boolean {
  return changesUpTo(splitWrittenStatements(STATEMENT_RULES, sql), Infinity).uncommitted.length > 0;
}

/** Where the message places the failed statement. It counts only if the text there is what the message quotes. */
function offsetOfFailure(sql: string, error: string): number {
  const [, quoted, line, position] = FAILED_AT.exec(error) ?? [];
  if (!quoted) return Infinity;
  const linesBefore = sql.split('\n', Number(line) - 1);
  const offset = linesBefore.reduce((sum, { length }) => sum + length + 1, Number(position));
  return sql.startsWith(quoted, offset) ? offset : Infinity;
}

/**
 * The changes made so far, if the statement at `failedAt` does not finish. A procedure that fails is taken as
 * one unit of work, like any other vendor's job: what it does inside cannot be seen from here.
 */
function changesUpTo(statements: Statement[], failedAt: number): Record<'committed' | 'uncommitted', Statement[]> {
  const committed: Statement[] = [];
  let open: Statement[] | undefined;
  const commit = () => {
    for (const statement of open ?? []) committed.push(statement);
    open = undefined;
  };
  for (const [index, statement] of statements.slice(0, failedAt + 1).entries()) {
    const { kind } = statement;
    const isFinished = index < failedAt;
    // In Snowflake, DDL commits an open transaction before it runs, and a script may hold some.
    if (kind === 'ddl' || kind === 'script' || (kind === 'commit' && isFinished)) commit();
    else if (kind === 'rollback') open = undefined;
    else if (kind === 'begin') open ??= [];
    if ((isFinished || kind === 'script') && changesRows(statement)) (open ?? committed).push(statement);
  }
  return { committed, uncommitted: open ?? [] };
}

function changesRows({ kind, outline, tokens }: Statement): boolean {
  if (kind === 'ddl') return MOVES_ROWS.test(outline);
  if (kind !== 'script') return kind === 'dml' || kind === 'call';
  const isInPlainView = !outline.startsWith('EXECUTE') || /^(?:\$\$|')/.test(tokens[2]?.text ?? '');
  return !isInPlainView || tokens.slice(1).some(({ text }) => MAY_CHANGE_ROWS.test(text));
}

function describe(sql: string, committed: Statement[], advice: string): string | undefined {
  if (committed.length === 0) return undefined;
  const named = committed.slice(0, STATEMENTS_NAMED).map((statement) => nameOf(sql, statement));
  if (committed.length > named.length) named.push(`${committed.length - named.length} more`);
  return (
    `These statements may have committed: ${named.join(', ')}. Relatch does not retry the batch, and starting the run ` +
    `again runs all of it. First undo them, or finish the work yourself and mark the task succeeded. ${advice}`
  );
}

/** Its verb and its object. The values after them are left out, because errors are sent on in alerts. */
function nameOf(sql: string, { tokens }: Statement): string {
  const stop = tokens.findIndex(
    ({ kind, text }) =>
      !(kind === 'word' || kind === 'quotedName' || text === '.') ||
      /^(?:AS|SELECT|SET|USING|VALUES|WHERE)$/i.test(text),
  );
  const words = tokens.slice(0, stop < 0 ? undefined : stop).map(({ text }) => text);
  const line = sql.slice(0, tokens[0]?.start).split('\n').length;
  return `${words.join(' ').replaceAll(' . ', '.').slice(0, NAME_LENGTH)} (line ${line})`;
}
