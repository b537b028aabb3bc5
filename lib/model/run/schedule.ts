import type { Dag } from '../dag/manifest.js';
import type { DagState } from '../format/dag-state.js';
import type { RunRecord } from '../format/run-record.js';
import { localDate, MINUTE } from '../time/time.js';
import { timetable } from '../time/timetable.js';
import { isDailySchedule, startOfDay, tickAfter } from './calendar.js';
import { laneOf } from './lanes.js';
import { isOver } from './states.js';

/** Within this time the sweeper notices a deployment, and starts a tick that Scheduler has dropped. */
export const TICK_GRACE = 10 * MINUTE;

type Dated = Pick<Dag, 'schedule' | 'timeZone' | 'startDate' | 'endDate'>;

/**
 * Whether a dag that has no stored state is paused. One with past ticks to catch up may be an old dag under a new id or
 * in a new table, whose history has run already.
 */
export function startsPaused(dag: Dated & Pick<Dag, 'catchup' | 'startPaused'>, now: number): boolean {
  const first = dag.catchup && dag.startDate !== undefined ? nextTick(dag, -1) : undefined;
  return dag.startPaused ?? (first !== undefined && first < now - TICK_GRACE);
}

/** The stored state of a dag, or its first, brought in line with the dag as it is deployed now. */
export function currentDagState(dag: Dag, stored: DagState | undefined, now: number): DagState {
  const schedule = `${dag.schedule ?? ''} ${dag.timeZone}`;
  const catchupFrom = dag.catchup ? dag.startDate : undefined;
  if (stored?.schedule === schedule && stored.catchupFrom === catchupFrom) return stored;
  const before = stored ?? {
    dag: dag.id,
    paused: startsPaused(dag, now),
    active: [],
    queued: 0,
    highWater: now,
    schedule,
  };
  const state = before.schedule === schedule ? before : withNewSchedule(dag, before, now);
  const isNewStart = catchupFrom !== undefined && catchupFrom !== stored?.catchupFrom;
  const highWater = isNewStart ? Math.max(catchupFrom, stored?.resumedFrom ?? 0) - 1 : state.highWater;
  return { ...state, schedule, catchupFrom, highWater, scheduledSince: now };
}

/** Has the new schedule go on where the stored one stopped. */
function withNewSchedule(dag: Dag, state: DagState, now: number): DagState {
  const space = state.schedule.lastIndexOf(' ');
  const [oldSchedule, oldZone] = [state.schedule.slice(0, space), state.schedule.slice(space + 1)];
  // Without catchup, a new schedule's past ticks are none that anybody missed.
  const highWater = dag.catchup ? state.highWater : now;
  const old = oldSchedule === '' ? undefined : timetable(oldSchedule, oldZone);
  const latestMissed = dag.catchup ? 0 : (old?.previous(now - TICK_GRACE) ?? 0);
  const owed = old?.next(Math.max(state.highWater, latestMissed - 1));
  if (owed === undefined || dag.schedule === undefined) return { ...state, highWater, move: undefined };

  // The day that the old schedule would have run next must run, even if its new tick is past.
  const owedDay = isDailySchedule(dag.schedule) ? startOfDay(localDate(owed, oldZone), dag.timeZone) : Infinity;
  // The old schedule may itself be new, and have had no tick yet.
  const earlierEnd = state.move && state.highWater <= state.move.at ? state.move.lastEnd : Infinity;
  const lastEnd = Math.min(old?.previous(owed) ?? owed, earlierEnd, state.coveredUntil ?? Infinity);
  return { ...state, highWater: Math.min(highWater, owedDay - 1), move: { at: now, lastEnd } };
}

/** The state once a tick has been dealt with. `existing` is the run that its period already had, if any. */
export function withTickTaken(state: DagState, tick: number, existing: RunRecord | undefined): DagState {
  if (tick <= state.highWater) return state;
  const end = existing ? (existing.calendar?.intervalEnd ?? Date.parse(existing.logicalDate)) : tick;
  return { ...state, highWater: tick, coveredUntil: end < tick ? end : undefined };
}

export function withPause(state: DagState, paused: boolean, now: number): DagState {
  return { ...state, paused, scheduledSince: state.paused && !paused ? now : state.scheduledSince };
}

/** The dag's slots and queue once a run has gone from `before` to `run`. A backfill's runs take neither. */
export function withRun(state: DagState, run: RunRecord, before: RunRecord | undefined): DagState {
  const others = state.active.filter((id) => id !== run.runId);
  const isCounted = (each: RunRecord | undefined) => Number(each?.state === 'pending' && laneOf(each) !== 'event');
  const { events } = state;
  const hasEnded = events && before?.state === 'running' && isOver(run.state);
  return {
    ...state,
    events: hasEnded ? { ...events, endedRuns: events.endedRuns + 1, lastEndedAt: run.endedAt } : events,
    active: run.state === 'running' && !run.backfill ? [...others, run.runId] : others,
    queued: state.queued + isCounted(run) - isCounted(before),
  };
}

/**
 * The tick that a delivery from Scheduler stands for. Its time may carry seconds, and a schedule that was just
 * changed may still fire at its old times.
 */
export function deliveredTick(dag: Dag, scheduledTime: number): number | undefined {
  if (dag.schedule === undefined) return undefined;
  const tick = timetable(dag.schedule, dag.timeZone).previous(scheduledTime + 1);
  return tick !== undefined && scheduledTime - tick < MINUTE && isWithinDates(dag, tick) ? tick : undefined;
}

/** The ticks up to `until` that should have a run and have not been dealt with, oldest first. */
export function* missedTicks(dag: Dag, state: DagState, until: number): Generator<number> {
  if (dag.schedule === undefined || state.paused) return;
  const ticks = timetable(dag.schedule, dag.timeZone);
  const from = Math.max(state.highWater + 1, dag.startDate ?? 0, state.resumedFrom ?? 0);
  const to = Math.min(until, dag.endDate ?? until);
  const allUntil = Math.min(to, noTickSkippedUntil(dag, state));
  yield* ticks.between(from, allUntil);
  const latest = ticks.previous(to + 1);
  if (latest !== undefined && latest >= from && latest > allUntil) yield latest;
}

/**
 * Without catchup only the latest missed tick runs. But those that were past when the schedule was deployed are days
 * that the old schedule still owed, unless the dag has been resumed from a pause since.
 */
function noTickSkippedUntil(dag: Dag, { move, scheduledSince }: DagState): number {
  if (dag.catchup) return Infinity;
  return move && move.at === scheduledSince ? move.at : -1;
}

/** Whether an earlier tick must get its run before this one does. */
export function isBehind(dag: Dag, state: DagState, tick: number): boolean {
  const [oldest] = missedTicks(dag, state, tick - 1);
  return oldest !== undefined && oldest <= noTickSkippedUntil(dag, state);
}

/** Whether the schedule has left this tick behind, or will when it next looks. */
export function isPassedOver(dag: Dag, state: DagState, tick: number, now: number): boolean {
  if (tick <= state.highWater) return true;
  return tick > noTickSkippedUntil(dag, state) && (nextTick(dag, tick) ?? Infinity) <= now;
}

/** Whether a tick lies between the dag's `startDate` and `endDate`. */
export function isWithinDates({ startDate = 0, endDate = Infinity }: Dated, tick: number): boolean {
  return tick >= startDate && tick <= endDate;
}

/** The first tick after `now` that will be scheduled, unless the dag is paused. */
export function nextTick(dag: Dated, now: number): number | undefined {
  const tick = tickAfter(dag, Math.max(now, (dag.startDate ?? 0) - 1));
  return tick !== undefined && isWithinDates(dag, tick) ? tick : undefined;
}
