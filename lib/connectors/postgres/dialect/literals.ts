import type { Json } from '../../../model/json.js';
import { asText } from '../../../model/template/values.js';
import { createLiterals } from '../../sql/literals.js';

// A string has no type until Postgres sees where it stands, so it also serves as a date, a number, JSON or an array.

export const { escapeString, sqlLiteral, sqlIdentifier } = createLiterals({
  escapeString: (text) => text.replaceAll("'", "''"),
  jsonLiteral: (json) => json,
  foldName: (name) => name.toLowerCase(),
});

/** Text for the inside of `E'…'`. Line breaks are escaped too, so that it cannot end a comment between the string's parts. */
export function escapeWithBackslashes(text: string): string {
  return escapeString(text).replaceAll('\\', '\\\\').replaceAll('\n', '\\n').replaceAll('\r', '\\r');
}

/** A list as Postgres reads an array from text, such as `{"a","b"}`. */
export function arrayText(list: readonly Json[]): string {
  const element = (item: Json) => {
    if (Array.isArray(item)) return arrayText(item);
    return item === null ? 'NULL' : `"${asText(item).replace(/["\\]/g, '\\$&')}"`;
  };
  return `{${list.map(element).join(',')}}`;
}
