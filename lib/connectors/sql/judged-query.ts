import type * as z from 'zod';
import type { StatementKind, StatementRules } from './statements.js';
import { splitWrittenStatements } from './statements.js';

/** Any other statement answers with a count of rows or a message, which would pass for an answer about the data. */
const GIVES_ROWS: StatementKind[] = ['query', 'listing', 'call', 'script'];

/** For a check's or a sensor's options. Only the rows of the batch's last statement are judged. */
export function checkEndsWithItsQuery(rules: StatementRules, sql: string, context: z.RefinementCtx): void {
  const refuse = (message: string) => context.addIssue({ code: 'custom', path: ['sql'], message });
  const statements = splitWrittenStatements(rules, sql).filter(({ isPiped }) => !isPiped);
  const queries = statements.filter(({ kind }) => kind === 'query');
  const last = statements.at(-1);
  if (queries.length > 1) {
    refuse(
      'holds several queries, and only the last would be judged. Join them with UNION ALL, or give each its own task',
    );
  } else if (last && (!GIVES_ROWS.includes(last.kind) || queries.some((query) => query !== last))) {
    refuse(
      "must end with its query, because the last statement's result is judged. Put the others before it, or in a later task",
    );
  }
}
