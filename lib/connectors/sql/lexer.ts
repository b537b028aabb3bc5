// Splits SQL into tokens, as far as is needed to tell code from strings, quoted names and comments.

/**
 * A dialect's kinds of quoting, each with the pattern for one token. They are tried in this order. Make each closing
 * mark optional: a pattern that can fail after a long scan makes the time quadratic.
 */
export type QuotingRules<Kind extends string> = Record<Kind | 'comment', string>;

/** Standard SQL's. A dialect replaces those that it reads otherwise, and adds its own. */
export const STANDARD_QUOTING = {
  comment: String.raw`--[^\r\n]*|/\*.*?(?:\*/|$)`,
  string: `'(?:[^']+|'')*'?`,
  quotedName: '"(?:[^"]+|"")*"?',
};

export interface Token<Kind extends string = string> {
  kind: Kind | 'comment' | 'word' | 'mark';
  text: string;
  start: number;
}

export interface Lexer<Kind extends string = string> {
  tokensOf(sql: string): Generator<Token<Kind>>;
  /** The start and end of each `{# comment #}` that stands outside the SQL's own strings and comments. */
  templateComments(sql: string): [number, number][];
  /** The text of each token, without comments of either kind and without the semicolons at either end. */
  sqlTokens(sql: string): string[];
}

export interface LexerOptions {
  /** The pattern for a keyword, an unquoted name or a number. */
  word?: string;
  /** Whether a block comment may hold others. */
  nestsComments?: boolean;
}

export function createLexer<Kind extends string>(
  quoting: QuotingRules<Kind>,
  { word = String.raw`[\p{L}\p{N}_$]+`, nestsComments }: LexerOptions = {},
): Lexer<Kind> {
  const kinds = Object.keys(quoting) as Kind[];
  const patterns = [...kinds.map((kind) => `(?<${kind}>${quoting[kind]})`), `(?<word>${word})`, String.raw`\S`];
  const token = new RegExp(patterns.join('|'), 'gsu');
  const tokenOrNote = new RegExp([String.raw`(?<note>\{#.*?(?:#\}|$))`, ...patterns].join('|'), 'gsu');

  function* scan(sql: string, pattern: RegExp) {
    const cursor = new RegExp(pattern);
    for (let match = cursor.exec(sql); match; match = cursor.exec(sql)) {
      const { index: start, groups = {} } = match;
      if (nestsComments && sql.startsWith('/*', start)) cursor.lastIndex = endOfNestedComment(sql, start);
      yield { text: sql.slice(start, cursor.lastIndex), start, groups };
    }
  }

  return {
    *tokensOf(sql) {
      for (const { text, start, groups } of scan(sql, token)) {
        const kind = kinds.find((name) => groups[name] !== undefined) ?? (groups.word ? 'word' : 'mark');
        yield { kind, text, start };
      }
    },
    templateComments(sql) {
      const notes: [number, number][] = [];
      for (const { text, start, groups } of scan(sql, tokenOrNote)) {
        if (groups.note) notes.push([start, start + text.length]);
      }
      return notes;
    },
    sqlTokens(sql) {
      const tokens: string[] = [];
      for (const { text, groups } of scan(sql, tokenOrNote)) {
        if (!groups.comment && !groups.note) tokens.push(text);
      }
      const isCode = (each: string) => each !== ';';
      return tokens.slice(tokens.findIndex(isCode), tokens.findLastIndex(isCode) + 1);
    },
  };
}

function endOfNestedComment(sql: string, start: number): number {
  let depth = 0;
  for (const { 0: mark, index } of sql.slice(start).matchAll(/\/\*|\*\//g)) {
    depth += mark === '/*' ? 1 : -1;
    if (depth === 0) return start + index + mark.length;
  }
  return sql.length;
}
