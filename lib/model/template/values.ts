import { resolveId } from '../dag/ids.js';
import { Refusal } from '../errors.js';
import { isExact, type Json, type JsonObject, own } from '../json.js';
import { LIMITS } from '../limits.js';
import { compare, described, truthOf } from './compare.js';
import { filteredDate, namedMoment, parseMoment } from './dates.js';
import type { ListFilter } from './expression.js';
import { type Expression, invalid, type Operand, type Test } from './expression.js';
import type { Source } from './names.js';

/** What a task's templates are filled from. Instants are epoch milliseconds. */
export interface TemplateValues {
  dagId: string;
  taskId: string;
  runId?: string;
  /** The id of the group in which the template is written, whose tasks it may call by their short names. */
  group?: string;
  timeZone: string;
  logicalDate: number;
  intervalStart: number;
  intervalEnd?: number;
  isLatest?: boolean;
  lastSuccess?: string;
  params: JsonObject;
  vars: Record<string, string>;
  item?: Json;
  index?: number;
  event?: JsonObject;
  /** By full id. Every task that the templates name has an entry, if only an empty one. */
  tasks: Record<string, UpstreamValues>;
}

export interface UpstreamValues {
  state?: string;
  jobId?: string;
  output?: JsonObject;
  outputs?: (JsonObject | null)[];
}

type Found = { value: Json } | { missing: string };

export function evaluate(expression: Expression, values: TemplateValues): Json {
  const { written, tests } = expression;
  return tests.reduce<Json>((value, test) => applyTest(value, test, values, written), untested(expression, values));
}

/** A string as it is, and anything else as JSON. */
export function asText(value: Json): string {
  return typeof value === 'string' ? value : JSON.stringify(value);
}

/** A value that becomes part of a text, where "null" would pass for a real one. */
export function insideText(value: Json, written: string): string {
  if (value !== null) return asText(value);
  throw invalid(`${written} is null, which has no text. Add | default(x), or give it a value`);
}

function untested({ source, fallback, dateFilters, listFilter, written }: Expression, values: TemplateValues): Json {
  if (source.kind === 'date') return filteredDate(namedMoment(source.name, values), dateFilters, written);
  const found = lookUp(source, values);
  const isAbsent = 'missing' in found || found.value === null;
  const value = required(fallback && isAbsent ? fallback : source, values, written);
  if (listFilter) return applyListFilter(value, listFilter, written);
  if (dateFilters.length === 0) return value;
  const moment = parseMoment(insideText(value, written).trim(), values.timeZone);
  if (!(moment instanceof Refusal)) return filteredDate(moment, dateFilters, written);
  // The cause quotes the value, and users' data must not reach an alert.
  const cause = source.kind === 'param' || source.kind === 'var' ? `. ${moment.message}` : '';
  throw invalid(`${written} has a date filter, so its value must look like 2026-03-01 or 2026-03-01T05:00:00Z${cause}`);
}

function applyListFilter(value: Json, filter: ListFilter, written: string): Json {
  if (filter.name === 'length' && typeof value === 'string') return [...value].length;
  if (filter.name === 'length' && typeof value === 'object' && value !== null) return Object.keys(value).length;
  if (filter.name === 'join' && Array.isArray(value)) {
    return value.map((element) => insideText(element, `an element of ${written}`)).join(filter.separator);
  }
  throw invalid(`${written} applies ${filter.name} to ${shapeOf(value)}, which is not a list`);
}

function applyTest(value: Json, test: Test, values: TemplateValues, written: string): boolean {
  if (test.name !== 'not') {
    return compare(test.name, [value, required(test.operand, values, written)], values.timeZone, written);
  }
  const truth = truthOf(value);
  if (truth !== undefined) return !truth;
  throw invalid(`${written} applies not to ${described(value)}, which is neither true nor false`);
}

function required(operand: Operand, values: TemplateValues, written: string): Json {
  const found = lookUp(operand, values);
  if ('value' in found) return found.value;
  throw invalid(`${written} has no value: ${found.missing}. If that is expected, add | default(x)`);
}

function lookUp(operand: Operand, values: TemplateValues): Found {
  switch (operand.kind) {
    case 'constant':
      return operand;
    case 'date':
      return { value: filteredDate(namedMoment(operand.name, values), [], operand.name) };
    case 'dagId':
    case 'taskId':
    case 'runId':
    case 'index':
    case 'isLatest':
      return { value: values[operand.kind] ?? null };
    case 'lastSuccess':
      return values.lastSuccess ? { value: values.lastSuccess } : { missing: 'no earlier run has succeeded' };
    case 'item':
      return descend(values.item ?? null, operand.path);
    case 'event':
      return values.event ? lookUpEvent(values.event, operand.path) : { missing: 'no event started this run' };
    case 'var':
      return descend(values.vars, [operand.name]);
    case 'param':
      return descend(values.params, [operand.name, ...operand.path]);
    case 'state':
    case 'jobId':
    case 'output':
    case 'outputs':
      return lookUpTask(operand, values);
  }
}

/** Lambda parses an event before Relatch sees it, and rounds long numbers. Two orders' ids could then be the same. */
function lookUpEvent(event: Json, path: string[]): Found {
  const found = descend(event, path);
  if (!('value' in found) || isExact(found.value)) return found;
  throw invalid(
    `${['event', ...path].join('.')} has a number beyond ±2^53, whose last digits are lost. The sender must put it in quotes`,
  );
}

function lookUpTask(source: Extract<Source, { task: string }>, { group, tasks }: TemplateValues): Found {
  const id = resolveId(source.task, group, (each) => Object.hasOwn(tasks, each));
  const task = id === undefined ? undefined : tasks[id];
  const path = 'path' in source ? source.path : [];
  if (source.kind === 'output') checkWhole(source.task, task?.output, path);
  if (source.kind === 'outputs') {
    const [index, ...inOutput] = path;
    const read = (index === undefined ? task?.outputs : [task?.outputs?.[Number(index)]]) ?? [];
    for (const output of read) checkWhole(source.task, output ?? undefined, inOutput);
  }
  const value = task?.[source.kind];
  if (value !== undefined) return descend(value, path);
  return { missing: `task "${source.task}" has no ${source.kind === 'jobId' ? 'job' : source.kind} in this run` };
}

/** A query's rows and a sensor's keys are cut to limits of their own. */
const LIST_LIMITS: Record<string, string> = {
  rows: `A query's output holds its first ${LIMITS.outputRows} rows, up to ${LIMITS.outputListBytes} bytes`,
  keys: `A sensor's output holds ${LIMITS.outputListBytes} bytes of keys`,
};
const CUT_LISTS = Object.keys(LIST_LIMITS);

/** Part of a list, or a default in place of what did not fit, would let a task succeed on part of its data. */
function checkWhole(task: string, output: JsonObject | undefined, path: string[]): void {
  const loss = output?.truncated === true && lossAt(output, path);
  if (!loss) return;
  const list = CUT_LISTS.find((name) => Array.isArray(own(output, name)) && (path[0] ?? name) === name);
  const limit = list ? LIST_LIMITS[list] : `An output holds ${LIMITS.outputBytes} bytes`;
  throw invalid(
    `the output of "${task}" was too large to keep whole, so ${loss}. ${limit}. Pass data through a table or S3`,
  );
}

/** What a path would miss of an output that was cut. */
function lossAt(output: JsonObject, [field, index]: string[]): string | undefined {
  if (field === undefined) return 'only single fields of it can be read';
  const value = own(output, field);
  if (value === undefined) return `its "${field}" is missing`;
  // Databricks' notebooks, of which some are left out whole.
  const isLeftOut = field === 'results' && (index === undefined || child(value, index) === undefined);
  if (isLeftOut) return 'some of its "results" are missing';
  if (!Array.isArray(value) || !CUT_LISTS.includes(field)) return undefined;
  const wholeLength = typeof output.rowCount === 'number' ? output.rowCount : Number.POSITIVE_INFINITY;
  const position = index === undefined ? value.length : Number(index);
  return position >= value.length && position < wholeLength ? `its "${field}" is cut short` : undefined;
}

function descend(root: Json, path: string[]): Found {
  let value = root;
  for (const step of path) {
    const next = child(value, step);
    if (next === undefined) return { missing: `there is no "${step}" in ${shapeOf(value)}` };
    value = next;
  }
  return { value };
}

function child(value: Json, step: string): Json | undefined {
  if (Array.isArray(value)) return /^\d+$/.test(step) ? value[Number(step)] : undefined;
  return typeof value === 'object' && value !== null ? own(value, step) : undefined;
}

export function shapeOf(value: Json): string {
  if (Array.isArray(value)) return `a list of ${value.length}`;
  if (value === null) return 'null';
  return typeof value === 'object' ? `{${Object.keys(value).slice(0, 20).join(', ')}}` : `a ${typeof value}`;
}
