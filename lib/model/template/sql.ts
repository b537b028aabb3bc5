import type { Json } from '../json.js';
import { escapeString, sqlIdentifier, sqlLiteral } from './sql-literals.js';
import type { SqlPosition } from './sql-positions.js';
import { type Expression, invalid } from './syntax.js';
import { asText } from './values.js';

export type Writer = (value: Json) => string;

const WORD = /^[\p{L}\p{N}_$]/u;
const QUOTE = /^['"]/;
/** Text that opens and closes nothing in any position. */
const INERT = /^\w+(?:[-:.]\w+)*$/;
const LONGEST_NAME = 1024;

/** How to write a template's value at its position. Refuses a position where some value would not be safe. */
export function sqlWriter(expression: Expression, position: SqlPosition): Writer {
  const { written, source, filters, identifier } = expression;
  const { context, ambiguity } = position;
  const asIs = !identifier && !['param', 'var', 'output'].includes(source.kind);
  const inert = asIs || (filters.length > 0 && !identifier);

  if (position.midEscape) {
    throw invalid(`${written} follows a backslash escape, which would swallow its start. For a backslash, write two`);
  }
  if (ambiguity !== undefined) {
    if (inert && (asIs || context !== 'code')) return inertWriter(written);
    throw invalid(
      `${written} comes after ${ambiguity.slice(0, 40)}, which can be read in two ways. Put a stage path in single quotes, and a space before $$ or a comment`,
    );
  }
  switch (context) {
    case 'comment':
      return (value) => (INERT.test(asText(value)) ? asText(value) : sqlLiteral(value).replaceAll('*', '\\u002a'));
    case 'quotedName':
      return (value) => nameText(value, written).replaceAll('"', '""');
    case 'string':
      if (/^(?:AS|IMMEDIATE)$/i.test(position.previous[0])) {
        if (inert) return inertWriter(written);
        throw insideCode(written, 'a string that Snowflake runs as code');
      }
      return (value) => escapeString(identifier ? sqlIdentifier(nameText(value, written).trim()) : asText(value));
    case 'dollarBlock':
      if (inert) return inertWriter(written);
      throw insideCode(written, 'a $$ block, where nothing can be escaped');
    case 'stagePath':
      if (inert) return inertWriter(written);
      throw inStagePath(written);
    case 'code':
      if (asIs || (inert && position.token.length > 1)) return inertWriter(written);
      return identifier ? identifierWriter(written, position) : literalWriter(written, position);
  }
}

function inertWriter(written: string): Writer {
  return (value) => {
    if (INERT.test(asText(value))) return asText(value);
    throw invalid(`${written} has characters that SQL would read as code. Use it in an ordinary quoted string`);
  };
}

function literalWriter(written: string, { before, after, token, previous }: SqlPosition): Writer {
  if (token.startsWith('@')) throw inStagePath(written);
  if ([before, after].some((side) => WORD.test(side) || QUOTE.test(side) || side.startsWith('.'))) {
    throw invalid(
      `${written} becomes a literal, and here it touches a name, a number or a quote. Add "| identifier" if it is part of a name; otherwise move it inside the quotes or put spaces around it`,
    );
  }
  if (previous[0] === '' || previous[0] === ';') {
    throw invalid(`${written} becomes a literal, so it cannot be a statement. Write the SQL in the dag`);
  }
  return (value) => {
    if (Array.isArray(value) && previous[0] === '(' && /^IN$/i.test(previous[1])) {
      throw invalid(
        `${written} is a list, which IN would compare as one value. Write IN (SELECT value FROM TABLE(FLATTEN(${written})))`,
      );
    }
    // A second minus would start a comment, and a cast binds tighter than a sign.
    const bracketed = typeof value === 'number' && value < 0 && (before === '-' || after === '::');
    return bracketed ? `(${value})` : sqlLiteral(value);
  };
}

function identifierWriter(written: string, { before, after, token, startsToken }: SqlPosition): Writer {
  if (QUOTE.test(before) || QUOTE.test(after) || /^[\d$]/.test(token) || (startsToken && before === '$')) {
    throw invalid(`${written} touches a quote, a number or a $. Move it inside the quotes, or put spaces around it`);
  }
  if (!WORD.test(before) && !WORD.test(after)) return (value) => sqlIdentifier(nameText(value, written).trim());
  return (value) => {
    const text = nameText(value, written).trim();
    if ((WORD.test(before) ? /^\w+$/ : /^[A-Za-z_]\w*$/).test(text)) return text;
    throw invalid(
      `${written} is part of an unquoted name, which holds only letters, digits and "_" and starts with no digit. Change the value, or put the whole name in double quotes`,
    );
  };
}

function nameText(value: Json, written: string): string {
  const text = typeof value === 'string' || typeof value === 'number' ? String(value) : '';
  if (text.trim() !== '' && text.length <= LONGEST_NAME && !/\p{Cc}/u.test(text.trim())) return text;
  throw invalid(`${written} names an object, so its value must be one line of 1 to ${LONGEST_NAME} characters`);
}

function insideCode(written: string, place: string): Error {
  return invalid(
    `${written} is inside ${place}. Pass it as an argument, or put "SET my_value = ${written};" first and read $my_value`,
  );
}

function inStagePath(written: string): Error {
  return invalid(`${written} is in an unquoted stage path. Put the path in single quotes, as in '@stage/${written}'`);
}
