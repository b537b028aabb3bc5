import { MONTH_NAMES, WEEKDAY_NAMES } from './dates-text.js';

export interface Field {
  name: string;
  min: number;
  max: number;
  /** What the field takes, for error messages. */
  takes: string;
  /** Names for the values from `min` up. */
  names?: readonly string[];
  /** One past `max` is another way to write `min`. */
  closesCircle?: boolean;
}

export const FIELDS = {
  minute: { name: 'minute', min: 0, max: 59, takes: '0-59' },
  hour: { name: 'hour', min: 0, max: 23, takes: '0-23' },
  day: { name: 'day-of-month', min: 1, max: 31, takes: '1-31, L, LW or a form like 15W' },
  month: { name: 'month', min: 1, max: 12, takes: '1-12 or JAN-DEC', names: MONTH_NAMES },
  weekday: {
    name: 'day-of-week',
    min: 0,
    max: 6,
    takes: '0-7 (0 and 7 are Sunday), SUN-SAT or a form like FRIL or MON#2',
    names: WEEKDAY_NAMES,
    closesCircle: true,
  },
  eventBridgeWeekday: {
    name: 'day-of-week',
    min: 1,
    max: 7,
    takes: '1-7 (in cron(...) Sunday is 1), SUN-SAT or a form like 6L or MON#2',
    names: WEEKDAY_NAMES,
  },
  year: { name: 'year', min: 1970, max: 2199, takes: '1970-2199' },
} satisfies Record<string, Field>;

/** What is wrong with a schedule and how to fix it, as the end of a sentence. */
export class FieldError extends Error {}

/** The sorted values of a list of values, ranges and steps. A range such as `22-2` or `FRI-MON` wraps around. */
export function readValues(text: string, field: Field): number[] {
  const size = field.max - field.min + 1;
  const values = new Set<number>();
  for (const item of text.split(',')) {
    const match = /^(?:\*|(\w+)(?:-(\w+))?)(?:\/(\d+))?$/.exec(item);
    if (!match || /^l-/.test(item)) throw badValue(item, field);
    const [, from, to, every] = match;
    const first = from ? readValue(from, field) : field.min;
    let last = from && !every ? first : Math.max(first, field.max);
    if (to) last = readValue(to, field);
    if (last < first && field === FIELDS.year) throw badValue(item, field);
    if (last < first) last += size;

    const step = Number(every ?? 1);
    if (step < 1 || step > size) {
      throw new FieldError(
        `the ${field.name} field has a step of ${step}. A step counts within its own field, so use 1 to ${size}.`,
      );
    }
    for (let value = first; value <= last; value += step) values.add(field.min + ((value - field.min) % size));
  }
  return [...values].sort((a, b) => a - b);
}

export function readValue(text: string, field: Field): number {
  const named = field.names?.findIndex((name) => text.length >= 3 && name.startsWith(text)) ?? -1;
  if (named >= 0) return field.min + named;
  const value = /^\d+$/.test(text) ? Number(text) : Number.NaN;
  if (value >= field.min && value <= field.max + (field.closesCircle ? 1 : 0)) return value;
  throw badValue(text, field);
}

function badValue(text: string, field: Field): FieldError {
  return new FieldError(`the ${field.name} field has "${text.toUpperCase()}". It takes ${field.takes}.`);
}
