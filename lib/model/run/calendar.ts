import type { Calendar, RunRecord } from '../format/records.js';
import { localDate } from '../time/time.js';
import { timetable } from '../time/timetable.js';

/** A dag, or a backfill's plan. */
export interface Scheduled {
  schedule?: string;
  timeZone: string;
}

export function calendarOf({ schedule, timeZone }: Scheduled, logicalDate: string): Calendar {
  const at = Date.parse(logicalDate);
  const ticks = schedule === undefined ? undefined : timetable(schedule, timeZone);
  return { timeZone, intervalStart: ticks?.previous(at) ?? at, isTick: ticks?.previous(at + 1) === at };
}

/** The runs that belong to a day such as `2026-03-01`, each by its own zone. */
export function runsOfDay<Run extends RunRecord>(runs: readonly Run[], day: string, timeZone: string): Run[] {
  return runs.filter((run) => localDate(Date.parse(run.logicalDate), run.calendar?.timeZone ?? timeZone) === day);
}

/** Whether the run stood for a tick when it was made. One started by hand at some other time is not its day's run. */
export function wasTick(run: RunRecord): boolean {
  return run.calendar?.isTick ?? run.start.by !== 'person';
}

/** The run's own day, if it was a tick of an earlier schedule or zone and is none of this one. */
export function dayUnderOtherSchedule(run: RunRecord, now: Scheduled): string | undefined {
  if (!wasTick(run) || calendarOf(now, run.logicalDate).isTick) return undefined;
  return localDate(Date.parse(run.logicalDate), run.calendar?.timeZone ?? now.timeZone);
}
