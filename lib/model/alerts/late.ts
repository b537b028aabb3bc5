import type { Dag } from '../dag/manifest.js';
import type { DagState, RunRecord } from '../format/records.js';
import { backfillBehind } from '../run/ownership.js';
import { isOver } from '../run/states.js';
import { formatInstant, SECOND } from '../time/time.js';
import { timetable } from '../time/timetable.js';

// When a run is late.

export type WatchedDag = Dag & { lateAfterSeconds: number };

const LATE_TICKS_KEPT = 100;

export function isWatched(dag: Dag): dag is WatchedDag {
  return dag.lateAfterSeconds !== undefined && dag.alertOn?.includes('late') === true;
}

/** When the run should have ended, if it is open and nobody has been told that it is late. */
export function dueAtOf(dag: WatchedDag, state: DagState, run: RunRecord): number | undefined {
  const { start, logicalDate } = run;
  if (isOver(run.state) || run.stop || run.toldLate || backfillBehind(run)) return undefined;
  const allowed = dag.lateAfterSeconds * SECOND;
  if (start.by !== 'schedule') return (run.beganAt ?? start.at) + allowed;
  if (state.lateTicks?.includes(logicalDate)) return undefined;
  // A tick from before the dag was deployed or resumed could not have started on time, so it counts from its start.
  const [tick, since] = [Date.parse(logicalDate), state.scheduledSince ?? 0];
  return (tick < since && start.at >= since ? start.at : tick) + allowed;
}

/** The latest tick whose run should have ended by now, unless it has been reported as never started. */
export function overdueTick(dag: WatchedDag, state: DagState, now: number) {
  if (dag.schedule === undefined) return undefined;
  const allowed = dag.lateAfterSeconds * SECOND;
  const tick = timetable(dag.schedule, dag.timeZone).previous(now - allowed + 1);
  if (tick === undefined || tick <= (state.scheduledSince ?? 0) || tick < (dag.startDate ?? 0)) return undefined;
  if (tick > (dag.endDate ?? tick)) return undefined;
  const logicalDate = formatInstant(tick);
  return state.lateTicks?.includes(logicalDate) ? undefined : { logicalDate, dueAt: tick + allowed };
}

export function withLateTick(state: DagState, logicalDate: string): DagState {
  return { ...state, lateTicks: [...(state.lateTicks ?? []), logicalDate].slice(-LATE_TICKS_KEPT) };
}
