import type { Json } from '../../model/json.js';
import { invalid } from '../../model/template/expression.js';

// Where SQL expects the name of a column or an object. A database takes a literal in many of these places without an
// error, and then sorts, groups or counts by a constant.

/** In a list of columns, as after ORDER BY; in brackets that hold no query; or anywhere else. */
export type Clause = 'columns' | 'brackets' | 'other';

interface Surroundings {
  /** The first token of the statement. */
  verb: string;
  /** The tokens before the template, nearest first, and the one after it. */
  previous: readonly string[];
  next: string;
  clause: Clause;
}

const COLUMNS_START = /^(?:ORDER|GROUP|PARTITION|CLUSTER) BY$/i;
const COLUMNS_END = /^(?:SELECT|WHERE|HAVING|QUALIFY|LIMIT|RETURNING|MEASURES|DEFINE|;)$/i;
const BEFORE_A_NAME =
  /^(?:USE|ROLE|WAREHOUSE|DATABASE|SCHEMA|TABLE|VIEW|STAGE|STREAM|TASK|PIPE|PROCEDURE|FUNCTION|COLUMN|CLONE|EXISTS|INTO|UPDATE|TRUNCATE|FROM|JOIN|USING|CALL)$/i;
const AGGREGATE =
  /^(?:COUNT|SUM|AVG|MIN|MAX|MEDIAN|MODE|ANY_VALUE|ARRAY_AGG|LISTAGG|STRING_AGG|APPROX_COUNT_DISTINCT)$/i;
/** What makes a value the start of a longer expression, as in `ORDER BY 'emea' = region`. */
const OPERATOR = /^(?:[-+*/%|=<>!]|IN|IS|NOT|BETWEEN|[IR]?LIKE|REGEXP)$/i;
const LOCATION = /^(?:@|\w+:\/\/)/;

/** The clause once `text` has followed `last`. `outer` holds the clause around each open bracket. */
export function clauseAfter(clause: Clause, last: string | undefined, text: string, outer: Clause[]): Clause {
  if (/^[([{]$/.test(text)) {
    outer.push(clause);
    return 'brackets';
  }
  if (/^[)\]}]$/.test(text)) return outer.pop() ?? 'other';
  if (COLUMNS_START.test(`${last} ${text}`)) return 'columns';
  return COLUMNS_END.test(text) ? 'other' : clause;
}

/** `usual` is the value, or a param's default, if it is known when the dag is defined. */
export function checkNoNameIsDue(written: string, position: Surroundings, usual: Json | undefined): void {
  // A number is a column's position in ORDER BY, and a constant by intent in SUM(1).
  if (!isObjectDue(position, usual) && (typeof usual === 'number' || !isColumnDue(position))) return;
  throw invalid(
    `${written} becomes a constant, where a name is due. For a column or an object, add "| identifier". If the text itself is meant, write '${written}'`,
  );
}

function isColumnDue({ previous, next, clause }: Surroundings): boolean {
  const [last = ''] = previous;
  if (clause === 'columns') return /^(?:BY|,)$/i.test(last) && !OPERATOR.test(next);
  const [bracket, callee = ''] = /^DISTINCT$/i.test(last) ? previous.slice(1) : previous;
  return bracket === '(' && AGGREGATE.test(callee) && (next === ')' || next === ',');
}

function isObjectDue({ verb, previous, clause }: Surroundings, usual: Json | undefined): boolean {
  const [last = '', second = ''] = previous;
  if (!BEFORE_A_NAME.test(last) || (typeof usual === 'string' && LOCATION.test(usual))) return false;
  // COPY takes a location in quotes at either end, so only a known value shows that a table is meant.
  if (/^COPY$/i.test(verb)) return /^INTO$/i.test(last) && Boolean(usual);
  // As in EXTRACT(year FROM x), IS DISTINCT FROM x and EXECUTE IMMEDIATE FROM x.
  return !(/^FROM$/i.test(last) && (clause === 'brackets' || /^(?:DISTINCT|IMMEDIATE)$/i.test(second)));
}
