import { CHECKED } from '../checked.js';
import { dagIn } from '../dags.js';
import { latest, requestBehind } from '../history.js';
import { endOf, wasCutShort } from '../requests.js';

const statesOf = ({ writes }, dag) => writes.filter(({ kind, record }) => kind === 'slots' && record.dag === dag);

export const wasEverPaused = (history, dag) => statesOf(history, dag).some(({ record }) => record.paused);

export const passesOver = ({ what, input }, tick) =>
  what === 'resume' && !input.dryRun && Date.parse(input.from) > tick;

/** A dag is paused and resumed when a person asks, and only then. While it is paused, no run of its schedule or its events begins. */
export function* pauses(history) {
  for (const { kind, record, before, by } of history.writes) {
    if (kind !== 'slots' || record.paused === (before?.paused ?? false)) continue;
    const request = requestBehind(history, by, record.paused ? 'pause' : 'resume');
    if (request?.dag !== record.dag || request.input.dryRun) yield `unasked: ${record.dag} was paused or resumed`;
  }
  for (const request of history.asked.filter(({ what }) => what === 'pause' || what === 'resume')) {
    if (request.refused || request.input.dryRun || wasCutShort(history, request)) continue;
    yield CHECKED;
    const { at, error } = endOf(history, request);
    const states = statesOf(history, request.dag);
    const during = [
      states.findLast((each) => each.at < request.at),
      ...states.filter((each) => each.at >= request.at && each.at <= at),
    ];
    const isGone = error === 'UnknownDag' && history.apps.some((app) => !dagIn(app, request.dag));
    if (!isGone && !during.some((each) => each?.record.paused === (request.what === 'pause')))
      yield `lost: the ${request.what} of ${request.dag}`;
  }
  for (const run of history.runs) {
    for (const { record, before, index } of run.writes) {
      const isLetIn = !before || (before.state === 'pending' && record.state === 'running' && !record.stop);
      const isPaused = latest(statesOf(history, run.dag), { index: index - 0.5 })?.record.paused;
      // An event's run is made all the same, and waits in the queue.
      const isHeld = record.start.by === 'schedule' || (record.start.by === 'event' && before);
      if (isLetIn && isPaused && isHeld) yield `pause: ${run.name} began while its dag was paused`;
    }
  }
}
