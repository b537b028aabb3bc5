import type { Dag } from '../dag/manifest.js';
import type { DagState } from '../format/dag-state.js';
import type { RunRecord } from '../format/run-record.js';
import { backfillBehind } from '../run/ownership.js';
import { isWithinDates } from '../run/schedule.js';
import { isOver } from '../run/states.js';
import { formatInstant, SECOND } from '../time/time.js';
import { timetable } from '../time/timetable.js';

// When a run is late.

export type WatchedDag = Dag & { lateAfterSeconds: number };

const LATE_TICKS_KEPT = 100;

export function isWatched(dag: Dag): dag is WatchedDag {
  return dag.lateAfterSeconds !== undefined;
}

type Timed = Pick<WatchedDag, 'lateAfterSeconds' | 'schedule' | 'timeZone' | 'startDate' | 'endDate'>;

/** When an open run should have ended. A backfill's run has no such time, nor has one that is being stopped. */
export function deadlineOf(dag: Timed, state: DagState, run: RunRecord): number | undefined {
  const { start, logicalDate } = run;
  if (isOver(run.state) || run.stop || backfillBehind(run)) return undefined;
  const allowed = dag.lateAfterSeconds * SECOND;
  if (start.by !== 'schedule') return (run.beganAt ?? start.at) + allowed;
  // A tick from before the dag was deployed or resumed could not have started on time, so it counts from its start.
  const [tick, since] = [Date.parse(logicalDate), state.scheduledSince ?? 0];
  return (tick < since && start.at >= since ? start.at : tick) + allowed;
}

/** The run's deadline, if nobody has been told that it is late. */
export function dueAtOf(dag: WatchedDag, state: DagState, run: RunRecord): number | undefined {
  const isTold = run.toldLate || (run.start.by === 'schedule' && state.lateTicks?.includes(run.logicalDate));
  return isTold ? undefined : deadlineOf(dag, state, run);
}

/** The latest tick whose run should have ended by now. */
export function lastDueTick(dag: Timed, state: DagState, now: number) {
  if (dag.schedule === undefined) return undefined;
  const allowed = dag.lateAfterSeconds * SECOND;
  const tick = timetable(dag.schedule, dag.timeZone).previous(now - allowed + 1);
  if (tick === undefined || tick <= (state.scheduledSince ?? 0) || !isWithinDates(dag, tick)) return undefined;
  return { logicalDate: formatInstant(tick), dueAt: tick + allowed };
}

/** That tick, unless it has been reported as never started. */
export function overdueTick(dag: WatchedDag, state: DagState, now: number) {
  const tick = lastDueTick(dag, state, now);
  return tick && state.lateTicks?.includes(tick.logicalDate) ? undefined : tick;
}

export function withLateTick(state: DagState, logicalDate: string): DagState {
  return { ...state, lateTicks: [...(state.lateTicks ?? []), logicalDate].slice(-LATE_TICKS_KEPT) };
}
