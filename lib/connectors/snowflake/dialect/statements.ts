import type { StatementKind, StatementRules } from '../../sql/statements.js';
import { splitStatements } from '../../sql/statements.js';
import { lexer } from './lexer.js';

const KINDS: [RegExp, StatementKind][] = [
  [/^(?:CALL\b|WITH \S+ AS PROCEDURE\b)/, 'call'],
  [/^(?:SELECT\b|WITH\b|$)/, 'query'],
  [/^(?:SHOW|DESC|DESCRIBE|LIST|LS|EXPLAIN)\b/, 'listing'],
  [/^(?:USE|SET|UNSET)\b/, 'session'],
  [/^(?:INSERT|UPDATE|DELETE|MERGE|COPY|TRUNCATE)\b/, 'dml'],
  [/^(?:BEGIN|START)(?: WORK| TRANSACTION)?(?: NAME\b.*)?$/, 'begin'],
  [/^COMMIT\b/, 'commit'],
  [/^ROLLBACK\b/, 'rollback'],
  [/^(?:BEGIN|DECLARE|EXECUTE)\b/, 'script'],
];

export const STATEMENT_RULES: StatementRules = {
  lexer,
  kinds: KINDS,
  pipe: '->>',
  // A block of Snowflake Scripting that is not in quotes.
  takesTheRest: ({ kind, outline }) => kind === 'script' && !outline.startsWith('EXECUTE'),
};

export const statementsOf = (sql: string) => splitStatements(STATEMENT_RULES, sql);
