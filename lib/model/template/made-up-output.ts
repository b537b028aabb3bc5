import { type Json, type JsonObject, own } from '../json.js';
import type { TemplateRules } from './dialect.js';
import { type Expression, sourcesOf } from './expression.js';
import { fillOptions } from './fill.js';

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

/** What these options need of a task's output. A template with a `default` needs nothing. */
export function outputReads(options: JsonObject, rules: TemplateRules, task: string): OutputRead[] {
  const expressions: Expression[] = [];
  fillOptions(options, rules, {
    fill(expression) {
      expressions.push(expression);
      return expression.written;
    },
  });
  return expressions.flatMap((expression) =>
    sourcesOf(expression).flatMap((source) => {
      if (source.kind !== 'output' || source.task !== task) return [];
      if (source === expression.source && expression.fallback) return [];
      return { path: source.path, isDate: expression.dateFilters.length > 0 };
    }),
  );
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

function withValue(present: Json | undefined, path: string[], value: Json): Json {
  const [step, ...rest] = path;
  if (step === undefined) return present ?? value;
  if (!Array.isArray(present)) return withField(typeof present === 'object' && present ? present : {}, path, value);
  if (!/^\d+$/.test(step)) return present;
  const length = Math.max(present.length, Math.min(Number(step) + 1, LONGEST_LIST));
  return Array.from({ length }, (_, index) =>
    index === Number(step) ? withValue(present[index], rest, value) : (present[index] ?? null),
  );
}
