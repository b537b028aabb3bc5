import { type Cron, parseCron } from './cron.js';
import { daysOfMonth } from './cron-days.js';
import { DAY, HOUR, LAST_INSTANT, MINUTE } from './time.js';
import { checkTimeZone, clockChange, instantOf } from './time-zone.js';

/** The ticks of a schedule in a zone, in epoch milliseconds, from 1970 to 9999. */
export interface Timetable {
  /** The first tick strictly after an instant. */
  next(after: number): number | undefined;
  /** The last tick strictly before an instant. */
  previous(before: number): number | undefined;
  /** The ticks from `from` to `to`, both included, worked out as they are read. `backwards` starts at `to`. */
  between(from: number, to: number, backwards?: boolean): Generator<number>;
}

export function timetable(schedule: string, timeZone: string): Timetable {
  const cron = parseCron(schedule);
  const zone = checkTimeZone(timeZone);
  const times = cron.hours.flatMap((hour) => cron.minutes.map((minute) => hour * HOUR + minute * MINUTE));

  function ticksOfDay(midnight: number): number[] {
    const { before, after, at } = clockChange(midnight - DAY, midnight + 2 * DAY, zone);
    if (before === after) return times.map((time) => midnight + time - before);
    const walls = times.map((time) => midnight + time);
    const repeated = cron.hours.length === 24 ? walls.filter((wall) => wall >= at + after && wall < at + before) : [];
    return inOrder([...walls.map((wall) => instantOf(wall, zone)), ...repeated.map((wall) => wall - after)]);
  }

  function* between(from: number, to: number, backwards = false): Generator<number> {
    const first = Math.max(from, 0);
    const last = Math.min(to, LAST_INSTANT);
    if (!(first <= last)) return;
    const wanted = (ticks: number[]) => {
      const inside = ticks.filter((tick) => tick >= first && tick <= last);
      return backwards ? inside.reverse() : inside;
    };
    // A clock change near midnight mixes one day's ticks with the next day's, so each day waits for its neighbour.
    let held: number[] = [];
    for (const midnight of matchingDays(cron, first - DAY, last + DAY, backwards)) {
      const ticks = ticksOfDay(midnight);
      if (overlap(held, ticks)) {
        held = inOrder([...held, ...ticks]);
      } else {
        yield* wanted(held);
        held = ticks;
      }
    }
    yield* wanted(held);
  }

  return {
    next: (after) => between(Math.floor(after) + 1, LAST_INSTANT).next().value,
    previous: (before) => between(0, Math.ceil(before) - 1, true).next().value,
    between,
  };
}

/** The midnights, as wall times, of the days that the schedule picks between two wall times. */
function* matchingDays(cron: Cron, from: number, to: number, backwards: boolean): Generator<number> {
  const first = Math.max(monthNumber(from), (cron.years?.[0] ?? 0) * 12);
  const last = Math.min(monthNumber(to), (cron.years?.at(-1) ?? Number.POSITIVE_INFINITY) * 12 + 11);
  for (let step = 0; step <= last - first; step++) {
    const number = backwards ? last - step : first + step;
    const year = Math.floor(number / 12);
    const month = (number % 12) + 1;
    if (!cron.months.includes(month) || cron.years?.includes(year) === false) continue;
    const dates = daysOfMonth(cron.days, year, month);
    for (const date of backwards ? dates.reverse() : dates) {
      const midnight = Date.UTC(year, month - 1, date);
      if (midnight + DAY > from && midnight <= to) yield midnight;
    }
  }
}

function monthNumber(wall: number): number {
  const date = new Date(wall);
  return date.getUTCFullYear() * 12 + date.getUTCMonth();
}

function overlap(a: readonly number[], b: readonly number[]): boolean {
  const reaches = (end?: number, start?: number) => end !== undefined && start !== undefined && end >= start;
  return reaches(a.at(-1), b[0]) && reaches(b.at(-1), a[0]);
}

function inOrder(ticks: readonly number[]): number[] {
  return [...new Set(ticks)].sort((a, b) => a - b);
}
