import { differingParams } from '../dag/params.js';
import type { BackfillRecord, DateOutcome } from '../format/backfill-record.js';
import type { RunRecord } from '../format/run-record.js';
import type { JsonObject } from '../json.js';
import { calendarOf, type Period, periodOfRun } from '../run/calendar.js';
import type { RunsByPeriod, SoughtPeriod } from '../run/periods.js';
import { isOver } from '../run/states.js';
import { formatInstant } from '../time/time.js';

// What a backfill does with each of its dates.

export type DateAction = 'run' | 'continue' | 'rerun' | NonNullable<DateOutcome['reason']>;

export interface DateChoice<Run extends RunRecord = RunRecord> {
  action: DateAction;
  /** The run that the date has. It has another logical date if it was made under another schedule. */
  run?: Run;
}

/** `tickBefore` is the date before this one in running order. */
export function chooseForDate<Run extends RunRecord>(
  defaults: JsonObject,
  backfill: BackfillRecord,
  { period, runs }: { period: SoughtPeriod; runs: RunsByPeriod<Run> },
  tickBefore: number | undefined,
): DateChoice<Run> {
  const run = runs.runOf(period);
  if (!run) return { action: 'run' };
  if (!isOver(run.state)) return { action: 'in_flight', run };
  if (backfill.reprocess === 'completed') {
    // Rerunning an interval of another length in this one's place would repeat more or less than was asked.
    return run === runs.ownRunOf(period) ? { action: 'rerun', run } : { action: 'run' };
  }
  // One run of a coarser schedule contains many of these ticks, and only the first of them continues it.
  const hadTurn = tickBefore !== undefined && run === runs.runOf({ ...period, logicalDate: formatInstant(tickBefore) });
  if (backfill.reprocess === 'none' || run.state === 'succeeded' || hadTurn) return { action: 'already_exists', run };
  return { action: replacedParams(defaults, backfill, run).length > 0 ? 'rerun' : 'continue', run };
}

/** The logical date and calendar under which the backfill runs a tick. */
export function periodToRun(
  { plan, reprocess }: BackfillRecord,
  ofTick: Period,
  runs: RunsByPeriod,
  existing: RunRecord | undefined,
): Period {
  const repeatsAll = reprocess === 'completed';
  if (existing && !(repeatsAll && existing.logicalDate === ofTick.logicalDate)) return periodOfRun(existing, plan);
  const { logicalDate, calendar } = existing ? runs.fitted(ofTick) : runs.placeNew(ofTick);
  // The runs of a finer schedule do not shorten a period that is asked for again.
  const wholeFrom = repeatsAll ? (runs.endOfDayBefore(ofTick) ?? ofTick.calendar.intervalStart) : Infinity;
  const intervalStart = Math.min(calendar.intervalStart, wholeFrom);
  const within = existing ? existing.calendar?.within : runs.runOf(ofTick)?.logicalDate;
  return { logicalDate, calendar: { ...calendar, intervalStart, within } };
}

/** Whether the backfill might make a run for this new run's period under another date, having another schedule. */
export function mayMakeTwin({ plan }: BackfillRecord, { runId, logicalDate, calendar }: RunRecord): boolean {
  if (runId !== logicalDate) return false;
  if (!calendar?.isTick && !calendar?.isDaily) return false;
  const planned = calendarOf(plan, logicalDate);
  return !planned.isTick || planned.timeZone !== calendar.timeZone || planned.intervalStart !== calendar.intervalStart;
}

/** The params of an existing run to which a rerun by this backfill gives another value. */
export function replacedParams(defaults: JsonObject, backfill: BackfillRecord, existing: RunRecord): string[] {
  return differingParams(existing.params, backfill.params, defaults);
}

/** A run may have been given other params since the backfill was checked. One that a rerun would reset unasked is skipped. */
export function sparingOwnParams<Run extends RunRecord>(
  defaults: JsonObject,
  backfill: BackfillRecord,
  choice: DateChoice<Run>,
): DateChoice<Run> {
  const [{ action, run }, { namedParams }] = [choice, backfill];
  if (action !== 'rerun' || !run || !namedParams) return choice;
  const areAllNamed = replacedParams(defaults, backfill, run).every((name) => namedParams.includes(name));
  return areAllNamed ? choice : { action: 'already_exists', run };
}

export function isLeftFailed({ action, run }: DateChoice): boolean {
  return action === 'already_exists' && run?.state !== 'succeeded';
}

/** A run that is continued goes on leaving out the tasks that it left out before. */
export function tasksToSkip({ skip }: BackfillRecord, { action, run }: DateChoice): string[] {
  return action === 'continue' && run ? [...new Set([...run.skip, ...skip])] : skip;
}

export function isSkip(action: DateAction): action is 'in_flight' | 'already_exists' {
  return action === 'in_flight' || action === 'already_exists';
}
