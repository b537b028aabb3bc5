import type { Json } from '../../../model/json.js';
import type { SqlPosition } from './positions.js';

// Places where a literal is valid text but seldom what was meant. Snowflake takes a string for a name in some of them,
// and any of these words can be a column, so they get a warning and no refusal.

const BEFORE_A_NAME =
  /^(?:USE|ROLE|WAREHOUSE|DATABASE|SCHEMA|TABLE|VIEW|STAGE|STREAM|TASK|PIPE|PROCEDURE|FUNCTION|COLUMN|CLONE|EXISTS|INTO|UPDATE|TRUNCATE|FROM|JOIN|USING|CALL)$/i;
const LOCATION = /^(?:@|\w+:\/\/)/;

export function doubtAboutLiteral(written: string, position: SqlPosition, usual: Json | undefined) {
  const { verb, previous } = position;
  const [last = '', second = '', third = ''] = previous;
  const after = `${written} follows ${last.toUpperCase()}`;
  if (/^IMMEDIATE$/i.test(last)) return `${after}, so Snowflake runs its value as code`;
  if (/^BY$/i.test(last) && typeof usual !== 'number') {
    return `${after} and becomes a literal, which is the same for every row. For a column, add "| identifier"`;
  }
  if (!BEFORE_A_NAME.test(last)) return undefined;
  const isLocation = /^COPY$/i.test(verb) || (typeof usual === 'string' && LOCATION.test(usual));
  // As in EXTRACT(year FROM x) and IS DISTINCT FROM x.
  const isOperand = /^FROM$/i.test(last) && (third === '(' || /^DISTINCT$/i.test(second));
  if (isLocation || isOperand) return undefined;
  return `${after}, where a name is due, and becomes a literal in single quotes. For a name, add "| identifier"`;
}

export function doubtAboutBareDate(written: string, sample: Json | undefined) {
  if (!/[-:]/.test(String(sample))) return undefined;
  return `${written} is outside quotes, where 2026-03-01 is a subtraction. Write '${written}'`;
}

/** Deployed dags rely on the upper case, which suits the keys that OBJECT_CONSTRUCT(*) makes. */
export function doubtAboutKey(written: string): string {
  return `${written} is put in upper case, and the keys of a path are case-sensitive. To keep the case, write column[{{ … }}] without "| identifier"`;
}
