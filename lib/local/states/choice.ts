import { type Json, type JsonObject, own } from '../../model/json.js';
import type { StateOf } from './definition.js';
import { runtimeFailure, StateFailure } from './failure.js';
import { lookUp, type Sources, valueAt } from './paths.js';

const TIMESTAMP = /^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]\d\d:\d\d)$/;

type Comparable = string | number;

/** For each type that a rule can name: the value in a form that can be ordered, or nothing if it has another type. */
const TYPES: Record<string, (value: Json) => Comparable | undefined> = {
  Null: (value) => (value === null ? 0 : undefined),
  String: (value) => (typeof value === 'string' ? value : undefined),
  Numeric: (value) => (typeof value === 'number' ? value : undefined),
  Boolean: (value) => (typeof value === 'boolean' ? Number(value) : undefined),
  Timestamp: (value) => (typeof value === 'string' && TIMESTAMP.test(value) ? Date.parse(value) : undefined),
};

const RELATIONS: Record<string, (a: Comparable, b: Comparable) => boolean> = {
  Equals: (a, b) => a === b,
  LessThan: (a, b) => a < b,
  LessThanEquals: (a, b) => a <= b,
  GreaterThan: (a, b) => a > b,
  GreaterThanEquals: (a, b) => a >= b,
  Matches: (text, pattern) => matches(String(text), String(pattern)),
};

const COMPARISON = /^(String|Numeric|Boolean|Timestamp)(\w+?)(Path)?$/;

/** `*` stands for any text. A backslash makes a `*` or another backslash plain. */
function matches(text: string, pattern: string): boolean {
  const source = pattern.replace(/\\[*\\]|\W/g, (part) => (part === '*' ? '.*' : `\\${part.at(-1)}`));
  return new RegExp(`^${source}$`, 's').test(text);
}

function holds({ Next: _next, Comment: _comment, Variable, ...test }: JsonObject, sources: Sources): boolean {
  const [operator = '', operand = null] = Object.entries(test)[0] ?? [];
  if (operator === 'And') return (operand as JsonObject[]).every((rule) => holds(rule, sources));
  if (operator === 'Or') return (operand as JsonObject[]).some((rule) => holds(rule, sources));
  if (operator === 'Not') return !holds(operand as JsonObject, sources);
  if (operator === 'IsPresent') return (lookUp(String(Variable), sources) !== undefined) === operand;

  const value = valueAt(String(Variable), sources);
  const testedType = operator.startsWith('Is') && own(TYPES, operator.slice('Is'.length));
  if (testedType) return (testedType(value) !== undefined) === operand;

  const [, typeName = '', relationName = '', byPath] = COMPARISON.exec(operator) ?? [];
  const [asType, relation] = [own(TYPES, typeName), own(RELATIONS, relationName)];
  if (!asType || !relation) throw runtimeFailure(`'${operator}' is no comparison of a Choice rule.`);
  const [a, b] = [asType(value), asType(byPath ? valueAt(String(operand), sources) : operand)];
  return a !== undefined && b !== undefined && relation(a, b);
}

/** The name of the state that a Choice leads to. */
export function choiceOf({ Choices, Default }: StateOf<'Choice'>, sources: Sources): string {
  const next = Choices.find((rule) => holds(rule as JsonObject, sources))?.Next ?? Default;
  if (next === undefined) throw new StateFailure('States.NoChoiceMatched', 'No rule matched, and there is no Default.');
  return next;
}
