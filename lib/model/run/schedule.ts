import type { Dag } from '../dag/manifest.js';
import type { DagState, RunRecord } from '../format/records.js';
import { MINUTE } from '../time/time.js';
import { timetable } from '../time/timetable.js';

/** The stored state of a dag, or its first, brought in line with the dag as it is deployed now. */
export function currentDagState(dag: Dag, stored: DagState | undefined, now: number): DagState {
  const schedule = `${dag.schedule ?? ''} ${dag.timeZone}`;
  const catchupFrom = dag.catchup ? dag.startDate : undefined;
  const first = { dag: dag.id, paused: dag.startPaused ?? false, active: [], queued: 0, highWater: now, schedule };
  const state: DagState = stored ?? first;
  let { highWater } = state;
  // A new schedule has past ticks that nobody missed.
  if (schedule !== state.schedule && !dag.catchup) highWater = now;
  if (catchupFrom !== undefined && catchupFrom !== state.catchupFrom) highWater = catchupFrom - 1;
  const isNew = !stored || schedule !== state.schedule || catchupFrom !== state.catchupFrom;
  return { ...state, schedule, catchupFrom, highWater, scheduledSince: isNew ? now : state.scheduledSince };
}

export function withPause(state: DagState, paused: boolean, now: number): DagState {
  return { ...state, paused, scheduledSince: state.paused && !paused ? now : state.scheduledSince };
}

/** The dag's slots and queue once a run has gone from `before` to `run`. A backfill's runs take neither. */
export function withRun(state: DagState, run: RunRecord, before: RunRecord | undefined): DagState {
  const others = state.active.filter((date) => date !== run.logicalDate);
  return {
    ...state,
    active: run.state === 'running' && !run.backfill ? [...others, run.logicalDate] : others,
    queued: state.queued + Number(run.state === 'pending') - Number(before?.state === 'pending'),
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

/** The next tick up to `until` that should have a run and has not been dealt with. */
export function missedTick(dag: Dag, state: DagState, until: number): number | undefined {
  if (dag.schedule === undefined || state.paused) return undefined;
  const ticks = timetable(dag.schedule, dag.timeZone);
  const from = Math.max(state.highWater + 1, dag.startDate ?? 0);
  const to = Math.min(until, dag.endDate ?? until);
  const tick = dag.catchup ? ticks.next(from - 1) : ticks.previous(to + 1);
  return tick !== undefined && tick >= from && tick <= to ? tick : undefined;
}

type Dated = Pick<Dag, 'schedule' | 'timeZone' | 'startDate' | 'endDate'>;

/** Whether a tick lies between the dag's `startDate` and `endDate`. */
export function isWithinDates({ startDate = 0, endDate = Infinity }: Dated, tick: number): boolean {
  return tick >= startDate && tick <= endDate;
}

/** The first tick after `now` that will be scheduled, unless the dag is paused. */
export function nextTick(dag: Dated, now: number): number | undefined {
  if (dag.schedule === undefined) return undefined;
  const tick = timetable(dag.schedule, dag.timeZone).next(Math.max(now, (dag.startDate ?? 0) - 1));
  return tick !== undefined && isWithinDates(dag, tick) ? tick : undefined;
}
