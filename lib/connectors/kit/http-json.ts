import { randomUUID } from 'node:crypto';
import { isInteger, stringify } from 'lossless-json';

/** An escape, a quote, or a number of 16 digits or more: the shortest that can be rounded. */
const TOKEN = /\\.|"|(?<![\d.eE+-])-?[1-9]\d{15}[\d.eE+-]*/g;
/** Longer than any id or count. Making a `bigint` of millions of digits would take seconds. */
const MAX_DIGITS = 100;

/**
 * Parses JSON. An integer that a `number` would round becomes a `bigint`.
 *
 * The parser of lossless-json builds strings a character at a time, and takes over 500 MB for a reply at the size
 * limit. So those integers go through `JSON.parse` as marked strings.
 */
export function parseJson(text: string): unknown {
  const mark = randomUUID();
  const parts: string[] = [];
  let copied = 0;
  let inString = false;
  for (const { 0: token, index } of text.matchAll(TOKEN)) {
    if (token === '"') inString = !inString;
    else if (!inString && token.length <= MAX_DIGITS && isInteger(token) && !Number.isSafeInteger(Number(token))) {
      parts.push(text.slice(copied, index), `"${mark}${token}"`);
      copied = index + token.length;
    }
  }
  if (parts.length === 0) return JSON.parse(text);
  return JSON.parse(parts.join('') + text.slice(copied), (_, value: unknown) =>
    typeof value === 'string' && value.startsWith(mark) ? BigInt(value.slice(mark.length)) : value,
  );
}

/** Writes JSON. A `bigint` becomes a number with all its digits. */
export function stringifyJson(value: unknown): string {
  return stringify(value) ?? 'null';
}
