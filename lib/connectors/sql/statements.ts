import type { Lexer, Token } from './lexer.js';

// SQL as a list of statements, each with what it does to the data.

/**
 * - `query`: a `SELECT`.
 * - `listing`: `SHOW` and the like, which also only give rows.
 * - `session`: changes only the session, as `SET` does.
 * - `dml`: changes rows, all or nothing.
 * - `call`: runs a procedure, which may do anything.
 * - `script`: a block of the vendor's procedural language, or SQL that is put together as it runs.
 * - `ddl`: everything else.
 */
export type StatementKind =
  'query' | 'listing' | 'session' | 'dml' | 'call' | 'script' | 'ddl' | 'begin' | 'commit' | 'rollback';

export interface Statement {
  kind: StatementKind;
  /** Without comments. */
  tokens: Token[];
  /** Its words outside any parentheses, in upper case, with a space between two. */
  outline: string;
  /** Where it ends in the SQL: at the `;` or the pipe after it, or at the end of the text. */
  end: number;
  /** Its result goes through a pipe to the next statement. */
  isPiped: boolean;
}

export interface StatementRules {
  lexer: Lexer;
  /** A statement is of the first kind whose pattern matches its outline, and else `ddl`. */
  kinds: [RegExp, StatementKind][];
  /** An operator that hands one statement's result to the next. */
  pipe?: string;
  /** Whether a statement has semicolons of its own. Where it ends would take a parser, so it is given all the rest. */
  takesTheRest?(statement: Statement): boolean;
  /** The semicolons that end no statement, for a dialect in which the tokens alone tell. */
  innerSemicolons?(code: Token[]): Set<Token>;
}

export function splitStatements(rules: StatementRules, sql: string): Statement[] {
  const { lexer, kinds, pipe, takesTheRest, innerSemicolons } = rules;
  const code = [...lexer.tokensOf(sql)].filter(({ kind }) => kind !== 'comment');
  const inner = innerSemicolons?.(code);
  const statements: Statement[] = [];
  let from = 0;
  for (let at = 0; at <= code.length; at++) {
    const token = code[at];
    const end = token?.start ?? sql.length;
    const isPiped = pipe !== undefined && sql.startsWith(pipe, end);
    if (token && (token.text !== ';' || inner?.has(token)) && !isPiped) continue;
    if (at > from) {
      const statement = { ...classify(kinds, code.slice(from, at)), end, isPiped };
      if (takesTheRest?.(statement))
        return [...statements, { ...statement, tokens: code.slice(from), end: sql.length }];
      statements.push(statement);
    }
    // Each character of the pipe is a token.
    from = at + (isPiped ? pipe.length : 1);
  }
  return statements;
}

/** For a task's `sql` as it was written, which may hold `{# comments #}`. */
export function splitWrittenStatements(rules: StatementRules, sql: string): Statement[] {
  const notes = rules.lexer.templateComments(sql);
  const parts = [...notes, [sql.length]].map(([start], index) => sql.slice(notes[index - 1]?.[1] ?? 0, start));
  return splitStatements(rules, parts.join(' '));
}

function classify(kinds: StatementRules['kinds'], tokens: Token[]): Pick<Statement, 'kind' | 'tokens' | 'outline'> {
  const words: string[] = [];
  let depth = 0;
  for (const { kind, text } of tokens) {
    if (text === '(') depth++;
    else if (text === ')') depth--;
    else if (kind === 'word' && depth === 0) words.push(text.toUpperCase());
  }
  const outline = words.join(' ');
  const kind = tokens[0]?.text === '(' ? 'query' : (kinds.find(([form]) => form.test(outline))?.[1] ?? 'ddl');
  return { kind, tokens, outline };
}
