import * as z from 'zod';
import { Refusal } from '../errors.js';
import { bareDay, parseInstant } from '../time/dates.js';
import { strftime, timeDirectiveIn } from '../time/strftime.js';
import { addLocalDays, DAY, formatInstant, HOUR, LAST_INSTANT, localDate, MINUTE } from '../time/time.js';
import { instantOf, wallTime } from '../time/time-zone.js';
import { type DateFilter, type Expression, invalid, type Operand } from './expression.js';
import type { DateName } from './names.js';

/** A date on its way through the filters. A calendar day is held as its midnight in UTC, where all days are equal. */
export interface Moment {
  ms: number;
  form: 'ts' | 'ts_nodash' | 'ds' | 'ds_nodash';
  timeZone: string;
}

const day = z.iso.date();
const instant = z.iso.datetime({ offset: true });
const localTime = z.iso.datetime({ local: true });

export function isDay({ form }: Moment): boolean {
  return form === 'ds' || form === 'ds_nodash';
}

export function namedMoment(
  name: DateName,
  run: { logicalDate: number; intervalStart: number; intervalEnd?: number; timeZone: string },
): Moment {
  const end = name === 'data_interval_end' ? run.intervalEnd : undefined;
  const ms = name === 'data_interval_start' ? run.intervalStart : (end ?? run.logicalDate);
  const moment: Moment = { ms, form: name === 'ts_nodash' ? name : 'ts', timeZone: run.timeZone };
  return name === 'ds' || name === 'ds_nodash' ? asDay(moment, name) : moment;
}

/** Reads a value as `--date` is read, in the dag's zone unless it names one. Gives the refusal if it is no date. */
export function parseMoment(text: string, timeZone: string): Moment | Refusal {
  // A cell's ISO form comes first: unlike a run's date, it may be before 1970, and keeps its fraction of a second.
  if (day.safeParse(text).success) return { ms: Date.parse(text), form: 'ds', timeZone };
  if (instant.safeParse(text).success) return { ms: Date.parse(text), form: 'ts', timeZone };
  if (localTime.safeParse(text).success) {
    return { ms: instantOf(Date.parse(`${text}Z`), timeZone), form: 'ts', timeZone };
  }
  try {
    const typedDay = bareDay(text);
    return typedDay ? parseMoment(typedDay, timeZone) : { ms: parseInstant(text, timeZone), form: 'ts', timeZone };
  } catch (error) {
    if (error instanceof Refusal) return error;
    throw error;
  }
}

/** Refuses a format that would show a time which is not the date's. */
export function checkDateFormat({ source, fallback, dateFilters, written }: Expression, timeZone: string): void {
  const last = dateFilters.at(-1);
  const directive = last?.name === 'strftime' && timeDirectiveIn(last.format);
  if (!directive) return;
  const nameOf = (operand?: Operand) => (operand?.kind === 'date' ? operand.name : undefined);
  const names = [nameOf(source), nameOf(fallback), ...dateFilters.map(({ name }) => name)];
  if (names.includes('ds') || names.includes('ds_nodash')) {
    throw invalid(
      `${written} asks a day for its time, so ${directive} would always show midnight. Start from ts in place of ds; for midnight, write the zeros in the format`,
    );
  }
  if (timeZone !== 'UTC' && !names.includes('utc') && /(?:%[HMSTf]|00)(?:Z\b|\+00:?00| ?UTC| ?GMT)/.test(last.format)) {
    throw invalid(`${written} shows the clock of ${timeZone}, and calls it UTC. Put utc before strftime, or use %z`);
  }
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
