import type { ScheduleMove } from '../format/dag-state.js';
import type { Calendar, RunRecord } from '../format/run-record.js';
import { formatInstant, HOUR, localDate, SECOND } from '../time/time.js';
import { dayOf, type Period, periodOfRun, type Scheduled, tickAfter } from './calendar.js';

// A period runs once, whatever the schedule was: a day for a daily schedule, and an interval for a finer one. A change
// of schedule or zone gives a period another tick, so a period's run is never looked for by its instant alone.

/** A period without the start of its interval, which costs more to work out and is not needed to find its run. */
export type SoughtPeriod = { logicalDate: string; calendar: Omit<Calendar, 'intervalStart'> };

/** Zones are up to 26 hours apart, so two instants of one day are at most this far apart. */
const WIDEST_DAY = 50 * HOUR;

/** The logical dates of the runs that bear on these periods, but for a later run whose interval reaches back to them. */
export function spanAround(dag: Scheduled, first: Period, lastDate: string, move?: ScheduleMove) {
  const [start, end] = [earliestStart(first, move), Date.parse(lastDate)];
  if (!first.calendar.isDaily) return { from: Math.min(start + SECOND, Date.parse(first.logicalDate)), to: end };
  return { from: Math.max(0, start - WIDEST_DAY), to: (tickAfter(dag, end) ?? end) + WIDEST_DAY };
}

/** The first interval of a new schedule reaches back to where the old schedule's last one ended. */
function earliestStart({ logicalDate, calendar: { intervalStart } }: Period, move: ScheduleMove | undefined): number {
  const isFirst = move && move.lastEnd < Date.parse(logicalDate) && intervalStart <= move.at;
  return isFirst ? Math.min(intervalStart, move.lastEnd) : intervalStart;
}

interface Entry<Run> {
  run: Run;
  calendar: Calendar;
  /** Its logical date. */
  at: number;
}

const endOf = (entry: Entry<unknown> | undefined) => entry?.calendar.intervalEnd ?? entry?.at;

/** Some of a dag's runs, by what each stands for. */
export class RunsByPeriod<Run extends RunRecord = RunRecord> {
  private readonly byDate = new Map<string, Entry<Run>>();
  private readonly byDay = new Map<string, Entry<Run>>();
  private readonly ticks: Entry<Run>[] = [];

  /** `runs` has the oldest first. */
  constructor(
    private readonly dag: Scheduled,
    runs: readonly Run[],
  ) {
    for (const run of runs) {
      const period = periodOfRun(run, dag);
      const entry = { run, calendar: period.calendar, at: Date.parse(run.logicalDate) };
      this.byDate.set(run.logicalDate, entry);
      if (period.calendar.isDaily && !this.byDay.has(dayOf(period))) this.byDay.set(dayOf(period), entry);
      if (period.calendar.isTick) this.ticks.push(entry);
    }
  }

  /** The period's own run, or else one of an earlier schedule whose interval contains its tick. */
  runOf(period: SoughtPeriod): Run | undefined {
    return this.ownRunOf(period) ?? this.containing(period);
  }

  /** The run of the same day, or at the same instant. */
  ownRunOf(period: SoughtPeriod): Run | undefined {
    const atInstant = this.byDate.get(period.logicalDate);
    const { isTick, isDaily } = period.calendar;
    if (!isTick || !isDaily || this.byDate.size === 0) return atInstant?.run;
    const day = dayOf(period);
    if (!atInstant?.calendar.isDaily) return (this.byDay.get(day) ?? atInstant)?.run;
    return localDate(atInstant.at, atInstant.calendar.timeZone) === day ? atInstant.run : this.byDay.get(day)?.run;
  }

  private containing({ logicalDate, calendar }: SoughtPeriod): Run | undefined {
    const at = Date.parse(logicalDate);
    const next = calendar.isTick ? this.ticks[this.countTicksBefore(at)] : undefined;
    const outer = this.byDate.get(next?.calendar.within ?? '');
    const found = [next, outer].find((each) => each && each.calendar.intervalStart < at);
    // A weekly run stands for its own day, not for the other six in its interval.
    return calendar.isDaily && found?.calendar.isDaily ? undefined : found?.run;
  }

  /** The latest run of a tick that is later than `after` and no later than `until`. */
  latestTickRun(after: number, until: number): Run | undefined {
    const latest = this.ticks[this.countTicksBefore(until + 1) - 1];
    return latest && latest.at > after ? latest.run : undefined;
  }

  /** The date and the interval that a new run of this period gets. */
  placeNew(period: Period, move?: ScheduleMove): Period {
    // After a change of zone, the instant of one day's tick can be that of another day's run.
    const isTaken = this.byDate.has(period.logicalDate);
    const logicalDate = formatInstant(Date.parse(period.logicalDate) + (isTaken ? SECOND : 0));
    return this.fitted({ ...period, logicalDate }, move);
  }

  /** The period with an interval that meets its neighbours', so that a change of schedule neither repeats nor skips data. */
  fitted(period: Period, move?: ScheduleMove): Period {
    if (!period.calendar.isTick) return period;
    const at = Date.parse(period.logicalDate);
    const previous = endOf(this.ticks[this.countTicksBefore(at) - 1]) ?? 0;
    const intervalStart = Math.min(at, Math.max(this.endOfDayBefore(period) ?? earliestStart(period, move), previous));
    const end = this.startOfFollowing(period);
    const intervalEnd = end !== undefined && end !== at && end > intervalStart ? end : undefined;
    return { ...period, calendar: { ...period.calendar, intervalStart, intervalEnd } };
  }

  /** For a daily schedule: the end of the interval of the previous tick's day, if that day has a run. */
  endOfDayBefore({ logicalDate, calendar: { isDaily, intervalStart, timeZone } }: Period): number | undefined {
    const run = isDaily ? this.byDay.get(localDate(intervalStart, timeZone)) : undefined;
    // `triggerDag` may have run that day at another time, with an interval that ends between two ticks. Beginning there
    // could skip data, so such a run counts only if no tick has had a run since.
    const hasTickRun = this.latestTickRun(intervalStart - 1, Date.parse(logicalDate) - 1) !== undefined;
    return run?.calendar.isTick || !hasTickRun ? endOf(run) : undefined;
  }

  /** Where the next run's interval begins, unless a tick in between has yet to run. */
  private startOfFollowing({ logicalDate, calendar }: Period): number | undefined {
    const at = Date.parse(logicalDate);
    const next = this.ticks[this.countTicksBefore(at + 1)];
    const nextTick = next && tickAfter(this.dag, at);
    if (!next || nextTick === undefined) return undefined;
    const { intervalStart, isDaily, timeZone } = next.calendar;
    const follows =
      isDaily && calendar.isDaily
        ? localDate(next.at, timeZone) <= localDate(nextTick, calendar.timeZone)
        : intervalStart > at && intervalStart < nextTick;
    return follows ? intervalStart : undefined;
  }

  private countTicksBefore(at: number): number {
    let [low, high] = [0, this.ticks.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if ((this.ticks[middle]?.at ?? at) < at) low = middle + 1;
      else high = middle;
    }
    return low;
  }
}
