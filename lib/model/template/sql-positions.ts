/** Where a template stands in Snowflake SQL. */
export interface SqlPosition {
  context: 'code' | 'string' | 'quotedName' | 'comment' | 'dollarBlock' | 'stagePath';
  /** The character before the template, and the two after it. Another template reads as `_`. */
  before: string;
  after: string;
  /** The token that holds the template, and whether the template is its first character. */
  token: string;
  startsToken: boolean;
  /** The two tokens before that one, nearest first, without comments. */
  previous: readonly [string, string];
  /** In a string, directly after an escape that the template's first character would continue. */
  midEscape: boolean;
  /** An earlier token that can be read in two ways, which leaves `context` uncertain. */
  ambiguity: string | undefined;
}

// Every closing mark is optional, so no alternative fails after a long scan and the time stays linear.
const TOKEN = new RegExp(
  [
    String.raw`(?<comment>(?:--|//)[^\r\n]*|/\*.*?(?:\*/|$))`,
    String.raw`(?<string>'(?:[^'\\]+|\\.|'')*'?)`,
    '(?<quotedName>"(?:[^"]+|"")*"?)',
    String.raw`(?<dollarBlock>\$\$.*?(?:\$\$|$))`,
    String.raw`(?<stagePath>@(?:"[^"]*"?|[^\s;,()'"]+)*'?)`,
    String.raw`(?<word>[\p{L}\p{N}_$]+)`,
    String.raw`\S`,
  ].join('|'),
  'gsu',
);
const CONTEXTS = ['comment', 'string', 'quotedName', 'dollarBlock', 'stagePath'] as const;
const OPEN_ESCAPE = /\\(?:x[\da-f]?|u[\da-f]{0,3}|[0-7]{1,2})?$/i;

/** The position of each gap between `texts`, whatever the values that will fill them. */
export function sqlPositions(texts: readonly string[]): SqlPosition[] {
  const sql = texts.join('_');
  const positions: SqlPosition[] = [];
  let gap = texts[0]?.length ?? 0;
  let previous: SqlPosition['previous'] = ['', ''];
  let ambiguity: string | undefined;

  for (const { 0: token, index, groups = {} } of sql.matchAll(TOKEN)) {
    const kind = CONTEXTS.find((name) => groups[name] !== undefined) ?? 'code';
    // Snowflake does not document whether these marks keep their meaning inside a name or an unquoted stage path.
    if ((groups.word && token.includes('$$')) || (groups.stagePath && /--|\/\/|\/\*|\$\$|'/.test(token))) {
      ambiguity ??= token;
    }
    const stageName = kind === 'stagePath' ? token.search(/["/]|$/) : 0;
    while (gap < index + token.length) {
      const text = texts[positions.length] ?? '';
      positions.push({
        context: gap < index + stageName ? 'code' : kind,
        before: sql.charAt(gap - 1),
        after: sql.slice(gap + 1, gap + 3),
        token,
        startsToken: gap === index,
        previous,
        midEscape: kind === 'string' && OPEN_ESCAPE.test(text.replaceAll('\\\\', '_')),
        ambiguity,
      });
      gap += 1 + (texts[positions.length]?.length ?? 0);
    }
    if (kind !== 'comment') previous = [token, previous[0]];
  }
  return positions;
}

/** The tokens of `sql`, without its comments and the semicolons at either end. */
export function sqlTokens(sql: string): string[] {
  const tokens = [...sql.matchAll(TOKEN)].filter(({ groups }) => !groups?.comment).map(([token]) => token);
  const isCode = (token: string) => token !== ';';
  return tokens.slice(tokens.findIndex(isCode), tokens.findLastIndex(isCode) + 1);
}
