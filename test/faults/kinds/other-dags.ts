import { triggerDag as makeTrigger, waitForDag as makeWait } from '../../../lib/index.js';
import { instant, isTick, latestTick, MINUTE, SECOND } from '../judge/calendar.js';
import { dagIn } from '../judge/dags.js';
import { between, isGood, isOver, latest, momentsDuring } from '../judge/history.js';
import { isTimeUp, timedOutAs } from './sensors.js';

// Tasks that wait for a run of another dag, or trigger one. Neither is given a `date` in these tests.

const whileEnding = (task, end) => momentsDuring(task.run.history, end.by.at, end.at);

/** The run that it waits for, by each schedule that the other dag has had. */
function awaitedRuns({ run: { history, date }, specs }) {
  const dags = history.apps.flatMap((app) => dagIn(app, specs[0].dag) ?? []);
  return dags.map((dag) => ({ dag, run: history.run(dag.id, instant(latestTick(dag, Date.parse(date)))) }));
}

function isThere(run, id, moment) {
  const state = run.at(moment)?.state;
  if (id === undefined || state === undefined) return state === 'succeeded';
  const task = run.task(id);
  const end = task.standing(moment);
  return isGood(end?.state) && (end.state === 'succeeded' || isOver(state) || Boolean(task.settled(moment)));
}

function willNeverRun(dag, run, moment, now) {
  const tick = Date.parse(run.date);
  const isAhead = ({ request, writes }) => {
    const { state, cancelling } = latest(writes, moment)?.record ?? {};
    const { from, to } = request.input;
    const isOfIt =
      request.dag === dag.id && from <= run.date && run.date <= to && isTick(dagIn(writes[0].by.version, dag.id), tick);
    return isOfIt && (state === 'running' || state === 'paused') && !cancelling;
  };
  const isPassed = isTick(dag, tick) && now - tick > 10 * MINUTE;
  return !run.at(moment) && isPassed && ![...run.history.backfills.values()].some(isAhead);
}

export const waitForDag = {
  make: makeWait,
  ends(task, end, { isOpen, isRetired }) {
    if (!isOpen) return { states: isRetired ? ['skipped'] : [] };
    const endAt = ({ dag, run }, moment, spec) => {
      if (isThere(run, spec.task, moment)) return 'succeeded';
      if (willNeverRun(dag, run, moment, end.at)) return 'failed';
      return isTimeUp(task, end) ? timedOutAs(task) : [];
    };
    const sightings = awaitedRuns(task).flatMap((awaited) =>
      whileEnding(task, end).flatMap((moment) => task.specs.flatMap((spec) => endAt(awaited, moment, spec))),
    );
    return { states: [...new Set(sightings)] };
  },
};

/** The run that is this task's job, if it is a `triggerDag`. */
export function triggeredBy(task) {
  const { kind, dag } = task.specs[0] ?? {};
  return kind === 'triggerDag' ? task.run.history.run(dag, task.run.date) : undefined;
}

/** The writes that began each of its attempts. */
export const attemptsOf = ({ writes }) =>
  writes.filter(({ record }, place) => record.attempt?.number !== writes[place - 1]?.record.attempt?.number);

/** The rerun of the task that has yet to lead to a start of the other run, unless that had none. */
export function owedRerun(task, moment) {
  const rerun = task.lastRerun(moment);
  const other = triggeredBy(task);
  const isSince = ({ index }) => index > rerun.index && index < moment.index;
  const isPaid = (start) =>
    start.record.start.origin?.task === task.id &&
    task.writes.find(({ record }) => record.intent?.key === start.record.start.id).index > rerun.index;
  return rerun?.before && !other.starts.filter(isSince).some(isPaid) ? rerun : undefined;
}

const statesSeen = (task, end) => whileEnding(task, end).map((moment) => triggeredBy(task).at(moment)?.state);

export function hasTimedOut(task, moment) {
  const began = latest(attemptsOf(task), moment);
  const sent = began && task.writes.find(({ record }) => record.intent?.key === began.record.attempt.key);
  return Boolean(began) && moment.at - (sent ?? began).by.at >= task.least('timeoutSeconds') * SECOND;
}

export const triggerDag = {
  make: makeTrigger,
  ends(task, end, { isOpen, isRetired }) {
    const start = task.startAt(end);
    const attempts = attemptsOf(task);
    const own = between(attempts, start, end);
    const { attempt } = latest(task.writes, start)?.record ?? {};
    const spent = own.length + Number(attempt !== undefined && !attempt.outcome);
    const seen = spent > 0 ? statesSeen(task, end) : [];
    const wentWrong =
      seen.includes('failed') ||
      seen.includes('cancelled') ||
      hasTimedOut(task, end) ||
      between(task.misses, end, end).length > 0;
    const states = [
      seen.includes('succeeded') && !owedRerun(task, end) && 'succeeded',
      wentWrong && spent > (isRetired ? 0 : task.least('retries')) && 'failed',
      isRetired && own.length === 0 && 'skipped',
    ];
    return { states: states.filter(Boolean), isBound: isOpen && own.length > 0 };
  },
  endsWhenStopped: (task, end) => [
    'cancelled',
    ...statesSeen(task, end).filter((state) => state === 'succeeded' || state === 'failed'),
  ],
};
