import type { Json } from '../../../model/json.js';
import type { Place, SqlDialect } from '../../../model/template/dialect.js';
import { type Expression, invalid, resultOf } from '../../../model/template/expression.js';
import { isUsersValue } from '../../../model/template/names.js';
import { asText, insideText } from '../../../model/template/values.js';
import { checkNoNameIsDue } from '../../sql/names.js';
import { DATE_IN_BODY, dateOrIdPlace, nameText, unescapedPlace } from '../../sql/places.js';
import { lexer } from './lexer.js';
import { arrayText, escapeString, escapeWithBackslashes, sqlIdentifier, sqlLiteral } from './literals.js';
import { type SqlPosition, sqlPositions } from './positions.js';

/** How a value is written at each place in Postgres's SQL, so that it stays a value. */
export const postgresDialect: SqlDialect = {
  templateComments: lexer.templateComments,
  places(texts) {
    const positions = sqlPositions(texts);
    return (expression, index) => {
      const position = positions[index];
      if (!position) throw new RangeError(`The SQL has no template number ${index}.`);
      const { write, review } = placeAt(expression, position);
      return { review, write: (value) => storable(write(value), expression.written) };
    };
  },
};

/** An array of arrays, such as '{{1,2},{3,4}}', which only looks like a template. */
export const NESTED_ARRAY = /\}\s*,\s*\{|^\s*(?:[\d"-]|NULL\b)/;

const OPEN_ESCAPE = /\\(?:x[\da-fA-F]?|u[\da-fA-F]{0,3}|U[\da-fA-F]{0,7}|[0-7]{1,2})?$/;
const STRING = /^(?:E|U&|B|X)?'/;
/** Postgres cuts a longer name short without an error, so two values could name one table. */
const NAME_BYTES = 63;

function storable(text: string, written: string): string {
  if (!text.includes('\0') && !/\p{Surrogate}/u.test(text)) return text;
  throw invalid(`${written} holds a NUL or half of a surrogate pair, which Postgres cannot store as text`);
}

/** Refuses a position where some value would not be safe. */
function placeAt(expression: Expression, position: SqlPosition): Place {
  const { written, source, writeAs } = expression;
  const { context, token, before, isInBody } = position;
  const isInert = writeAs !== 'identifier' && resultOf(expression) !== 'value';
  const textOf = (value: Json) => (writeAs === 'identifier' ? identifier(value, written) : insideText(value, written));

  if (context === 'comment') return { write: (value) => asText(value).replace(/[^\w.:-]|^$/g, '_') };
  if (context === 'quotedName') {
    return {
      write: (value) => withinNameLimit(nameText(value, written), written, token.slice(3)).replaceAll('"', '""'),
    };
  }
  if (context === 'code') {
    if (writeAs === 'identifier') return identifierPlace(written, position);
    // A value from outside is quoted even when a date filter has checked it.
    const isOurs = !isUsersValue(source);
    return isInert && (isOurs || token.length > 1)
      ? bareOrQuotedPlace(written, position)
      : literalPlace(written, position, !isInert && expression.tests.length === 0);
  }
  if (context === 'escapeString' && OPEN_ESCAPE.test(before.replaceAll('\\\\', '_'))) {
    throw invalid(`${written} follows a backslash escape, which would swallow its start. For a backslash, write two`);
  }
  if (isInBody || context === 'dollarQuote') {
    if (isInert) return bodyPlace(written, position);
    throw invalid(
      `${written} is inside dollar quotes or the body of a block, where it could be read as code. ` +
        `Pass it as an argument, or put "SET LOCAL my.value = '${written}';" first and read current_setting('my.value')`,
    );
  }
  if (context === 'coded') {
    if (isInert) return unescapedPlace(written, DATE_IN_BODY);
    throw invalid(`${written} is inside U&'…', B'…' or X'…'. Put it in an ordinary string`);
  }
  return { write: (value) => (context === 'string' ? escapeString : escapeWithBackslashes)(textOf(value)) };
}

function bareOrQuotedPlace(written: string, position: SqlPosition): Place {
  return dateOrIdPlace(written, position.token, (value) => literalPlace(written, position, false).write(value));
}

/** A date or an id in a body of code. Where that is SQL, it is quoted as it would be outside. */
function bodyPlace(written: string, { context, inner }: SqlPosition): Place {
  const unescaped = unescapedPlace(written, DATE_IN_BODY);
  if (inner?.context !== 'code') return unescaped;
  return {
    write(value) {
      const code = bareOrQuotedPlace(written, inner).write(unescaped.write(value));
      return context === 'dollarQuote' ? code : escapeString(code);
    },
  };
}

/** Whether what is written here would join its neighbour into one token, of another kind. */
function touchesQuote({ before, after, previous: [last = ''], next: [first = ''] }: SqlPosition): boolean {
  return /(?:["$]|[uU]&)$/.test(before) || /["$]/.test(after) || STRING.test(last) || STRING.test(first);
}

/** `mayBeName` is false for a date or a comparison, which nobody means as the name of a column. */
function literalPlace(written: string, position: SqlPosition, mayBeName: boolean): Place {
  const { token, before, after, previous, next } = position;
  const [last = ';', second] = previous;
  if (token.length > 1 || touchesQuote(position) || before.endsWith('.') || after === '.') {
    throw invalid(
      `${written} becomes a literal, and here it touches a name, a number or a string. Add "| identifier" if it is part of a name; otherwise move it inside the quotes, or join the two with ||`,
    );
  }
  if (last === ';')
    throw invalid(`${written} becomes a literal, so it cannot be a statement. Write the SQL in the dag`);
  if (last === ':' && second === ':') {
    throw invalid(`${written} becomes a literal, so it cannot be a type. Write the type in the dag`);
  }
  if (position.isInBody) {
    throw invalid(`${written} follows ${last}, where a literal would be run as code. For a name, add "| identifier"`);
  }

  function write(value: Json): string {
    if (Array.isArray(value)) return listLiteral(value, written, position);
    if (last === '(' && second === 'IN' && next[0] === ')' && typeof value === 'string' && value.includes(',')) {
      throw invalid(
        `${written} has commas, but IN would compare it as one value. Give a list or, for one value, write = ${written}`,
      );
    }
    // The sign would join an operator before it, or start a comment, and a cast binds tighter than a sign.
    const isMisread = /[-+*/<>=~!@#%^&|`?]$/.test(before) || next[0] === ':';
    if (typeof value !== 'number' || value >= 0 || !isMisread) return sqlLiteral(value);
    return next[0] === ':' ? `(${value})` : ` ${value}`;
  }
  return {
    write,
    review(usual) {
      if (usual !== undefined) write(usual);
      if (mayBeName) checkNoNameIsDue(written, { ...position, next: next[0] ?? '' }, usual);
    },
  };
}

/** The place alone says how a list is written, so that an empty one means the same as any other. */
function listLiteral(list: Json[], written: string, { previous: [last, second], next }: SqlPosition): string {
  // In `CAST(… AS int[])` the type stands one token nearer than in `…::int[]`.
  const type = next[0] === ':' ? next.slice(2) : last === '(' && second === 'CAST' ? next.slice(1) : undefined;
  const isCast = type !== undefined;
  const isInList = !isCast && last === '(' && second === 'IN';
  if (isInList && list.length === 0) {
    throw invalid(`${written} is an empty list, which IN cannot take. Write = ANY(${written}), or <> ALL(${written})`);
  }
  if (isInList || (!isCast && last === '[' && second === 'ARRAY')) return list.map(sqlLiteral).join(', ');
  const isArray = isCast
    ? !/^JSONB?$/.test(type[0] ?? '') || type[1] === '['
    : last === '(' && /^(?:ANY|ALL|SOME)$/.test(second ?? '');
  return sqlLiteral(isArray ? arrayText(list) : list);
}

function identifierPlace(written: string, position: SqlPosition): Place {
  const { token, before, after } = position;
  if (/(?:['"$]|[uU]&)$/.test(before) || /['"$&]/.test(after) || /^\d/.test(token)) {
    throw invalid(`${written} touches a quote, a number or a $. Move it inside the quotes, or put spaces around it`);
  }
  if (token.length === 1) return { write: (value) => identifier(value, written) };
  return {
    write(value) {
      const text = nameText(value, written).trim();
      if (!(/\w$/.test(before) ? /^\w+$/ : /^[A-Za-z_]\w*$/).test(text)) {
        throw invalid(
          `${written} is part of an unquoted name, which holds only letters, digits and "_" and starts with no digit. Change the value, or put the whole name in double quotes`,
        );
      }
      return withinNameLimit(text, written, token.slice(1));
    },
  };
}

function identifier(value: Json, written: string): string {
  const name = sqlIdentifier(nameText(value, written).trim());
  for (const { text } of lexer.tokensOf(name)) withinNameLimit(text.slice(1, -1).replaceAll('""', '"'), written);
  return name;
}

/** `rest` is what stands in the same name beside the template. */
function withinNameLimit(name: string, written: string, rest = ''): string {
  if (Buffer.byteLength(name + rest) <= NAME_BYTES) return name;
  throw invalid(`${written} makes a name of over ${NAME_BYTES} bytes, which Postgres would cut short`);
}
