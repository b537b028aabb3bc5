import type { Dag } from '../dag/manifest.js';
import { Refusal, refusal } from '../errors.js';
import type { DagState } from '../format/dag-state.js';
import { LIMITS } from '../limits.js';
import { remedy } from '../remedies.js';
import { formatInZone } from '../time/dates.js';
import { nextTick, withPause } from './schedule.js';

/** The dag's state once it is resumed. With `from`, the schedule goes on at that instant and starts no earlier tick. */
export function resumedState(dag: Dag, state: DagState, from: number | undefined, now: number): DagState {
  const resumed = { ...withPause(state, false, now), events: state.events && { ...state.events, echoes: undefined } };
  if (from === undefined) return resumed;
  const refuse = (problem: string) =>
    new Refusal(
      'InvalidDate',
      `Dag "${dag.id}" cannot be resumed from ${formatInZone(from, dag.timeZone)}: ${problem}`,
    );
  if (dag.schedule === undefined) throw refuse('it has no schedule.');
  const next = nextTick(dag, now);
  if (next !== undefined && from > next) {
    throw refuse(`its next tick is at ${formatInZone(next, dag.timeZone)}. To skip future ticks, give it a startDate.`);
  }
  const first = nextTick(dag, from - 1);
  if (!dag.catchup && first !== undefined && (nextTick(dag, first) ?? Infinity) <= now) {
    throw refuse('without catchup, only its latest missed tick would run. Create a backfill for the others.');
  }
  return { ...resumed, highWater: Math.min(from - 1, now), resumedFrom: from };
}

export function checkCatchUpSize(dag: Dag, runs: number): void {
  if (runs <= LIMITS.backfillDates) return;
  throw refusal(
    'LimitExceeded',
    `Dag "${dag.id}" has more than ${LIMITS.backfillDates} ticks to catch up, which is the limit.`,
    remedy('Give a later start', 'resumeDagFromDate', { dag: dag.id }),
  );
}
