import type { Json } from '../../model/json.js';
import type { Place } from '../../model/template/dialect.js';
import { invalid } from '../../model/template/expression.js';
import { asText } from '../../model/template/values.js';

// The places of a template that every dialect treats alike.

/** Text that opens and closes nothing in any position. */
export const INERT = /^\w+(?:[-:.]\w+)*$/;
/** What `strftime` may give besides in a body of code, since the dag's author wrote its format. */
export const DATE_IN_BODY = /^\w+(?:(?:[-:./=+]|,? [-+]?)\w+)*$/;
/** What SQL reads as one thing without quotes, such as `20260301` or `raw.events_2026`. */
const NUMBER_OR_NAME = /^(?:\d+(?:\.\d+)?|[A-Za-z_]\w*(?:[.:][A-Za-z_]\w*)*)$/;
const LONGEST_NAME = 1024;

export function unescapedPlace(written: string, allowed: RegExp, problem?: string): Place {
  return {
    write(value) {
      if (allowed.test(asText(value))) return asText(value);
      throw invalid(
        `${written} ${problem ?? 'has characters that SQL would read as code. Use it in an ordinary quoted string'}`,
      );
    },
  };
}

/** In code, as `token` or a part of it. Bare, 2026-03-01 would be a subtraction, so it is quoted. Part of a name cannot be. */
export function dateOrIdPlace(written: string, token: string, quoted: Place['write']): Place {
  if (token.length > 1) {
    return unescapedPlace(
      written,
      /^\w+$/,
      'is part of an unquoted name, in which a dash, a colon or a space cannot stand. For a date use ds_nodash or ts_nodash, or put the whole name in double quotes',
    );
  }
  return { write: (value) => (NUMBER_OR_NAME.test(asText(value)) ? asText(value) : quoted(value)) };
}

export function nameText(value: Json, written: string): string {
  const text = typeof value === 'string' || typeof value === 'number' ? String(value) : '';
  if (text.trim() !== '' && text.length <= LONGEST_NAME && !/\p{Cc}/u.test(text.trim())) return text;
  throw invalid(`${written} names an object, so its value must be one line of 1 to ${LONGEST_NAME} characters`);
}
