import { Refusal } from '../errors.js';
import { dateRefusal, readDate, type TypedDate } from './dates-text.js';
import { DAY, formatInstant, HOUR, LAST_INSTANT, MINUTE, SECOND } from './time.js';
import { clockChange, instantOf, wallTime } from './time-zone.js';
import { timetable } from './timetable.js';

const CHOICES_SHOWN = 6;

/** Whole seconds, both ends included. */
export interface Range {
  from: number;
  to: number;
}

/** A run's logical date. A bare date is that day's only tick, or its midnight if the dag has no schedule. */
export function resolveDate(text: string, dag: { schedule?: string; timeZone: string }): number {
  const typed = readDate(text);
  const { from, to } = span(text, typed, dag.timeZone);
  if (typed.time !== undefined || dag.schedule === undefined) return from;

  const table = timetable(dag.schedule, dag.timeZone);
  const [tick, ...others] = table.between(from, to);
  const list = (ticks: number[]) => ticks.map((each) => formatInZone(each, dag.timeZone)).join(', ');
  if (tick === undefined) {
    const nearest = [table.previous(from), table.next(to)].filter((each) => each !== undefined);
    throw dateRefusal(text, `has no tick of the schedule "${dag.schedule}". Give a time; nearest: ${list(nearest)}.`);
  }
  if (others.length === 0) return tick;
  const ticks = [tick, ...others];
  const choices =
    ticks.length > CHOICES_SHOWN
      ? `${list(ticks.slice(0, CHOICES_SHOWN - 1))} ... ${list(ticks.slice(-1))}`
      : list(ticks);
  throw dateRefusal(text, `has ${ticks.length} ticks of the schedule "${dag.schedule}". Give one of: ${choices}.`);
}

/** The day, such as `2026-03-01`, if the text gives no time and no zone. */
export function bareDay(text: string): string | undefined {
  const { midnight, time, zone } = readDate(text);
  const isBare = time === undefined && zone === undefined && midnight >= 0 && midnight + 2 * DAY <= LAST_INSTANT;
  return isBare ? formatInstant(midnight).slice(0, 10) : undefined;
}

/** The two ends of a range. A bare date stands for its whole day. */
export function resolveRange(from: string, to: string, timeZone: string): Range {
  const range = { from: parseInstant(from, timeZone), to: span(to, readDate(to), timeZone).to };
  if (range.from > range.to) {
    throw new Refusal(
      'InvalidDate',
      `"from" (${formatInZone(range.from, timeZone)}) is after "to" (${formatInZone(range.to, timeZone)}). Give the earlier date as "from".`,
    );
  }
  return range;
}

/** An instant, to the whole second. A bare date is its day's first instant. */
export function parseInstant(text: string, timeZone: string): number {
  return span(text, readDate(text), timeZone).from;
}

const UNITS: Record<string, number> = { m: MINUTE, h: HOUR, d: DAY, w: 7 * DAY };

/** An instant, typed as a date or as a time back from now, such as `90m`, `12h`, `7d` or `2 weeks`. */
export function parseSince(text: string, timeZone: string, now: number): number {
  const [, count, unit = ''] = /^\s*(\d{1,5}(?:\.\d+)?)\s*([a-z]*)(?:\s+ago)?\s*$/i.exec(text) ?? [];
  if (count === undefined) return parseInstant(text, timeZone);
  // A capital M is months to some programs and minutes to others.
  const isKnown = unit !== 'M' && /^(m|min(ute)?s?|h|hrs?|hours?|d|days?|w|weeks?)$/i.test(unit);
  const length = isKnown ? UNITS[unit.charAt(0).toLowerCase()] : undefined;
  if (length === undefined) throw dateRefusal(text, 'needs one of the units m, h, d and w, as in 7d. Or give a date.');
  return Math.max(0, now - Number(count) * length);
}

/** For a typed time that a change of the clocks repeats: which of the two it means, and how to name the other. */
export function repeatedTimeNote(text: string, timeZone: string): string | undefined {
  const { midnight, time, zone = timeZone } = readDate(text);
  if (time === undefined || typeof zone === 'number') return undefined;
  const first = instantOf(midnight + time, zone);
  const { before, after } = clockChange(first - DAY, first + DAY, zone);
  const second = first + before - after;
  if (second <= first || wallTime(second, zone) !== midnight + time) return undefined;
  return `"${text}" comes twice in ${zone}. This is the first, ${formatInZone(first, zone)}; for the second, write ${formatInZone(second, zone)}.`;
}

/** The one instant of a date with a time, or the whole day of a bare date. */
function span(text: string, { midnight, time, zone }: TypedDate, timeZone: string): Range {
  const at = (wall: number) => (typeof zone === 'number' ? wall - zone : instantOf(wall, zone ?? timeZone));
  const from = at(midnight + (time ?? 0));
  const to = time === undefined ? at(midnight + DAY) - SECOND : from;
  if (from > to) throw dateRefusal(text, `does not exist: ${zone ?? timeZone} skipped that day.`);
  if (to < 0 || from > LAST_INSTANT) throw dateRefusal(text, 'is outside the years 1970 to 9999 in UTC.');
  return { from: Math.max(from, 0), to: Math.min(to, LAST_INSTANT) };
}

/** Local time with its offset, which can be typed back and tells the two passes of a repeated hour apart. */
export function formatInZone(ms: number, timeZone: string): string {
  const offset = wallTime(ms, timeZone) - ms;
  if (offset === 0) return formatInstant(ms);
  const size = formatInstant(Math.abs(offset)).slice(11, 16);
  return formatInstant(ms + offset).replace('Z', `${offset < 0 ? '-' : '+'}${size}`);
}
