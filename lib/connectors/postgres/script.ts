import { type Statement, splitStatements, splitWrittenStatements } from '../sql/statements.js';
import { STATEMENT_RULES } from './dialect/statements.js';

// What a task's SQL may hold, and how it is sent.

export const WITHOUT_TRANSACTION = 'Give it a task with transaction: false, whose SQL begins at most once';

const NEEDS_NO_TRANSACTION =
  /^(?:VACUUM|ALTER SYSTEM|(?:CREATE|DROP) (?:DATABASE|TABLESPACE)|(?:CREATE(?: UNIQUE)? INDEX|DROP INDEX|REINDEX \w+) CONCURRENTLY)\b/;
/** Under any other value, Postgres would find a string's end elsewhere than where the templates were escaped for. */
const CHANGES_QUOTING =
  /^SET (?:SESSION |LOCAL )?(?:standard_conforming_strings\b(?! \S+ '?(?:on|true)\b)|(?:client_encoding\b|NAMES\b)(?!.*\bUTF-?8))/i;

/** Why SQL, as it was written or with its templates filled, cannot run. */
export function scriptProblem(sql: string, isOneTransaction: boolean): string | undefined {
  const statements = splitWrittenStatements(STATEMENT_RULES, sql);
  const problem = statements.map(statementProblem).find(Boolean);
  if (problem) return problem;
  if (statements.findLast(({ kind }) => ['begin', 'commit', 'rollback'].includes(kind))?.kind === 'begin') {
    return 'leaves a transaction open. End it with COMMIT';
  }
  if (!isOneTransaction) return undefined;
  const outside = statements.map(({ outline }) => NEEDS_NO_TRANSACTION.exec(outline)?.[0]).find(Boolean);
  if (outside) return `has ${outside}, which cannot run in a transaction. ${WITHOUT_TRANSACTION}`;
  const last = statements.at(-1);
  return statements.some((each) => each.kind === 'rollback' || (each.kind === 'commit' && each !== last))
    ? `ends its transaction itself, so it cannot commit exactly once. Keep only a last COMMIT, or split it into tasks. Or: ${WITHOUT_TRANSACTION}`
    : undefined;
}

function statementProblem({ tokens, outline }: Statement): string | undefined {
  const words = tokens.map(({ text }) => text);
  const command = words.indexOf('\\');
  if (command >= 0) return `has \\${words[command + 1] ?? ''}, which is a command of psql and not SQL. Take it out`;
  if (/^COPY\b.* FROM STDIN\b/.test(outline)) {
    return 'has COPY FROM STDIN, and a task has no input to copy. Use INSERT, or load the file with runPython';
  }
  return CHANGES_QUOTING.test(words.join(' '))
    ? 'changes how Postgres reads strings. Leave standard_conforming_strings on, and client_encoding UTF8'
    : undefined;
}

export interface Script {
  /** Each with the line on which it starts. */
  statements: { text: string; line: number }[];
  /** As in `ISOLATION LEVEL SERIALIZABLE`, if the script asks for one. It must be set before the marker is written. */
  isolation: string;
}

/** In one transaction, the script's last COMMIT is left out: Relatch's own takes its place. */
export function scriptOf(sql: string, isOneTransaction: boolean): Script {
  const all = splitStatements(STATEMENT_RULES, sql);
  const modes = all.filter(({ kind, outline }) => kind === 'begin' || outline.startsWith('SET TRANSACTION'));
  const isolation = modes.map(({ outline }) => /ISOLATION LEVEL (?:SERIALIZABLE|\w+ \w+)/.exec(outline)?.[0]);
  let [line, counted] = [1, 0];
  const statements = all
    .filter(({ kind }) => !isOneTransaction || kind !== 'commit')
    .map(({ tokens, end }) => {
      const start = tokens[0]?.start ?? end;
      line += lineBreaksIn(sql.slice(counted, start));
      counted = start;
      return { text: sql.slice(start, end), line };
    });
  return { statements, isolation: isolation.findLast(Boolean) ?? '' };
}

export function lineBreaksIn(text: string): number {
  return text.split('\n').length - 1;
}
