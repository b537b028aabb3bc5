import { Refusal } from '../errors.js';
import { instantOf, wallTime } from './time-zone.js';

export { checkTimeZone } from './time-zone.js';

export const SECOND = 1000;
export const MINUTE = 60 * SECOND;
export const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;

/** The last instant that Relatch works with; the first is 0. Between them, formatted instants sort as text. */
export const LAST_INSTANT = Date.UTC(9999, 11, 31, 23, 59, 59);

/** An instant in UTC to the whole second, as in `2026-03-01T05:00:00Z`. */
export function formatInstant(ms: number): string {
  return `${new Date(ms).toISOString().slice(0, -5)}Z`;
}

export function instantOrNull(ms: number | undefined): string | null {
  return ms === undefined ? null : formatInstant(ms);
}

/** The calendar date in a zone, as in `2026-03-01`. */
export function localDate(ms: number, timeZone: string): string {
  return new Date(wallTime(ms, timeZone)).toISOString().slice(0, -14);
}

/** The same time on the zone's clock, some days later or earlier, however long those days are. */
export function addLocalDays(ms: number, days: number, timeZone: string): number {
  // Going through the wall clock would move the second pass of a repeated hour to the first.
  if (days === 0) return ms;
  const wall = wallTime(ms, timeZone) + days * DAY;
  if (!(wall >= Date.UTC(1000, 0) && wall <= LAST_INSTANT)) {
    throw new Refusal('InvalidDate', `Adding ${days} days to ${formatInstant(ms)} leaves the years 1000 to 9999.`);
  }
  return instantOf(wall, timeZone);
}
