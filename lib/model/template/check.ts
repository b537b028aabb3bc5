import { resolveId } from '../dag/ids.js';
import { type JsonObject, own } from '../json.js';
import { airflowRefusal } from './airflow/advice.js';
import { checkDateFormat } from './dates.js';
import type { TemplateRules } from './dialect.js';
import { type Expression, invalid, sourcesOf } from './expression.js';
import { fillOptions } from './fill.js';
import type { Source } from './names.js';
import type { Uses } from './uses.js';
import { allUses } from './uses.js';
import { evaluate, type TemplateValues } from './values.js';

/** What is known of a task when its dag is defined. */
export interface TemplateScope {
  dagId: string;
  taskId: string;
  /** The id of the group in which the templates are written. */
  group?: string;
  timeZone: string;
  /** The dag's params, with their defaults. */
  params: JsonObject;
  /** The task's own, which no run can change. */
  taskParams?: JsonObject;
  /** The ids of all the dag's tasks. */
  taskIds?: readonly string[];
  upstream: readonly string[];
  /** The mapped tasks that are seen whole from here, which are all but those of the same `forEach`. */
  mapped?: readonly string[];
  hasItem?: boolean;
  hasEvent?: boolean;
  /** For options that were read from a file, its path. */
  files?: Record<string, string>;
}

/** Any date shows which characters a date template gives. */
const SAMPLE_DATE = Date.UTC(2026, 10, 23, 12);

/** Refuses the templates that could never be filled safely, and says what the others read. */
export function checkTemplates(options: JsonObject, rules: TemplateRules, scope: TemplateScope): Uses {
  const { taskParams = {}, files } = scope;
  const params = { ...scope.params, ...taskParams };
  const dates = { logicalDate: SAMPLE_DATE, intervalStart: SAMPLE_DATE };
  const sample: TemplateValues = { ...scope, ...dates, params, vars: {}, tasks: {} };
  const isFixed = (source: Source) =>
    source.kind === 'param'
      ? Object.hasOwn(taskParams, source.name)
      : ['date', 'dagId', 'taskId'].includes(source.kind);
  const uses: Partial<Uses>[] = [];

  fillOptions(options, rules, {
    files,
    explain: (slot) => airflowRefusal(slot, options, scope.timeZone),
    fill(expression, place) {
      const sources = sourcesOf(expression);
      uses.push(...sources.map((source) => checkSource(source, expression.written, { ...scope, params })));
      checkFallback(expression, scope);
      checkDateFormat(expression, scope.timeZone);
      const fixed = sources.every(isFixed) ? evaluate(expression, sample) : undefined;
      if (fixed !== undefined) place.write(fixed);
      place.review?.(fixed ?? defaultOf(expression, params));
      return '';
    },
  });
  return allUses(uses);
}

function checkSource(source: Source, written: string, scope: TemplateScope): Partial<Uses> {
  const { params } = scope;
  if (source.kind === 'param' && !Object.hasOwn(params, source.name)) {
    const known = Object.keys(params).join(', ') || 'none';
    throw invalid(
      `${written} names an unknown param. Declare it in the dag's or the task's params (declared: ${known})`,
    );
  }
  if ((source.kind === 'item' || source.kind === 'index') && !scope.hasItem) {
    throw invalid(`${written} is outside a forEach, so there is no item. Give the task or its group a forEach`);
  }
  if (source.kind === 'event' && !scope.hasEvent)
    throw invalid(`${written} reads an event, but the dag has no startOn`);
  if (source.kind === 'var') return { vars: [source.name] };
  if (source.kind === 'item' || source.kind === 'index') return { item: true };
  if (source.kind === 'event' || source.kind === 'isLatest' || source.kind === 'lastSuccess')
    return { [source.kind]: true };
  return 'task' in source ? checkTaskSource(source, written, scope) : {};
}

function checkTaskSource({ task, kind }: Extract<Source, { task: string }>, written: string, scope: TemplateScope) {
  const { upstream, taskIds = upstream, mapped = [] } = scope;
  const id = resolveId(task, scope.group, (each) => taskIds.includes(each));
  if (id === undefined || !upstream.includes(id)) {
    const known = upstream.join(', ') || 'none';
    throw invalid(`${written} names a task that is not upstream. Add it to "after" (upstream: ${known})`);
  }
  if (mapped.includes(id) && (kind === 'output' || kind === 'jobId')) {
    throw invalid(`${written} names a mapped task, which has one ${kind} for each item. Read tasks.${task}.outputs`);
  }
  if (!mapped.includes(id) && kind === 'outputs') {
    throw invalid(`${written} names a task that has only one output here. Read tasks.${task}.output`);
  }
  return { tasks: [id], outputs: kind === 'outputs' ? [id] : [] };
}

/** A run's param has the type of its default, so one that is declared as empty text is never null. */
function checkFallback({ source, fallback, written }: Expression, { params, taskParams = {} }: TemplateScope): void {
  if (!fallback || source.kind !== 'param' || Object.hasOwn(taskParams, source.name)) return;
  if (own(params, source.name) !== '' || (fallback.kind === 'constant' && fallback.value === '')) return;
  throw invalid(`${written} would give empty text, since default replaces only null. Declare ${source.name}: null`);
}

function defaultOf({ source, dateFilters, listFilter, tests }: Expression, params: JsonObject) {
  const isPlainParam = source.kind === 'param' && source.path.length + dateFilters.length + tests.length === 0;
  return isPlainParam && !listFilter ? own(params, source.name) : undefined;
}
