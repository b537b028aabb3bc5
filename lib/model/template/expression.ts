import { Refusal } from '../errors.js';
import type { Json } from '../json.js';
import { checkFormat } from '../time/strftime.js';
import type { Source } from './names.js';
import { isUsersValue, NAMES, parseSource } from './names.js';

// What stands between one pair of braces: a name, then filters.

/** A filter's argument. */
export type Operand = Source | { kind: 'constant'; value: Json };

const SHIFTS = ['add_minutes', 'add_hours', 'add_days', 'add_months'] as const;
const COMPARISONS = ['eq', 'ne', 'gt', 'lt'] as const;
export type Comparison = (typeof COMPARISONS)[number];

export type DateFilter =
  | { name: 'ds' | 'ds_nodash' | 'utc' }
  | { name: (typeof SHIFTS)[number]; amount: number }
  | { name: 'strftime'; format: string };
export type ListFilter = { name: 'length' } | { name: 'join'; separator: string };
export type Test = { name: Comparison; operand: Operand } | { name: 'not' };

/** Its parts apply in the order in which they are listed here. */
export interface Expression {
  /** As the user wrote it, with its braces. */
  written: string;
  source: Source;
  /** The argument of `default`. */
  fallback?: Operand;
  dateFilters: DateFilter[];
  /** In place of date filters. */
  listFilter?: ListFilter;
  tests: Test[];
  /** The last filter, if it says how the value is written. */
  writeAs?: 'identifier' | 'native';
}

const FILTERS =
  "default(x), ds, ds_nodash, utc, add_minutes(n), add_hours(n), add_days(n), add_months(n), strftime('…'), length, join(', '), eq(x), ne(x), gt(x), lt(x), not, identifier and native";
export const ESCAPE_HINT = "For a literal {{, write {{ '{{' }}";

export function invalid(message: string): Refusal {
  return new Refusal('InvalidTemplate', message);
}

export function parseExpression(written: string, inner: string): Expression {
  const [head = '', ...filters] = splitAtBars(inner);
  const source = parseSource(head);
  if (!source) {
    const compares = /[<>]|[=!]=|^not\s/.test(head);
    throw invalid(
      compares
        ? `${written} has an operator, and templates have none. Compare with a filter: eq(x), ne(x), gt(x), lt(x) or not, as in {{ params.count | gt(0) }}`
        : `${written} is not a known name. The names are ${NAMES}. ${ESCAPE_HINT}`,
    );
  }
  const expression: Expression = { written, source, dateFilters: [], tests: [] };
  for (const filter of filters) addFilter(expression, filter);
  return expression;
}

/** Every name that the expression reads, its filters' arguments included. */
export function sourcesOf({ source, fallback, tests }: Expression): Source[] {
  const operands = [source, fallback, ...tests.map((test) => ('operand' in test ? test.operand : undefined))];
  return operands.filter((operand) => operand !== undefined && operand.kind !== 'constant');
}

/** Whether it comes to a date or an id, whose characters Relatch or a vendor chose, or to a value of any kind. */
export function resultOf({ source, fallback, dateFilters, listFilter, tests }: Expression): 'date' | 'id' | 'value' {
  if (tests.length > 0 || listFilter) return 'value';
  if (source.kind === 'date' || dateFilters.length > 0) return 'date';
  return !fallback && ['dagId', 'taskId', 'runId', 'jobId'].includes(source.kind) ? 'id' : 'value';
}

function splitAtBars(text: string): string[] {
  const parts = [''];
  for (const [piece] of text.matchAll(/'[^']*'|"[^"]*"|./gs)) {
    if (piece === '|') parts.push('');
    else parts[parts.length - 1] += piece;
  }
  return parts.map((part) => part.trim());
}

function addFilter(expression: Expression, text: string): void {
  const { written, source, dateFilters, listFilter, tests, writeAs } = expression;
  if (writeAs) throw invalid(`${written} has a filter after ${writeAs}. Put ${writeAs} last`);
  const [, name = '', argument] = /^(\w+)\s*(?:\((.*)\))?$/s.exec(text) ?? [];
  const comparison = COMPARISONS.find((known) => known === name);

  if (text === 'identifier' || text === 'native') expression.writeAs = text;
  else if (text === 'not') tests.push({ name: text });
  else if (comparison) tests.push({ name: comparison, operand: parseOperand(argument, name, written) });
  else if (name === 'default') {
    if (expression.fallback || listFilter || dateFilters.length + tests.length > 0) {
      throw invalid(`${written} has default after another filter. Put default first`);
    }
    expression.fallback = parseOperand(argument, name, written);
  } else if (text === 'length' || name === 'join') {
    if (!isUsersValue(source) || listFilter || dateFilters.length + tests.length > 0) {
      throw invalid(`${written} applies ${name} to what is not a list`);
    }
    expression.listFilter =
      name === 'join' ? { name, separator: parseSeparator(argument, written) } : { name: 'length' };
  } else {
    const filter = parseDateFilter(name, argument?.trim(), written);
    if (!filter) throw invalid(`${written} has the unknown filter "${text}". The filters are ${FILTERS}`);
    if (['dagId', 'taskId', 'runId', 'index', 'isLatest', 'jobId', 'state'].includes(source.kind)) {
      throw invalid(`${written} applies a date filter to an id. Remove the filter`);
    }
    if (tests.length > 0 || listFilter || dateFilters.at(-1)?.name === 'strftime') {
      throw invalid(`${written} applies ${name} to what is no longer a date. Put ${name} earlier`);
    }
    dateFilters.push(filter);
  }
}

function parseDateFilter(name: string, argument: string | undefined, written: string): DateFilter | undefined {
  if (name === 'ds' || name === 'ds_nodash' || name === 'utc') return argument === undefined ? { name } : undefined;
  if (name === 'strftime') {
    const format = quoted(argument ?? '');
    if (!format) throw invalid(`${written} needs a format in straight quotes, as in strftime('%Y/%m/%d')`);
    const problem = checkFormat(format);
    if (problem) throw invalid(`${written} ${problem}`);
    return { name, format };
  }
  const shift = SHIFTS.find((known) => known === name);
  if (!shift) return undefined;
  if (/^[-+]?\d{1,5}$/.test(argument ?? '')) return { name: shift, amount: Number(argument) };
  throw invalid(`${written} needs a whole number of ${name.slice(4)}, of five digits at most, as in ${name}(-7)`);
}

function parseSeparator(argument: string | undefined, written: string): string {
  const separator = quoted(argument?.trim() ?? '');
  if (separator === undefined) throw invalid(`${written} needs a separator in straight quotes, as in join(', ')`);
  // Jinja reads a backslash and an n as a line break, and that is what people write in a template literal.
  return separator.replaceAll('\\n', '\n');
}

function quoted(text: string): string | undefined {
  return /^(?:'[^']*'|"[^"]*")$/.test(text) ? text.slice(1, -1) : undefined;
}

function parseOperand(argument: string | undefined, filter: string, written: string): Operand {
  const text = argument?.trim() ?? '';
  const constant = (value: Json): Operand => ({ kind: 'constant', value });
  if (/^(?:true|false)$/i.test(text)) return constant(text.toLowerCase() === 'true');
  if (/^(?:null|none)$/i.test(text)) return constant(null);
  if (/^[-+]?\d+(?:\.\d+)?$/.test(text)) {
    if (Math.abs(Number(text)) <= Number.MAX_SAFE_INTEGER) return constant(Number(text));
    throw invalid(`${written} has a number that is too large to hold exactly. Put it in quotes`);
  }
  const string = quoted(text);
  const operand = string === undefined ? parseSource(text) : constant(string);
  if (operand) return operand;
  throw invalid(
    `${written} must give ${filter} one value: a number, 'text' in straight quotes, true, false, null or a name such as params.limit`,
  );
}
