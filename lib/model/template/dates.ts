import * as z from 'zod';
import { Refusal } from '../errors.js';
import { strftime } from '../time/strftime.js';
import { addLocalDays, DAY, formatInstant, HOUR, LAST_INSTANT, localDate, MINUTE } from '../time/time.js';
import { instantOf, wallTime } from '../time/time-zone.js';
import { type DateFilter, type DateName, invalid } from './expression.js';

/** A date on its way through the filters. A calendar day is held as its midnight in UTC, where all days are equal. */
export interface Moment {
  ms: number;
  form: 'ts' | 'ts_nodash' | 'ds' | 'ds_nodash';
  timeZone: string;
}

const day = z.iso.date();
const instant = z.iso.datetime({ offset: true });

export function isDay({ form }: Moment): boolean {
  return form === 'ds' || form === 'ds_nodash';
}

export function namedMoment(
  name: DateName,
  run: { logicalDate: number; intervalStart: number; timeZone: string },
): Moment {
  const ms = name === 'data_interval_start' ? run.intervalStart : run.logicalDate;
  const moment: Moment = { ms, form: name === 'ts_nodash' ? name : 'ts', timeZone: run.timeZone };
  return name === 'ds' || name === 'ds_nodash' ? asDay(moment, name) : moment;
}

export function parseMoment(text: string, timeZone: string): Moment | undefined {
  if (day.safeParse(text).success) return { ms: Date.parse(text), form: 'ds', timeZone };
  return instant.safeParse(text).success ? { ms: Date.parse(text), form: 'ts', timeZone } : undefined;
}

/** The text of a date after its filters. */
export function filteredDate(start: Moment, filters: readonly DateFilter[], written: string): string {
  let moment = start;
  for (const filter of filters) {
    if (filter.name === 'strftime') {
      return strftime(
        isDay(moment) ? instantOf(moment.ms, moment.timeZone) : moment.ms,
        moment.timeZone,
        filter.format,
      );
    }
    moment = applyFilter(moment, filter, written);
    if ('amount' in filter) checkYear(moment.ms, written);
  }
  const text = isDay(moment) ? localDate(moment.ms, 'UTC') : formatInstant(moment.ms);
  return moment.form.endsWith('_nodash') ? text.replace(/[-:Z]/g, '') : text;
}

function applyFilter(moment: Moment, filter: Exclude<DateFilter, { name: 'strftime' }>, written: string): Moment {
  const { ms } = moment;
  const clock = isDay(moment) ? 'UTC' : moment.timeZone;
  if (isDay(moment) && ['utc', 'add_hours', 'add_minutes'].includes(filter.name)) {
    throw invalid(
      `${written} applies ${filter.name} to a day, which has no time. Start from an instant such as logical_date, and put ds last`,
    );
  }
  switch (filter.name) {
    case 'ds':
    case 'ds_nodash':
      return asDay(moment, filter.name);
    case 'utc':
      return { ...moment, timeZone: 'UTC' };
    case 'add_minutes':
      return { ...moment, ms: ms + filter.amount * MINUTE };
    case 'add_hours':
      return { ...moment, ms: ms + filter.amount * HOUR };
    case 'add_days':
      return { ...moment, ms: isDay(moment) ? ms + filter.amount * DAY : addLocalDays(ms, filter.amount, clock) };
    case 'add_months':
      return { ...moment, ms: addLocalDays(ms, daysInMonths(wallTime(ms, clock), filter.amount), clock) };
  }
}

function asDay(moment: Moment, form: 'ds' | 'ds_nodash'): Moment {
  return { ...moment, ms: isDay(moment) ? moment.ms : Date.parse(localDate(moment.ms, moment.timeZone)), form };
}

/** The days from a date to the same day some months on, or to the last day of that month if it is shorter. */
function daysInMonths(wall: number, months: number): number {
  const from = new Date(wall);
  const to = new Date(wall);
  to.setUTCMonth(from.getUTCMonth() + months + 1, 0);
  to.setUTCDate(Math.min(from.getUTCDate(), to.getUTCDate()));
  return (to.getTime() - wall) / DAY;
}

function checkYear(ms: number, written: string): void {
  if (ms >= Date.parse('0001-01-01') && ms <= LAST_INSTANT) return;
  throw new Refusal('InvalidDate', `${written} leaves the years 1 to 9999.`);
}
