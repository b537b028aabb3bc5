import type { ScheduleMove } from '../model/format/dag-state.js';
import { dayOf, isDailySchedule, type Period, periodAt, periodOfRun, type Scheduled } from '../model/run/calendar.js';
import { RunsByPeriod, type SoughtPeriod, spanAround } from '../model/run/periods.js';
import { formatInstant, LAST_INSTANT, SECOND } from '../model/time/time.js';
import { getRun, listRuns, type StoredRun } from './runs.js';
import type { Table } from './table.js';

// Finds the run that a period has, under whichever schedule it was made.

export type ScheduledDag = Scheduled & { id: string };

/** A period's run with its own date and calendar; without a run, those that a new one would get. */
export type FoundPeriod = Period & { run?: StoredRun };

/** The runs that bear on the periods from `first` to `lastDate`. */
export async function readPeriods(
  table: Table,
  dag: ScheduledDag,
  first: Period,
  lastDate: string,
  move?: ScheduleMove,
): Promise<RunsByPeriod<StoredRun>> {
  const { from, to } = spanAround(dag, first, lastDate, move);
  const [within, next] = await Promise.all([
    listRuns(table, dag.id, { from: formatInstant(from), to: formatInstant(Math.min(to, LAST_INSTANT)) }),
    first.calendar.isDaily ? [] : nextTickRun(table, dag, to),
  ]);
  const runs = [...within, ...next];
  const outerId = runs.findLast(({ calendar }) => calendar?.isTick)?.calendar?.within;
  const outer = outerId === undefined ? undefined : await getRun(table, { dag: dag.id, runId: outerId });
  return new RunsByPeriod(dag, outer && runs.every(({ runId }) => runId < outer.runId) ? [...runs, outer] : runs);
}

/** The first later run of a tick, if any: its interval may reach back any distance. Runs by hand can lie in between. */
async function nextTickRun(table: Table, dag: ScheduledDag, after: number): Promise<StoredRun[]> {
  for (let from = after, limit = 1; from < LAST_INSTANT; limit *= 4) {
    const page = await listRuns(table, dag.id, { from: formatInstant(from + SECOND), limit });
    const found = page.find((run) => periodOfRun(run, dag).calendar.isTick);
    const last = page[limit - 1];
    if (found || !last) return found ? [found] : [];
    from = Date.parse(last.logicalDate);
  }
  return [];
}

export async function findPeriod(
  table: Table,
  dag: ScheduledDag,
  period: Period,
  move?: ScheduleMove,
): Promise<FoundPeriod> {
  if (!period.calendar.isTick) return findOffSchedule(table, dag, period);
  const periods = await readPeriods(table, dag, period, period.logicalDate, move);
  const run = periods.runOf(period);
  return run ? { ...periodOfRun(run, dag), run } : periods.placeNew(period, move);
}

/** One zone's midnight is the evening before in another, so the run at a day's instant may stand for another day. */
async function findOffSchedule(table: Table, dag: ScheduledDag, period: Period): Promise<FoundPeriod> {
  const run = await getRun(table, { dag: dag.id, runId: period.logicalDate });
  if (!run) return period;
  const found = periodOfRun(run, dag);
  const isAnotherDay = period.calendar.isDaily && found.calendar.isDaily && dayOf(found) !== dayOf(period);
  if (!isAnotherDay) return { ...found, run };
  return findOffSchedule(table, dag, { ...period, logicalDate: formatInstant(Date.parse(run.logicalDate) + SECOND) });
}

/** For an instant that a person has given. If a run has that date, it is meant, whichever day it stands for. */
export async function findInstant(
  table: Table,
  dag: ScheduledDag,
  logicalDate: string,
  move?: ScheduleMove,
): Promise<FoundPeriod> {
  const run = await getRun(table, { dag: dag.id, runId: logicalDate });
  if (run) return { ...periodOfRun(run, dag), run };
  const at = Date.parse(logicalDate);
  const period = periodAt(dag, at);
  if (period.calendar.isTick) return findPeriod(table, dag, period, move);
  // A day whose instant another day's run has taken is run one second later.
  const earlier = periodAt(dag, Math.max(0, at - SECOND));
  const displaced = earlier.calendar.isDaily ? await findPeriod(table, dag, earlier, move) : undefined;
  return displaced?.logicalDate === logicalDate ? displaced : period;
}

export interface TickAmongRuns {
  tick: number;
  period: SoughtPeriod;
  runs: RunsByPeriod<StoredRun>;
}

/** Each tick of a schedule, in either order, with the runs around it. Those are read for `ticksAtOnce` at a time. */
export async function* amongRuns(
  table: Table,
  dag: Required<ScheduledDag>,
  ticks: Iterator<number>,
  ticksAtOnce = 1000,
): AsyncGenerator<TickAmongRuns> {
  const calendar = { timeZone: dag.timeZone, isTick: true, isDaily: isDailySchedule(dag.schedule) };
  for (;;) {
    const page = Array.from({ length: ticksAtOnce }, () => ticks.next()).flatMap((next) =>
      next.done ? [] : next.value,
    );
    if (page.length === 0) return;
    const runs = await readPeriods(table, dag, periodAt(dag, Math.min(...page)), formatInstant(Math.max(...page)));
    for (const tick of page) yield { tick, period: { logicalDate: formatInstant(tick), calendar }, runs };
  }
}
