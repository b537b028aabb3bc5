import { Refusal } from '../model/errors.js';
import { calendarOf, runsOfDay, type Scheduled, wasTick } from '../model/run/calendar.js';
import { bareDay, resolveDate } from '../model/time/dates.js';
import { DAY, formatInstant } from '../model/time/time.js';
import { getRun, listRuns } from './runs.js';
import type { Table } from './table.js';

/** More than this in the three days around a date, and a bare date could not name one of them. */
const RUNS_READ = 50;

/**
 * The logical date that a person means. A bare date is that day's tick; but if the tick has no run and the day has one
 * from an earlier schedule or zone, it is that run. With `existing`, any run of the day will do.
 */
export async function findLogicalDate(
  table: Table,
  dag: Scheduled & { id: string },
  typed: string,
  { existing = false } = {},
): Promise<string> {
  const day = bareDay(typed);
  const byTheSchedule = () => formatInstant(resolveDate(typed, dag));
  if (day === undefined) return byTheSchedule();
  const tick = unlessRefused(byTheSchedule);
  if (tick !== undefined && (await getRun(table, { dag: dag.id, logicalDate: tick }))) return tick;

  const midnight = Date.parse(day);
  const range = { from: formatInstant(Math.max(0, midnight - DAY)), to: formatInstant(midnight + 2 * DAY - 1000) };
  const near = await listRuns(table, dag.id, { ...range, limit: RUNS_READ });
  const runs = runsOfDay(near, day, dag.timeZone).filter((run) => existing || wasTick(run));
  const [only, ...others] = runs.map(({ logicalDate }) => logicalDate);
  // A day with several ticks stays ambiguous, however few of them have run.
  const isMadeOtherwise = (logicalDate: string) => tick !== undefined || !isTickNow(dag, logicalDate);
  if (only === undefined || near.length === RUNS_READ || !isMadeOtherwise(only)) return byTheSchedule();
  if (others.length === 0) return only;
  throw new Refusal(
    'InvalidDate',
    `"${typed}" has ${runs.length} runs of "${dag.id}". Give one of: ${[only, ...others].join(', ')}.`,
  );
}

function isTickNow(dag: Scheduled, logicalDate: string): boolean {
  return calendarOf(dag, logicalDate).isTick;
}

function unlessRefused<T>(work: () => T): T | undefined {
  try {
    return work();
  } catch (error) {
    if (error instanceof Refusal) return undefined;
    throw error;
  }
}

/** A start of a bare date makes that day's tick, where `show` would find the run that somebody made at another time. */
export async function otherRunWarning(
  table: Table,
  dag: Scheduled & { id: string },
  typed: string | undefined,
  logicalDate: string,
) {
  if (typed === undefined || bareDay(typed) === undefined) return undefined;
  const shown = await findLogicalDate(table, dag, typed, { existing: true }).catch((error: unknown) => {
    if (error instanceof Refusal) return logicalDate;
    throw error;
  });
  if (shown === logicalDate) return undefined;
  return `That day has a run at ${shown}, and this makes another at ${logicalDate}. To continue or repeat that one, give its time.`;
}
