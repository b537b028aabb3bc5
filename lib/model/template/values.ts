import * as z from 'zod';
import { type Json, type JsonObject, own } from '../json.js';
import { addLocalDays, DAY, formatInstant, localDate } from '../time/time.js';
import { type DateFilter, type DateName, type Expression, invalid, type Source } from './syntax.js';

/** What a task's templates are filled from. Instants are epoch milliseconds. */
export interface TemplateValues {
  dagId: string;
  taskId: string;
  timeZone: string;
  logicalDate: number;
  intervalStart: number;
  params: JsonObject;
  vars: Record<string, string>;
  tasks: Record<string, { jobId?: string; output?: JsonObject }>;
}

/** A calendar day is held as its midnight in UTC, where every day is equally long. */
interface Moment {
  ms: number;
  format: 'instant' | 'ds' | 'ds_nodash';
}

const day = z.iso.date();
const instant = z.iso.datetime({ offset: true });

export function evaluate({ source, filters, written }: Expression, values: TemplateValues): Json {
  let moment: Moment;
  if (source.kind === 'date') {
    moment = namedMoment(source.name, values);
  } else {
    const value = lookUp(source, values, written);
    if (filters.length === 0) return value;
    moment = parseMoment(value, written);
  }
  for (const filter of filters) moment = applyFilter(moment, filter, values.timeZone);
  if (moment.format === 'instant') return formatInstant(moment.ms);
  const date = localDate(moment.ms, 'UTC');
  return moment.format === 'ds' ? date : date.replaceAll('-', '');
}

/** A string as it is, and anything else as JSON. */
export function asText(value: Json): string {
  return typeof value === 'string' ? value : JSON.stringify(value);
}

function namedMoment(name: DateName, values: TemplateValues): Moment {
  const ms = name === 'data_interval_start' ? values.intervalStart : values.logicalDate;
  const moment: Moment = { ms, format: 'instant' };
  return name === 'ds' || name === 'ds_nodash' ? applyFilter(moment, { name }, values.timeZone) : moment;
}

function applyFilter({ ms, format }: Moment, filter: DateFilter, timeZone: string): Moment {
  if (filter.name === 'add_days') {
    return { ms: format === 'instant' ? addLocalDays(ms, filter.days, timeZone) : ms + filter.days * DAY, format };
  }
  return { ms: format === 'instant' ? Date.parse(localDate(ms, timeZone)) : ms, format: filter.name };
}

function parseMoment(value: Json, written: string): Moment {
  const text = asText(value).trim();
  if (day.safeParse(text).success) return { ms: Date.parse(text), format: 'ds' };
  if (instant.safeParse(text).success) return { ms: Date.parse(text), format: 'instant' };
  throw invalid(`${written} has a date filter, so its value must look like 2026-03-01 or 2026-03-01T05:00:00Z`);
}

function lookUp(source: Exclude<Source, { kind: 'date' }>, values: TemplateValues, written: string): Json {
  switch (source.kind) {
    case 'dagId':
    case 'taskId':
      return values[source.kind];
    case 'var':
      return descend(values.vars, [source.name], written);
    case 'param':
      return descend(values.params, [source.name, ...source.path], written);
    case 'jobId':
    case 'output': {
      const value = own(values.tasks, source.task)?.[source.kind];
      if (value === undefined) {
        const missing = source.kind === 'jobId' ? 'job' : 'output';
        throw invalid(`${written} has no value, because task "${source.task}" has no ${missing} in this run`);
      }
      return source.kind === 'jobId' ? value : descend(value, source.path, written);
    }
  }
}

function descend(root: Json, path: string[], written: string): Json {
  let value = root;
  for (const step of path) {
    const next = child(value, step);
    if (next === undefined) throw invalid(`${written} has no value: there is no "${step}" in ${describe(value)}`);
    value = next;
  }
  return value;
}

function child(value: Json, step: string): Json | undefined {
  if (Array.isArray(value)) return /^\d+$/.test(step) ? value[Number(step)] : undefined;
  return typeof value === 'object' && value !== null ? own(value, step) : undefined;
}

function describe(value: Json): string {
  if (Array.isArray(value)) return `a list of ${value.length}`;
  if (value === null) return 'null';
  return typeof value === 'object' ? `{${Object.keys(value).slice(0, 20).join(', ')}}` : `a ${typeof value}`;
}
