import type { Json } from '../../../model/json.js';
import type { SqlPosition } from './positions.js';

// Where SQL expects the name of a column or an object. Snowflake takes a literal in many of these places without an
// error, and then sorts, groups or counts by a constant.

const BEFORE_A_NAME =
  /^(?:USE|ROLE|WAREHOUSE|DATABASE|SCHEMA|TABLE|VIEW|STAGE|STREAM|TASK|PIPE|PROCEDURE|FUNCTION|COLUMN|CLONE|EXISTS|INTO|UPDATE|TRUNCATE|FROM|JOIN|USING|CALL)$/i;
const AGGREGATE = /^(?:COUNT|SUM|AVG|MIN|MAX|MEDIAN|MODE|ANY_VALUE|ARRAY_AGG|LISTAGG|APPROX_COUNT_DISTINCT)$/i;
/** What makes a value the start of a longer expression, as in `ORDER BY 'emea' = region`. */
const OPERATOR = /^(?:[-+*/%|=<>!]|IN|IS|NOT|BETWEEN|[IR]?LIKE|REGEXP)$/i;
const LOCATION = /^(?:@|\w+:\/\/)/;

/** `usual` is the value, or a param's default, if it is known when the dag is defined. */
export function isNameDue(position: SqlPosition, usual: Json | undefined): boolean {
  // A number is a column's position in ORDER BY, and a constant by intent in SUM(1).
  return isObjectDue(position, usual) || (typeof usual !== 'number' && isColumnDue(position));
}

function isColumnDue({ previous, next, clause }: SqlPosition): boolean {
  const [last = ''] = previous;
  if (clause === 'columns') return /^(?:BY|,)$/i.test(last) && !OPERATOR.test(next);
  const [bracket, callee = ''] = /^DISTINCT$/i.test(last) ? previous.slice(1) : previous;
  return bracket === '(' && AGGREGATE.test(callee) && (next === ')' || next === ',');
}

function isObjectDue({ verb, previous, clause }: SqlPosition, usual: Json | undefined): boolean {
  const [last = '', second = ''] = previous;
  if (!BEFORE_A_NAME.test(last) || (typeof usual === 'string' && LOCATION.test(usual))) return false;
  // COPY takes a location in quotes at either end, so only a known value shows that a table is meant.
  if (/^COPY$/i.test(verb)) return /^INTO$/i.test(last) && Boolean(usual);
  // As in EXTRACT(year FROM x), IS DISTINCT FROM x and EXECUTE IMMEDIATE FROM x.
  return !(/^FROM$/i.test(last) && (clause === 'brackets' || /^(?:DISTINCT|IMMEDIATE)$/i.test(second)));
}
