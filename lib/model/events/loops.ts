import type { DagState } from '../format/dag-state.js';
import type { EventState } from '../format/events.js';
import { MINUTE, SECOND } from '../time/time.js';

// A dag that writes under its own prefix starts itself for ever, and each of those uploads is a new one. No event says who
// caused it, so a busy feed looks the same. Holding the dag tells them apart: a loop's events then cease, and a feed's go on.

/** It is held once this many runs in a row, over at least this long, have each seen a further event. */
export const LOOP = { runs: 50, time: 10 * MINUTE };
/** It is alerted once it has been held with nothing running, and no event has come, for this long. */
const QUIET_TIME = 5 * MINUTE;

/** The state once a new event has come. It changes at most once for each run that ends, so a burst does not contend for it. */
export function afterEvent(state: DagState, maxActiveRuns: number, happenedAt: number, now: number): EventState {
  const events = state.events ?? { endedRuns: 0 };
  const { endedRuns, lastEndedAt, echoes } = events;
  // An event's time has whole seconds.
  const mayBeEcho = state.active.length > 0 || (lastEndedAt !== undefined && happenedAt <= lastEndedAt + SECOND);
  if (!mayBeEcho) return echoes ? { ...events, echoes: undefined } : events;
  if (echoes?.heldAt !== undefined || echoes?.endedRuns === endedRuns) return events;
  const goesOn = echoes && endedRuns - echoes.endedRuns <= 2 * maxActiveRuns;
  const [since, runs] = goesOn ? [echoes.since, echoes.runs + endedRuns - echoes.endedRuns] : [now, 1];
  const heldAt = runs >= LOOP.runs && now - since >= LOOP.time ? now : undefined;
  return { ...events, echoes: { since, runs, endedRuns, heldAt } };
}

export function isHeld({ events }: DagState): boolean {
  return events?.echoes?.heldAt !== undefined;
}

export function isLoopToTell({ events, active }: DagState, now: number): boolean {
  const { heldAt, isTold } = events?.echoes ?? {};
  return (
    heldAt !== undefined &&
    !isTold &&
    active.length === 0 &&
    now - Math.max(heldAt, events?.lastEndedAt ?? 0) >= QUIET_TIME
  );
}

export const LOOP_MESSAGE =
  `The dag seems to trigger itself: ${LOOP.runs} runs in a row each saw a new event, and none has come since it was held. ` +
  'Its events wait. Have it write outside its own prefix, or narrow its startOn.';
