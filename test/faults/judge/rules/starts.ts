import { isBareDate, isFiner } from '../calendar.js';
import { CHECKED } from '../checked.js';
import { dagIn } from '../dags.js';
import { foundDuring, periodOf, periodsAt, runsMeantBy, runsWithKey } from '../periods.js';
import { endOf, wasCutShort } from '../requests.js';
import { wasEverPaused } from './pauses.js';
import { triggerOf } from './triggers.js';

/** Every start was asked for, and every request to start took effect once, or was rightly refused. */
export function* starts(history) {
  for (const run of history.runs) {
    for (const start of run.starts) {
      yield CHECKED;
      if (!isAskedFor(run, start)) yield `unasked: ${run.name} was started by ${start.record.start.by}`;
    }
  }
  for (const request of history.asked) {
    if (request.what !== 'start' && request.what !== 'redrive') continue;
    if (isLost(history, request)) yield `lost: the ${request.what} of ${request.dag} ${request.date}`;
  }
}

function isAskedFor(run, start) {
  const { record, before, request, at } = start;
  // That is for `events.ts` to say.
  if (record.start.by === 'event') return true;
  if (record.start.by === 'trigger') return Boolean(triggerOf(run, record.start));
  if (record.start.by === 'schedule') return run.history.ticks && !before && periodOf(run, start).tick <= at;
  const isOnce = run.starts.filter((each) => each.request === request).length === 1;
  return (
    request?.dag === run.dag &&
    isOnce &&
    (request.what === 'backfill' || runsOf(run.history, request, at).includes(run))
  );
}

/** A redrive goes on with the run that its execution had, unless it had not got that far. */
function runsOf(history, request, until) {
  const wasIts = ({ writes }) => writes.some(({ record }) => record.execution?.arn === request.arn);
  return [...runsMeantBy(history, request, until), ...(request.what === 'redrive' ? history.runs.filter(wasIts) : [])];
}

function isLost(history, request) {
  if (request.refused) return false;
  const hasStarted = history.runs.some(({ starts }) => starts.some((start) => start.request === request));
  if (hasStarted || wasCutShort(history, request)) return false;
  const { error, at } = endOf(history, request);
  if (error === 'UnknownDag') return history.apps.every((app) => dagIn(app, request.dag));
  // A tick is still a tick when it is redriven, and starts nothing while its dag is paused.
  if (request.input.tick && !error && wasEverPaused(history, request.dag)) return false;
  const { key } = request.input;
  if (error === 'InvalidDate' && key)
    return runsWithKey(history, request.dag, key).every(({ date }) => date === request.date);
  // A start with neither date nor key has no run to join.
  if (request.what === 'start' && (request.date ?? key) === undefined) return true;
  if (error === 'InvalidDate') return !isUnclear(history, request, at);
  const runs = runsOf(history, request, at);
  // Another run took the period while this one was being made.
  if (error === 'PlanChanged') return runs.length < 2;
  return !runs.some((run) => isExcused(run, request, error, at));
}

/** A bare date is refused if its day has several ticks or runs, or a run by hand that may be the one that is meant. */
function isUnclear(history, { dag: id, date, at }, until) {
  const isInDoubt = (dag, moment) => {
    const ofDay = periodsAt(history, id, moment).filter(({ ds }) => ds === date);
    return isFiner(dag) || ofDay.some(({ tick, day }) => !tick && !day) || (!dag.schedule && ofDay.length > 1);
  };
  return isBareDate(date) && foundDuring(history, id, at, until, isInDoubt).includes(true);
}

function isExcused(run, request, error, at) {
  const { history } = run;
  const found = run.recordsDuring(request.at, at);
  const wasRunning = found.some((record) => record?.state === 'running');
  const { rerun, rerunFrom } = request.input;
  // It was redriven before anything had acted on its end, so it went on with the run that it still owned.
  const wentOn =
    request.what === 'redrive' &&
    run
      .recordsDuring(request.at, request.at)
      .some((each) => each?.state === 'running' && each.execution?.arn === request.arn);
  const reasons = {
    // It joined the run as it was.
    undefined: wasRunning && (request.what === 'redrive' || !(rerun || rerunFrom)),
    RunFailed: wentOn,
    RunInProgress: wasRunning && (rerun || rerunFrom),
    UnknownRun: (rerunFrom || run.isKeyed) && found.includes(undefined),
    UnknownTask: rerunFrom && history.apps.some((app) => !dagIn(app, request.dag)?.tasks[rerunFrom]),
  };
  return Boolean(reasons[error]);
}
