import { dropsTheRest } from '../backfill/backfill.js';
import type { Dag } from '../dag/manifest.js';
import type { ErrorInfo } from '../errors.js';
import type { BackfillRecord } from '../format/backfill-record.js';
import type { DagState } from '../format/dag-state.js';
import type { RunRecord } from '../format/run-record.js';
import type { TaskRecord } from '../format/task-record.js';
import type { Explanation, Remedy } from '../remedies.js';
import { remedy } from '../remedies.js';
import { formatInstant } from '../time/time.js';
import { timetable } from '../time/timetable.js';
import { dayOf, type Period, periodAt, type Scheduled, tickOfDay } from './calendar.js';
import { toMend } from './past.js';
import { taskStateIn } from './run.js';
import { isPassedOver, isWithinDates, TICK_GRACE } from './schedule.js';
import { isActive, isOver } from './states.js';
import { hasTask } from './tries.js';

// What `waitForDag` makes of the run that it waits for.

/** `why` says what is awaited, and what a person can do about it. */
export type AwaitedStatus = { is: 'there' } | { is: 'not_yet'; why: Explanation } | { is: 'never'; error: ErrorInfo };

const notYetBecause = (message: string, ...remedies: Remedy[]): AwaitedStatus => ({
  is: 'not_yet',
  why: { message, remedies: remedies.length > 0 ? remedies : undefined },
});

/** The date of the run that a task of the run for `logicalDate` waits for, unless it names one. */
export function awaitedDate({ schedule, timeZone }: Dag, logicalDate: string): string {
  const tick = schedule === undefined ? undefined : timetable(schedule, timeZone).previous(Date.parse(logicalDate) + 1);
  return tick === undefined ? logicalDate : formatInstant(tick);
}

/** The tick whose run would be this period's, under a schedule that may be another than the period's own. */
export function underSchedule(dag: Scheduled, period: Period): Period {
  const { isTick, isDaily } = period.calendar;
  if (!isTick || dag.schedule === undefined) return period;
  const ofDay = isDaily ? tickOfDay(dag, dayOf(period)) : undefined;
  const tick = ofDay ?? timetable(dag.schedule, dag.timeZone).next(Date.parse(period.logicalDate) - 1);
  return tick === undefined ? period : periodAt(dag, tick);
}

export function statusOfAwaitedRun(
  run: RunRecord,
  task?: { id: string; record: TaskRecord | undefined },
): AwaitedStatus {
  const state = task ? taskStateIn(run, task.record) : run.state;
  if (state === 'succeeded' || state === 'skipped') return { is: 'there' };
  const subject = `${task ? `Task "${task.id}" in the` : 'The'} run of "${run.dag}" for ${run.logicalDate}`;
  if (!isOver(state)) {
    if (run.waitsForPast) return notYetBecause(`${subject}, which waits for an earlier run.`);
    return notYetBecause(`${subject}, which is ${run.state === 'pending' ? 'queued' : state}.`);
  }
  const end = task && !hasTask(run, task.id) ? 'was added after that run' : `has ended as ${state}`;
  return notYetBecause(`${subject}, which ${end}.`, toMend(run));
}

/** For a period that has no run. */
export function statusOfMissingRun(
  dag: Dag,
  state: DagState,
  backfill: BackfillRecord | undefined,
  period: Period,
  now: number,
): AwaitedStatus {
  const { logicalDate } = period;
  const subject = `The run of "${dag.id}" for ${logicalDate}`;
  const missing = { dag: dag.id, runId: logicalDate };
  const tick = Date.parse(logicalDate);
  if (backfill && isStillToCome(backfill, period)) {
    return notYetBecause(`${subject}, which a ${backfill.state} backfill has yet to reach.`);
  }
  if (dag.schedule === undefined || !period.calendar.isTick) {
    return notYetBecause(`${subject}, which nobody has started.`, remedy('To start it', 'startRun', missing));
  }
  if (!isWithinDates(dag, tick) || (isPassedOver(dag, state, tick, now) && now - tick > TICK_GRACE)) {
    const message = `${subject} does not exist, and its schedule will not start it.`;
    const remedies = [remedy('Start it, then continue this run', 'startRun', missing)];
    return { is: 'never', error: { name: 'RunNotScheduled', message, remedies } };
  }
  if (!state.paused) return notYetBecause(`${subject}, which has not started yet.`);
  return notYetBecause(`${subject}, whose dag is paused.`, remedy('To go on', 'resumeDag', state));
}

function isStillToCome(backfill: BackfillRecord, period: Period): boolean {
  const { plan, cursor } = backfill;
  if (!isActive(backfill) || dropsTheRest(backfill)) return false;
  const { logicalDate, calendar } = underSchedule(plan, period);
  const tick = Date.parse(logicalDate);
  const isAhead = cursor.tick === undefined || (plan.backwards ? tick < cursor.tick : tick > cursor.tick);
  return calendar.isTick && isAhead && tick >= plan.first && tick <= plan.last;
}
