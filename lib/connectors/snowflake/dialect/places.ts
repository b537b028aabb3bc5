import type { Json } from '../../../model/json.js';
import type { Place, SqlDialect } from '../../../model/template/dialect.js';
import { type Expression, invalid, resultOf } from '../../../model/template/expression.js';
import { isUsersValue } from '../../../model/template/names.js';
import { asText, insideText } from '../../../model/template/values.js';
import { checkNoNameIsDue } from '../../sql/names.js';
import { DATE_IN_BODY, dateOrIdPlace, INERT, nameText, unescapedPlace } from '../../sql/places.js';
import { templateComments } from './lexer.js';
import { escapeString, sqlIdentifier, sqlLiteral } from './literals.js';
import { type SqlPosition, sqlPositions, startsBody } from './positions.js';

/** How a value is written at each place in Snowflake's SQL, so that it stays a value. */
export const snowflakeDialect: SqlDialect = {
  templateComments,
  places(texts) {
    const positions = sqlPositions(texts);
    return (expression, index) => {
      const position = positions[index];
      if (!position) throw new RangeError(`The SQL has no template number ${index}.`);
      return placeAt(expression, position);
    };
  },
};

const WORD = /^[\p{L}\p{N}_$]/u;
const QUOTE = /^['"]/;
/** What `strftime` may give in a path, since the dag's author wrote its format. */
const DATE_IN_PATH = /^\w+(?:[-:./=]\w+)*$/;

/** Refuses a position where some value would not be safe. */
function placeAt(expression: Expression, position: SqlPosition): Place {
  const { written, source, writeAs } = expression;
  const { context, ambiguity } = position;
  const identifier = writeAs === 'identifier';
  const result = identifier ? 'value' : resultOf(expression);
  const isInert = result !== 'value';
  // A param, var or output is quoted in code even when a date filter has checked it.
  const asIs = isInert && !isUsersValue(source);
  const unescaped = (date: RegExp) => unescapedPlace(written, result === 'date' ? date : INERT);

  if (position.midEscape) {
    throw invalid(`${written} follows a backslash escape, which would swallow its start. For a backslash, write two`);
  }
  if (ambiguity !== undefined) {
    if (asIs || (isInert && context !== 'code')) return unescaped(DATE_IN_PATH);
    throw invalid(
      `${written} comes after ${ambiguity.slice(0, 40)}, which can be read in two ways. Put a path in single quotes, and a space before $$ or a comment`,
    );
  }
  switch (context) {
    case 'comment':
      return { write: wordOrLiteral };
    case 'quotedName':
      return { write: (value) => nameText(value, written).replaceAll('"', '""') };
    case 'string':
      if (!startsBody(position)) return stringPlace(written, identifier, position);
      if (isInert) return bodyPlace(written, position, unescaped(DATE_IN_BODY));
      throw insideCode(written, 'is inside a string that Snowflake runs as code');
    case 'dollarBlock':
      if (isInert) return bodyPlace(written, position, unescaped(DATE_IN_BODY));
      throw insideCode(written, 'is inside a $$ block, where nothing can be escaped');
    case 'stagePath':
      if (isInert) return unescaped(DATE_IN_PATH);
      throw inStagePath(written);
    case 'location':
      if (isInert) return unescaped(DATE_IN_PATH);
      throw invalid(
        `${written} is in an unquoted location. Put the path in single quotes, as in 's3://bucket/${written}'`,
      );
    case 'code':
      if (asIs || (isInert && position.token.length > 1)) return bareOrQuotedPlace(written, position);
      // Deployed dags rely on a plain word staying one here, as in STORAGE_INTEGRATION = {{ vars.integration }}.
      if (position.besideLocation && position.previous[0] === '=') return { write: wordOrLiteral };
      if (identifier) return identifierPlace(written, position);
      return literalPlace(written, position, !isInert && expression.tests.length === 0);
  }
}

/** Safe inside a comment too, which it cannot end. */
function wordOrLiteral(value: Json): string {
  return INERT.test(asText(value)) ? asText(value) : sqlLiteral(value).replaceAll('*', '\\u002a');
}

function bareOrQuotedPlace(written: string, position: SqlPosition): Place {
  return dateOrIdPlace(written, position.token, (value) => literalPlace(written, position, false).write(value));
}

/** A date or an id in a body of code. Where that is SQL, it is quoted as it would be outside. */
function bodyPlace(written: string, { context, inner }: SqlPosition, unescaped: Place): Place {
  const isBare = inner?.language === 'SQL' && inner.position.context === 'code' && !inner.position.ambiguity;
  if (!isBare) return unescaped;
  return {
    write(value) {
      const code = bareOrQuotedPlace(written, inner.position).write(unescaped.write(value));
      return context === 'string' ? escapeString(code) : code;
    },
  };
}

function stringPlace(written: string, identifier: boolean, { inner }: SqlPosition): Place {
  const inJsonString = inner?.language === 'JSON' && inner.position.context === 'quotedName';
  return {
    write(value) {
      const text = identifier ? sqlIdentifier(nameText(value, written).trim()) : insideText(value, written);
      return escapeString(inJsonString ? JSON.stringify(text).slice(1, -1) : text);
    },
  };
}

/** `mayBeName` is false for a date or a comparison, which nobody means as the name of a column. */
function literalPlace(written: string, position: SqlPosition, mayBeName: boolean): Place {
  const { before, after, token, previous, next, inPath } = position;
  const [last = ';', second = ''] = previous;
  if (token.startsWith('@')) throw inStagePath(written);
  if (inPath && (before === ':' || before === '.')) {
    throw invalid(`${written} becomes a literal, which cannot follow "${before}" in a path. Write column[${written}]`);
  }
  if ([before, after].some((side) => WORD.test(side) || QUOTE.test(side) || side.startsWith('.'))) {
    throw invalid(
      `${written} becomes a literal, and here it touches a name, a number or a quote. Add "| identifier" if it is part of a name; otherwise move it inside the quotes or put spaces around it`,
    );
  }
  if (last === ':' && second === ':') {
    throw invalid(`${written} becomes a literal, so it cannot be a type. Write the type in the dag`);
  }
  if (last === ';')
    throw invalid(`${written} becomes a literal, so it cannot be a statement. Write the SQL in the dag`);
  if (/^IMMEDIATE$/i.test(last))
    throw insideCode(written, 'follows IMMEDIATE, so Snowflake would run its value as code');

  const startsInList = last === '(' && /^IN$/i.test(second);
  const write = (value: Json) => {
    if (startsInList && Array.isArray(value)) {
      throw invalid(
        `${written} is a list, which IN would compare as one value. Write IN (SELECT value FROM TABLE(FLATTEN(${written})))`,
      );
    }
    if (startsInList && next === ')' && typeof value === 'string' && value.includes(',')) {
      throw invalid(
        `${written} has commas, but IN would compare it as one value. Give a list, and write IN (SELECT value FROM TABLE(FLATTEN(${written}))). For one value, write = ${written}`,
      );
    }
    // A second minus would start a comment, and a cast binds tighter than a sign.
    const bracketed = typeof value === 'number' && value < 0 && (before === '-' || after === '::');
    return bracketed ? `(${value})` : sqlLiteral(value);
  };
  return {
    write,
    review(usual) {
      if (usual !== undefined) write(usual);
      if (mayBeName) checkNoNameIsDue(written, position, usual);
    },
  };
}

function identifierPlace(written: string, { before, after, token, startsToken, inPath }: SqlPosition): Place {
  if (QUOTE.test(before) || QUOTE.test(after) || /^[\d$]/.test(token) || (startsToken && before === '$')) {
    throw invalid(`${written} touches a quote, a number or a $. Move it inside the quotes, or put spaces around it`);
  }
  if (!WORD.test(before) && !WORD.test(after)) {
    if (!inPath) return { write: (value) => sqlIdentifier(nameText(value, written).trim()) };
    const key = written.replace(/\s*\|\s*identifier(?=\s*\}\}$)/, '');
    throw invalid(
      `${written} would be put in upper case, but the keys of a path are case-sensitive. Write column[${key}], or for several keys GET_PATH(column, ${key})`,
    );
  }
  return {
    write(value) {
      const text = nameText(value, written).trim();
      if ((WORD.test(before) ? /^\w+$/ : /^[A-Za-z_]\w*$/).test(text)) return text;
      throw invalid(
        `${written} is part of an unquoted name, which holds only letters, digits and "_" and starts with no digit. Change the value, or put the whole name in double quotes`,
      );
    },
  };
}

function insideCode(written: string, problem: string): Error {
  return invalid(
    `${written} ${problem}. Pass it as an argument, or put "SET my_value = ${written};" first and read $my_value`,
  );
}

function inStagePath(written: string): Error {
  return invalid(`${written} is in an unquoted stage path. Put the path in single quotes, as in '@stage/${written}'`);
}
