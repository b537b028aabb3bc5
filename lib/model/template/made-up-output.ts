import type { MappingSpec, TaskSpec } from '../dag/manifest.js';
import { type Json, type JsonObject, own } from '../json.js';
import type { TemplateRules } from './dialect.js';
import { sourcesOf } from './expression.js';
import { expressionsIn } from './fill.js';
import type { Source } from './names.js';
import { soleExpression } from './syntax.js';

// The output of a job that never ran. It has each field that a later task reads, so that the rest of the dag can run.

/** It passes for a number, for text and for true. */
const ANY_VALUE = '1';
/** No task's real output lists more rows. */
const LONGEST_LIST = 100;

/** A place in an output, and whether a date filter is applied to it. */
export interface OutputRead {
  path: string[];
  isDate: boolean;
}

/** A list that is made up has this many elements. */
const POSITIONS = ['0', '1'];

/** What a task needs of the outputs of the tasks that pass `isMaker`. A template with a `default` needs nothing. */
export function outputReads(
  { options, conditions = [] }: Pick<TaskSpec, 'options' | 'conditions'>,
  mapping: MappingSpec | undefined,
  rules: TemplateRules,
  isMaker: (name: string) => boolean,
): OutputRead[] {
  const whens = [...conditions, ...(mapping?.conditions ?? [])].map(({ when }) => when);
  const expressions = [...expressionsIn(options, rules), ...expressionsIn({ whens }, {})];
  const pathsOf = (source: Source): string[][] => {
    if (source.kind === 'output' && isMaker(source.task)) return [source.path];
    if (source.kind === 'outputs' && isMaker(source.task) && source.path.length > 1) return [source.path.slice(1)];
    if (source.kind !== 'item' || typeof mapping?.list !== 'string') return [];
    const list = soleExpression(mapping.list)?.source;
    if (list?.kind === 'outputs' && isMaker(list.task)) return source.path.length > 0 ? [source.path] : [];
    return list ? pathsOf(list).flatMap((path) => POSITIONS.map((at) => [...path, at, ...source.path])) : [];
  };
  const reads = expressions.flatMap((expression) =>
    sourcesOf(expression).flatMap((source) => {
      if (source === expression.source && expression.fallback) return [];
      const paths = pathsOf(source).flatMap((path) =>
        expression.listFilter ? POSITIONS.map((at) => [...path, at]) : [path],
      );
      return paths.map((path) => ({ path, isDate: expression.dateFilters.length > 0 }));
    }),
  );
  return [...reads, ...pathsOf({ kind: 'item', path: [] }).map((path) => ({ path, isDate: false }))];
}

/** The sample, with a value at each place that is read and that it lacks. */
export function madeUpOutput(
  sample: JsonObject | undefined,
  reads: OutputRead[],
  date: string,
): JsonObject | undefined {
  if (reads.length === 0) return sample;
  // The first value at a place stays. Longer paths need an object there, and a date serves as text too.
  const ordered = reads.toSorted((a, b) => b.path.length - a.path.length || Number(b.isDate) - Number(a.isDate));
  return ordered.reduce((output, { path, isDate }) => withField(output, path, isDate ? date : ANY_VALUE), sample ?? {});
}

function withField(object: JsonObject, [step, ...rest]: string[], value: Json): JsonObject {
  return step === undefined ? object : { ...object, [step]: withValue(own(object, step), rest, value) };
}

function withValue(given: Json | undefined, path: string[], value: Json): Json {
  const [step, ...rest] = path;
  if (step === undefined) return given ?? value;
  const present = typeof given !== 'object' && POSITIONS.includes(step) ? [] : given;
  if (!Array.isArray(present)) return withField(typeof present === 'object' && present ? present : {}, path, value);
  if (!/^\d+$/.test(step)) return present;
  const length = Math.max(present.length, Math.min(Number(step) + 1, LONGEST_LIST));
  return Array.from({ length }, (_, index) =>
    index === Number(step) ? withValue(present[index], rest, value) : (present[index] ?? null),
  );
}
