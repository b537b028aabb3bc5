import { type JsonObject, own } from '../json.js';
import { airflowRefusal } from './airflow/advice.js';
import type { TemplateRules } from './dialect.js';
import { type Expression, invalid, type Source, sourcesOf } from './expression.js';
import { fillOptions } from './fill.js';
import { evaluate, type TemplateValues } from './values.js';

/** What is known of a task when its dag is defined. */
export interface TemplateScope {
  dagId: string;
  taskId: string;
  timeZone: string;
  /** The dag's params, with their defaults. */
  params: JsonObject;
  /** The task's own, which no run can change. */
  taskParams?: JsonObject;
  upstream: readonly string[];
  /** For options that were read from a file, its path. */
  files?: Record<string, string>;
}

export interface CheckedTemplates {
  vars: string[];
  tasks: string[];
  /** About what is accepted, but is unlikely to mean what its author did. */
  warnings: string[];
}

/** Any date shows which characters a date template gives. */
const SAMPLE_DATE = Date.UTC(2026, 10, 23, 12);
const MOST_WARNINGS = 10;

/** Refuses the templates that could never be filled safely, and lists the vars and tasks that the others refer to. */
export function checkTemplates(options: JsonObject, rules: TemplateRules, scope: TemplateScope): CheckedTemplates {
  const { taskParams = {}, files } = scope;
  const params = { ...scope.params, ...taskParams };
  const dates = { logicalDate: SAMPLE_DATE, intervalStart: SAMPLE_DATE };
  const sample: TemplateValues = { ...scope, ...dates, params, vars: {}, tasks: {} };
  const isFixed = (source: Source) =>
    source.kind === 'param'
      ? Object.hasOwn(taskParams, source.name)
      : ['date', 'dagId', 'taskId'].includes(source.kind);
  const vars = new Set<string>();
  const tasks = new Set<string>();
  const warnings: string[] = [];

  fillOptions(options, rules, {
    files,
    explain: (slot) => airflowRefusal(slot, options, scope.timeZone),
    fill(expression, place, where) {
      const sources = sourcesOf(expression);
      for (const source of sources) {
        checkSource(source, expression.written, params, scope.upstream);
        if (source.kind === 'var') vars.add(source.name);
        if ('task' in source) tasks.add(source.task);
      }
      const fixed = sources.every(isFixed) ? evaluate(expression, sample) : undefined;
      if (fixed !== undefined) place.write(fixed);
      const warning = place.review?.(fixed ?? defaultOf(expression, params));
      if (warning && warnings.length < MOST_WARNINGS) warnings.push(`${where()}: ${warning}`);
      return '';
    },
  });
  return { vars: [...vars], tasks: [...tasks], warnings };
}

function checkSource(source: Source, written: string, params: JsonObject, upstream: readonly string[]): void {
  if (source.kind === 'param' && !Object.hasOwn(params, source.name)) {
    const known = Object.keys(params).join(', ') || 'none';
    throw invalid(
      `${written} names an unknown param. Declare it in the dag's or the task's params (declared: ${known})`,
    );
  }
  if ('task' in source && !upstream.includes(source.task)) {
    const known = upstream.join(', ') || 'none';
    throw invalid(`${written} names a task that is not upstream. Add it to "after" (upstream: ${known})`);
  }
}

function defaultOf({ source, dateFilters, tests }: Expression, params: JsonObject) {
  const isPlainParam = source.kind === 'param' && source.path.length + dateFilters.length + tests.length === 0;
  return isPlainParam ? own(params, source.name) : undefined;
}
