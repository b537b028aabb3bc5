import { Refusal } from '../errors.js';
import { type DayRule, daysOfMonth } from './cron-days.js';
import { FIELDS, type Field, FieldError, readValue, readValues } from './cron-field.js';
import { tidyPasted } from './dates-text.js';

/** A schedule in no zone and no dialect. Every list is sorted. */
export interface Cron {
  minutes: number[];
  hours: number[];
  /** A day matches if any rule picks it. */
  days: DayRule[];
  months: number[];
  /** Left out for every year. */
  years?: number[];
}

const PRESETS = new Map([
  ['@hourly', '0 * * * *'],
  ['@daily', '0 0 * * *'],
  ['@midnight', '0 0 * * *'],
  ['@weekly', '0 0 * * 0'],
  ['@monthly', '0 0 1 * *'],
  ['@quarterly', '0 0 1 */3 *'],
  ['@yearly', '0 0 1 1 *'],
  ['@annually', '0 0 1 1 *'],
]);

/** These years have every layout that a calendar can have. */
const EVERY_CALENDAR = Array.from({ length: 28 }, (_, index) => 2000 + index);

/** Reads five-field cron, a preset or EventBridge's `cron(...)`. */
export function parseCron(schedule: string): Cron {
  const text = tidyPasted(schedule).toLowerCase().replace(/ ?, ?/g, ',');
  try {
    const cron = readSchedule(PRESETS.get(text) ?? text);
    const days = cron.days.filter((rule) => picksAnyDay(cron, rule));
    if (days.length > 0) return { ...cron, days };
    throw new FieldError('it never fires, as none of its months has such a day. For the last day of a month, use L.');
  } catch (error) {
    if (!(error instanceof FieldError)) throw error;
    throw new Refusal('InvalidDag', `The schedule ${JSON.stringify(schedule)} cannot be used: ${error.message}`);
  }
}

function picksAnyDay({ years = EVERY_CALENDAR, months }: Cron, rule: DayRule): boolean {
  return years.some((year) => months.some((month) => daysOfMonth([rule], year, month).length > 0));
}

function readSchedule(text: string): Cron {
  if (text === '') throw new FieldError('it is empty. For a dag that is only started by hand, leave schedule out.');
  if (/^rate ?\(/.test(text)) {
    throw new FieldError('a rate has no fixed ticks to name runs by. Use cron, such as "*/15 * * * *" or "@daily".');
  }
  if (/^(at ?\(|@once$|@none$|none$)/.test(text)) {
    throw new FieldError('it does not repeat. Leave schedule out and start the dag by hand.');
  }
  if (/^(cron_)?tz=/.test(text)) throw new FieldError("it names a zone. Give that as the dag's timeZone instead.");
  if (/^(@|[a-z]+$)/.test(text)) throw new FieldError(`the presets are ${[...PRESETS.keys()].join(', ')}.`);

  const wrapped = /^cron ?\( ?(.*?) ?\)$/.exec(text)?.[1];
  const fields = (wrapped ?? text).split(' ');
  checkFieldCount(fields.length, wrapped !== undefined);
  const [minute = '', hour = '', day = '', month = '', weekday = '', year = '*'] = fields;
  const minutes = readValues(minute, FIELDS.minute);
  const hours = readValues(hour, FIELDS.hour);
  const byDate = readDayRules(day, FIELDS.day);
  const months = readValues(month, FIELDS.month);
  const byWeekday = readDayRules(weekday, wrapped ? FIELDS.eventBridgeWeekday : FIELDS.weekday);
  if (wrapped && byDate.length > 0 && byWeekday.length > 0) {
    throw new FieldError('cron(...) takes a day of the month or a day of the week, not both. Make one of them "?".');
  }
  const days = [...byDate, ...byWeekday];
  return {
    minutes,
    hours,
    days: days.length > 0 ? days : [{ kind: 'dates', dates: readValues('*', FIELDS.day) }],
    months,
    ...(year !== '*' && { years: readValues(year, FIELDS.year) }),
  };
}

function checkFieldCount(count: number, wrapped: boolean): void {
  const five = 'five fields (minute hour day-of-month month day-of-week)';
  if (wrapped && count !== 6) {
    throw new FieldError(
      `cron(...) needs six fields, the last for the year, as in "cron(0 6 * * ? *)", and this has ${count}. Or write ${five} without "cron()", where Sunday is 0 and not 1.`,
    );
  }
  if (!wrapped && count === 6) {
    throw new FieldError(
      `six fields could start with seconds or end with a year. Wrap an EventBridge expression in "cron(...)", or write ${five}.`,
    );
  }
  if (!wrapped && count !== 5) throw new FieldError(`it needs ${five}, as in "0 6 * * *", and has ${count}.`);
}

/** No rules means that the field restricts nothing. */
function readDayRules(text: string, field: Field): DayRule[] {
  if (/^(\*|\?|\*\/1)$/.test(text)) return [];
  const rules: DayRule[] = [];
  const plain: string[] = [];
  for (const item of new Set(text.split(','))) {
    const rule = field === FIELDS.day ? specialDate(item) : specialWeekday(item, field);
    if (rule) rules.push(rule);
    else plain.push(item);
  }
  if (plain.length === 0) return rules;
  const values = readValues(plain.join(','), field);
  if (field === FIELDS.day) return [{ kind: 'dates', dates: values }, ...rules];
  return [{ kind: 'weekdays', weekdays: values.map((value) => value - field.min) }, ...rules];
}

function specialDate(item: string): DayRule | undefined {
  if (item === 'l') return { kind: 'lastDay' };
  if (item === 'lw') return { kind: 'lastWorkday' };
  const date = /^(\d+)w$/.exec(item)?.[1];
  return date ? { kind: 'nearestWorkday', date: readValue(date, FIELDS.day) } : undefined;
}

function specialWeekday(item: string, field: Field): DayRule | undefined {
  const weekday = (text: string) => (readValue(text, field) - field.min) % 7;
  if (item === 'l' && field === FIELDS.eventBridgeWeekday) return { kind: 'weekdays', weekdays: [6] };
  const last = /^(\w+)#?l$/.exec(item)?.[1] ?? /^l(\d)$/.exec(item)?.[1];
  if (last) return { kind: 'lastWeekday', weekday: weekday(last) };
  const [, day, nth] = /^(\w+)#(\d+)$/.exec(item) ?? [];
  if (!day) return undefined;
  if (Number(nth) < 1 || Number(nth) > 5) {
    throw new FieldError(`the ${field.name} field has "${item.toUpperCase()}". After # comes a number from 1 to 5.`);
  }
  return { kind: 'nthWeekday', weekday: weekday(day), nth: Number(nth) };
}
