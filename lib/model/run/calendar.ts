import type { Calendar, RunRecord } from '../format/run-record.js';
import { parseCron } from '../time/cron.js';
import { DAY, formatInstant, HOUR, localDate } from '../time/time.js';
import { instantOf, wallTime } from '../time/time-zone.js';
import { timetable } from '../time/timetable.js';

// What a logical date stands for: a day, an interval, or only its instant.

/** A dag, or a backfill's plan. */
export interface Scheduled {
  schedule?: string;
  timeZone: string;
}

/** A logical date with its meaning. */
export interface Period {
  logicalDate: string;
  calendar: Calendar;
}

/** Whether a schedule ticks at most once a day, so weekly and monthly ones are daily too. */
export function isDailySchedule(schedule: string): boolean {
  const { hours, minutes } = parseCron(schedule);
  return hours.length * minutes.length === 1;
}

function isMidnight(at: number, timeZone: string): boolean {
  const wall = wallTime(at, timeZone);
  return instantOf(wall - (wall % DAY), timeZone) === at;
}

/** A date's meaning by the schedule alone. In a dag without one, midnight is what a bare date comes to. */
export function calendarOf({ schedule, timeZone }: Scheduled, logicalDate: string): Calendar {
  const at = Date.parse(logicalDate);
  if (schedule === undefined) return { timeZone, intervalStart: at, isTick: false, isDaily: isMidnight(at, timeZone) };
  const ticks = timetable(schedule, timeZone);
  const isTick = ticks.previous(at + 1) === at;
  return { timeZone, intervalStart: ticks.previous(at) ?? at, isTick, isDaily: isTick && isDailySchedule(schedule) };
}

export function periodAt(dag: Scheduled, at: number): Period {
  const logicalDate = formatInstant(at);
  return { logicalDate, calendar: calendarOf(dag, logicalDate) };
}

const SHORTEST_DAY = 23 * HOUR;

/** What a stored run stands for. What formats 1 and 2 did not store is worked out, with the dag as it is now. */
export function periodOfRun({ logicalDate, calendar, start }: RunRecord, dag: Scheduled): Period {
  if (calendar?.isDaily !== undefined) return { logicalDate, calendar };
  const today = calendarOf(dag, logicalDate);
  if (!calendar) {
    if (today.isTick || start.by === 'person' || dag.schedule === undefined) return { logicalDate, calendar: today };
    return { logicalDate, calendar: { ...today, isTick: true, isDaily: isDailySchedule(dag.schedule) } };
  }
  const at = Date.parse(logicalDate);
  const { timeZone, intervalStart, isTick } = calendar;
  const isUnchanged = today.isTick && today.intervalStart === intervalStart;
  const wasDailyTick = isUnchanged ? today.isDaily : at - intervalStart >= SHORTEST_DAY;
  const isDaily = isTick ? wasDailyTick : intervalStart === at && isMidnight(at, timeZone);
  return { logicalDate, calendar: { ...calendar, isDaily } };
}

/** Its `ds`. */
export function dayOf({ logicalDate, calendar }: { logicalDate: string; calendar: { timeZone: string } }): string {
  return localDate(Date.parse(logicalDate), calendar.timeZone);
}

/** The first instant of a day such as `2026-03-01`. */
export function startOfDay(day: string, timeZone: string): number {
  return instantOf(Date.parse(day), timeZone);
}

export function tickAfter({ schedule, timeZone }: Scheduled, at: number): number | undefined {
  return schedule === undefined ? undefined : timetable(schedule, timeZone).next(at);
}

/** The dag's tick on that day, if its schedule is daily and has one. */
export function tickOfDay(dag: Scheduled, day: string): number | undefined {
  const { schedule, timeZone } = dag;
  if (schedule === undefined || !isDailySchedule(schedule)) return undefined;
  const tick = tickAfter(dag, startOfDay(day, timeZone) - 1);
  return tick !== undefined && localDate(tick, timeZone) === day ? tick : undefined;
}
