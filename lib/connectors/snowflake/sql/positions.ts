import { type QUOTING_KINDS, type Token, tokensOf } from './tokens.js';

/** What the tokens so far say about the next one. */
interface Reading {
  /** The last three tokens, nearest first, without comments. */
  previous: readonly string[];
  /** The first token of the statement. */
  verb: string;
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
  context: 'code' | (typeof QUOTING_KINDS)[number];
  /** The character before the template, and the two after it. Another template reads as `_`. */
  before: string;
  after: string;
  /** The token that holds the template, and whether the template is its first character. */
  token: string;
  startsToken: boolean;
  /** In a string, directly after an escape that the template's first character would continue. */
  midEscape: boolean;
}

const OPEN_ESCAPE = /\\(?:x[\da-f]?|u[\da-f]{0,3}|[0-7]{1,2})?$/i;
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
    inPath: false,
    braces: 0,
    besideLocation: false,
    ambiguity: undefined,
  };

  for (const token of tokensOf(sql)) {
    const { kind, text, start } = token;
    const space = sql.slice(end, start);
    end = start + text.length;
    if (space !== '') reading.inPath = false;
    if (/[\r\n]/.test(space)) reading.besideLocation = false;
    if (isAmbiguous(token)) reading.ambiguity ??= text;
    const stageName = kind === 'stagePath' ? text.search(/["/]|$/) : 0;
    while (gap < end) {
      const textBefore = texts[positions.length] ?? '';
      positions.push({
        ...reading,
        context: gap < start + stageName || kind === 'word' || kind === 'mark' ? 'code' : kind,
        before: sql.charAt(gap - 1),
        after: sql.slice(gap + 1, gap + 3),
        token: text,
        startsToken: gap === start,
        midEscape: kind === 'string' && OPEN_ESCAPE.test(textBefore.replaceAll('\\\\', '_')),
      });
      gap += 1 + (texts[positions.length]?.length ?? 0);
    }
    if (kind !== 'comment') advance(reading, token, sql.charAt(start - 1));
  }
  return positions;
}

/** Snowflake does not document whether these marks keep their meaning inside a name or an unquoted path. */
function isAmbiguous({ kind, text }: Token): boolean {
  if (kind === 'word') return text.includes('$$');
  if (kind === 'stagePath') return /--|\/\/|\/\*|\$\$|'/.test(text);
  return kind === 'location' && (!KNOWN_LOCATION.test(text) || /\$\$|['"]/.test(text));
}

function advance(reading: Reading, { kind, text }: Token, before: string): void {
  const startsPath = text === ':' && reading.braces === 0 && /[\p{L}\p{N}_$")\]]/u.test(before);
  const continuesPath = reading.inPath && (text === '.' || kind === 'word' || kind === 'quotedName');
  reading.inPath = startsPath || continuesPath || text === ']';
  if (text === '{') reading.braces += 1;
  if (text === '}') reading.braces = Math.max(0, reading.braces - 1);
  reading.besideLocation = kind === 'location' || (reading.besideLocation && text !== ';');
  reading.verb = text === ';' ? '' : reading.verb || text;
  reading.previous = [text, ...reading.previous.slice(0, 2)];
}
