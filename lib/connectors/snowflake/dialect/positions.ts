import { type Clause, clauseAfter } from '../../sql/names.js';
import { type QuotingKind, type SnowflakeToken, tokensOf } from './lexer.js';

/** What the tokens so far say about the next one. */
interface Reading {
  /** The last three tokens, nearest first, without comments. */
  previous: readonly string[];
  /** The first token of the statement. */
  verb: string;
  clause: Clause;
  /** The statement's LANGUAGE, which is that of its body. */
  language: string;
  /** Within the keys of a semi-structured path, such as `payload:order.id`. */
  inPath: boolean;
  /** How many object constants are open. In one, a colon follows a key and starts no path. */
  braces: number;
  /** After an unquoted location such as `s3://bucket/`, in its statement and on its line. */
  besideLocation: boolean;
  /** An earlier token that can be read in two ways, which leaves `context` uncertain. */
  ambiguity: string | undefined;
}

/** Where a template stands in Snowflake SQL. */
export interface SqlPosition extends Reading {
  context: 'code' | QuotingKind;
  /** The character before the template, and the two after it. Another template reads as `_`. */
  before: string;
  after: string;
  /** The token after the one that holds the template, without comments. */
  next: string;
  /** The token that holds the template, and whether the template is its first character. */
  token: string;
  startsToken: boolean;
  /** In a string, directly after an escape that the template's first character would continue. */
  midEscape: boolean;
  /** In a string or a `$$` block that Snowflake reads again as SQL or JSON, the position within that text. */
  inner?: { language: 'SQL' | 'JSON'; position: SqlPosition };
}

const OPEN_ESCAPE = /\\(?:x[\da-f]?|u[\da-f]{0,3}|[0-7]{1,2})?$/i;
const LANGUAGES = /^(?:JAVASCRIPT|PYTHON|JAVA|SCALA)$/i;
const KNOWN_LOCATION = /^(?:s3|s3gov|s3china|s3compat|gcs|azure|file):/i;

/** The position of each gap between `texts`, whatever the values that will fill them. */
export function sqlPositions(texts: readonly string[]): SqlPosition[] {
  const sql = texts.join('_');
  const positions: SqlPosition[] = [];
  let gap = texts[0]?.length ?? 0;
  let end = 0;
  const reading: Reading = {
    previous: [],
    verb: '',
    clause: 'other',
    language: 'SQL',
    inPath: false,
    braces: 0,
    besideLocation: false,
    ambiguity: undefined,
  };
  const outerClauses: Clause[] = [];
  /** How many of the positions have their `next`. */
  let followed = 0;

  for (const token of tokensOf(sql)) {
    const { kind, text, start } = token;
    if (kind !== 'comment') {
      for (const position of positions.slice(followed)) position.next = text;
      followed = positions.length;
    }
    const space = sql.slice(end, start);
    end = start + text.length;
    if (space !== '') reading.inPath = false;
    if (/[\r\n]/.test(space)) reading.besideLocation = false;
    if (isAmbiguous(token)) reading.ambiguity ??= text;
    const stageName = kind === 'stagePath' ? text.search(/["/]|$/) : 0;
    const held: SqlPosition[] = [];
    const gaps: number[] = [];
    while (gap < end) {
      const textBefore = texts[positions.length] ?? '';
      const position: SqlPosition = {
        ...reading,
        context: gap < start + stageName || kind === 'word' || kind === 'mark' ? 'code' : kind,
        before: sql.charAt(gap - 1),
        after: sql.slice(gap + 1, gap + 3),
        next: '',
        token: text,
        startsToken: gap === start,
        midEscape: kind === 'string' && OPEN_ESCAPE.test(textBefore.replaceAll('\\\\', '_')),
      };
      positions.push(position);
      held.push(position);
      gaps.push(gap - start);
      gap += 1 + (texts[positions.length]?.length ?? 0);
    }
    const inner = innerPositions(token, gaps, reading);
    for (const [index, position] of held.entries()) position.inner = inner[index];
    if (kind === 'comment') continue;
    reading.clause = clauseAfter(reading.clause, reading.previous[0], text, outerClauses);
    advance(reading, token, sql.charAt(start - 1));
  }
  return positions;
}

/** Whether a string here is the code of a block, a procedure or a function. */
export function startsBody({ previous: [last = ''] }: Pick<Reading, 'previous'>): boolean {
  return /^(?:AS|IMMEDIATE)$/i.test(last);
}

/** `gaps` are the offsets of the templates in the token. JSON's strings read as SQL's quoted names. */
function innerPositions({ kind, text }: SnowflakeToken, gaps: number[], reading: Reading): SqlPosition['inner'][] {
  if (gaps.length === 0 || (kind !== 'string' && kind !== 'dollarBlock')) return [];
  const [last, callee = ''] = reading.previous;
  const isJson = last === '(' && /^(?:TRY_)?PARSE_JSON$/i.test(callee);
  if (!isJson && !(startsBody(reading) && /^SQL$/i.test(reading.language))) return [];
  const quote = kind === 'string' ? "'" : '$$';
  const body = text.endsWith(quote) ? text.slice(0, -quote.length) : text;
  const texts = [quote.length - 1, ...gaps].map((gap, index) => body.slice(gap + 1, gaps[index]));
  const positions = sqlPositions(kind === 'string' ? texts.map(unescaped) : texts);
  return positions.map((position) => ({ language: isJson ? 'JSON' : 'SQL', position }));
}

/** Undoes those escapes of a string that change where its tokens end. */
function unescaped(text: string): string {
  return text.replace(/''|\\./gs, (pair) => (/^\\[nr]$/.test(pair) ? '\n' : pair.charAt(1)));
}

/** Snowflake does not document whether these marks keep their meaning inside a name or an unquoted path. */
function isAmbiguous({ kind, text }: SnowflakeToken): boolean {
  if (kind === 'word') return text.includes('$$');
  if (kind === 'stagePath') return /--|\/\/|\/\*|\$\$|'/.test(text);
  return kind === 'location' && (!KNOWN_LOCATION.test(text) || /\$\$|['"]/.test(text));
}

function advance(reading: Reading, { kind, text }: SnowflakeToken, before: string): void {
  const startsPath = text === ':' && reading.braces === 0 && /[\p{L}\p{N}_$")\]]/u.test(before);
  const continuesPath = reading.inPath && (text === '.' || kind === 'word' || kind === 'quotedName');
  reading.inPath = startsPath || continuesPath || text === ']';
  if (text === '{') reading.braces += 1;
  if (text === '}') reading.braces = Math.max(0, reading.braces - 1);
  reading.besideLocation = kind === 'location' || (reading.besideLocation && text !== ';');
  reading.verb = text === ';' ? '' : reading.verb || text;
  if (text === ';') reading.language = 'SQL';
  else if (/^LANGUAGE$/i.test(reading.previous[0] ?? '') && LANGUAGES.test(text)) reading.language = text;
  reading.previous = [text, ...reading.previous.slice(0, 2)];
}
