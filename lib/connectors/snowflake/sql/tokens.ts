// Snowflake's SQL as tokens.

export const QUOTING_KINDS = ['comment', 'string', 'quotedName', 'dollarBlock', 'stagePath', 'location'] as const;

export interface Token {
  kind: (typeof QUOTING_KINDS)[number] | 'word' | 'mark';
  text: string;
  start: number;
}

// Every closing mark is optional, so no alternative fails after a long scan and the time stays linear.
const PATTERNS = [
  String.raw`(?<comment>(?:--|//)[^\r\n]*|/\*.*?(?:\*/|$))`,
  String.raw`(?<string>'(?:[^'\\]+|\\.|'')*'?)`,
  '(?<quotedName>"(?:[^"]+|"")*"?)',
  String.raw`(?<dollarBlock>\$\$.*?(?:\$\$|$))`,
  String.raw`(?<stagePath>@(?:"[^"]*"?|[^\s;,()'"]+)*'?)`,
  // In an unquoted s3://bucket/path, the slashes start no comment.
  String.raw`(?<location>\w+://[^\s;,()'"]*['"]?)`,
  String.raw`(?<word>[\p{L}\p{N}_$]+)`,
  String.raw`\S`,
];
const TOKEN = new RegExp(PATTERNS.join('|'), 'gsu');
const TOKEN_OR_TEMPLATE_COMMENT = new RegExp([String.raw`(?<note>\{#.*?(?:#\}|$))`, ...PATTERNS].join('|'), 'gsu');

export function* tokensOf(sql: string): Generator<Token> {
  for (const { 0: text, index: start, groups = {} } of sql.matchAll(TOKEN)) {
    const kind = QUOTING_KINDS.find((name) => groups[name] !== undefined) ?? (groups.word ? 'word' : 'mark');
    yield { kind, text, start };
  }
}

/** The start and end of each `{# comment #}` in code. */
export function templateComments(sql: string): [number, number][] {
  const notes: [number, number][] = [];
  for (const { 0: text, index, groups } of sql.matchAll(TOKEN_OR_TEMPLATE_COMMENT)) {
    if (groups?.note) notes.push([index, index + text.length]);
  }
  return notes;
}

/** The tokens of `sql`, without its comments of either kind and the semicolons at either end. */
export function sqlTokens(sql: string): string[] {
  const tokens: string[] = [];
  for (const { 0: text, groups } of sql.matchAll(TOKEN_OR_TEMPLATE_COMMENT)) {
    if (!groups?.comment && !groups?.note) tokens.push(text);
  }
  const isCode = (token: string) => token !== ';';
  return tokens.slice(tokens.findIndex(isCode), tokens.findLastIndex(isCode) + 1);
}
