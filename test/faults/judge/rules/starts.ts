import { HOUR, instant, isTick, MINUTE, ticksBetween } from '../calendar.js';
import { dagIn } from '../dags.js';
import { endOf, wasCutShort } from '../requests.js';
import { triggerOf } from './triggers.js';

/** Every start was asked for, and every request to start took effect once, or was rightly refused. */
export function* starts(history) {
  for (const run of history.runs) {
    for (const start of run.starts) {
      if (!isAskedFor(run, start)) yield `unasked: ${run.name} was started by ${start.record.start.by}`;
    }
  }
  for (const request of history.asked) {
    if (request.what !== 'start' && request.what !== 'redrive') continue;
    if (isLost(history, request)) yield `lost: the ${request.what} of ${request.dag} ${request.date}`;
  }
  if (history.ticks) yield* lostTicks(history);
}

function isAskedFor(run, { record, before, request, by, at }) {
  if (record.start.by === 'trigger') return Boolean(triggerOf(run, record.start));
  if (record.start.by === 'schedule') {
    const tick = Date.parse(run.date);
    return run.history.ticks && !before && tick <= at && isTick(dagIn(by.version, run.dag), tick);
  }
  const isOnce = run.starts.filter((each) => each.request === request).length === 1;
  return request?.dag === run.dag && (request.date ?? run.date) === run.date && isOnce;
}

function isLost(history, request) {
  if (request.refused || request.date === undefined) return false;
  const run = history.run(request.dag, request.date);
  if (run.starts.some((start) => start.request === request) || wasCutShort(history, request)) return false;
  const { error, at } = endOf(history, request);
  const found = run.recordsDuring(request.at, at);
  const wasRunning = found.some((record) => record?.state === 'running');
  const { rerun, rerunFrom } = request.input;
  const lacks = (has) => history.apps.some((app) => !has(dagIn(app, request.dag)));
  // It was redriven before anything had acted on its end, so it went on with the run that it still owned.
  const wentOn =
    request.what === 'redrive' &&
    run
      .recordsDuring(request.at, request.at)
      .some((each) => each?.state === 'running' && each.execution?.arn === request.arn);
  const wasOwner = ({ record }) => record.execution?.arn === request.arn;
  const reasons = {
    // It joined the run as it was.
    undefined: wasRunning && (request.what === 'redrive' || !(rerun || rerunFrom)),
    RunFailed: wentOn,
    // Whoever takes a run over stops the execution that it last saw as the owner, which may have been redriven since.
    'Relatch.Takeover': wasRunning && request.what === 'redrive' && run.writes.some(wasOwner),
    RunInProgress: wasRunning && (rerun || rerunFrom),
    UnknownRun: rerunFrom && found.includes(undefined),
    UnknownTask: rerunFrom && lacks((dag) => dag?.tasks[rerunFrom]),
    UnknownDag: lacks((dag) => dag),
  };
  return !reasons[error];
}

/** Scheduler's tick may be lost. The sweeper then has two rounds, unless an outage or a new schedule came between. */
function* lostTicks({ versions, run, endedAt, outages }) {
  for (const { id } of versions[0].dags) {
    const dags = versions.map((version) => dagIn(version, id));
    const isSteady = dags.every((dag) => dag?.schedule === dags[0].schedule && dag.timeZone === dags[0].timeZone);
    if (!isSteady || outages.some(({ of, from, to }) => of === 'aws' && to - from > HOUR)) continue;
    for (const tick of ticksBetween(dags[0], versions[0].at, endedAt - 15 * MINUTE)) {
      if (run(id, instant(tick)).starts.length === 0) yield `lost: the tick of ${id} for ${instant(tick)}`;
    }
  }
}
