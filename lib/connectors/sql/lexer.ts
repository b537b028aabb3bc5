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

export function createLexer<Kind extends string>(quoting: QuotingRules<Kind>): Lexer<Kind> {
  const kinds = Object.keys(quoting) as Kind[];
  const patterns = [
    ...kinds.map((kind) => `(?<${kind}>${quoting[kind]})`),
    String.raw`(?<word>[\p{L}\p{N}_$]+)`,
    String.raw`\S`,
  ];
  const token = new RegExp(patterns.join('|'), 'gsu');
  const tokenOrNote = new RegExp([String.raw`(?<note>\{#.*?(?:#\}|$))`, ...patterns].join('|'), 'gsu');
  return {
    *tokensOf(sql) {
      for (const { 0: text, index: start, groups = {} } of sql.matchAll(token)) {
        const kind = kinds.find((name) => groups[name] !== undefined) ?? (groups.word ? 'word' : 'mark');
        yield { kind, text, start };
      }
    },
    templateComments(sql) {
      const notes: [number, number][] = [];
      for (const { 0: text, index, groups } of sql.matchAll(tokenOrNote)) {
        if (groups?.note) notes.push([index, index + text.length]);
      }
      return notes;
    },
    sqlTokens(sql) {
      const tokens: string[] = [];
      for (const { 0: text, groups } of sql.matchAll(tokenOrNote)) {
        if (!groups?.comment && !groups?.note) tokens.push(text);
      }
      const isCode = (each: string) => each !== ';';
      return tokens.slice(tokens.findIndex(isCode), tokens.findLastIndex(isCode) + 1);
    },
  };
}
