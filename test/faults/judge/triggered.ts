import { SECOND } from './calendar.js';
import { isOver, latest } from './history.js';
import { lastReset } from './jobs.js';

// What a trigger is to make of the other dag's run: whether it is older than the data, and whether it may be tried again.

const isSensor = (task) => task.may('kind', 'waitForSql') || task.may('kind', 'waitForPostgres');
const lastJobOf = (task, moment) => task.jobsBetween(lastReset(task, moment), moment).at(-1);

/** The last jobs of a run's tasks that have succeeded or are running. A start of the run would not repeat them. A sensor's query is no work. */
function keptJobs(run, moment) {
  const isKept = (task) => ['succeeded', 'running'].includes(latest(task.writes, moment)?.record.state);
  return run.tasks
    .filter((task) => isKept(task) && run.nodeOf(task, moment) && !isSensor(task))
    .flatMap((task) => lastJobOf(task, moment) ?? []);
}

/** Vendors give times in whole seconds. */
const ROUNDING = SECOND;

/** Whether the vendors' ledgers show that the run has a job that began before one of the trigger's ancestors' had ended. */
export function isStale(run, trigger, moment) {
  const ends = trigger
    .ancestors(moment)
    .filter((task) => !task.may('wait', false))
    .flatMap((task) => lastJobOf(task, moment) ?? [])
    .flatMap(({ state, endedAt, forgottenAt }) =>
      state === 'succeeded' && !forgottenAt && endedAt <= moment.at ? endedAt : [],
    );
  return keptJobs(run, moment).some(({ startedAt }) => startedAt + ROUNDING < Math.max(...ends));
}

/** The same for all that Relatch can know: a job begins no sooner than it is decided on, and ends no later than its task. */
export function mayBeStale(run, trigger, moment) {
  const ends = trigger
    .ancestors(moment)
    .filter((task) => task.jobs.length > 0 || task.lastMark(moment))
    .map((task) => latest(task.ends, moment)?.at ?? 0);
  const beganEarlier = (task) => {
    const { state, intent, attempt } = latest(task.writes, moment)?.record ?? {};
    const key = (intent ?? attempt)?.key;
    const decided = key && task.writes.find(({ record }) => (record.intent ?? record.attempt)?.key === key);
    return (state === 'succeeded' || state === 'running') && decided?.by.at < Math.max(...ends) + ROUNDING;
  };
  return run.tasks.some(beganEarlier);
}

/** Whether the run has ended because a person cancelled or failed one of its tasks. */
export function hasTaskEndedByHand(run, moment) {
  const isByHand = (task) => {
    const end = task.settled(moment);
    return end?.state === 'failed' ? end.mark : end?.state === 'cancelled' && task.isCancelled(end);
  };
  return run.at(moment)?.state === 'failed' && run.tasks.some(isByHand);
}

/** Whether the run may have ended in a way that a trigger does not retry. */
export function mayBeFinal(run, moment) {
  const { state } = run.at(moment) ?? { state: 'pending' };
  const allowsNoRetry = (task) => {
    const end = task.standing(moment);
    if (end?.state !== 'failed') return end?.state === 'cancelled';
    // A person cancelled it, and its job failed before the cancel arrived.
    if (task.isCancelled(end)) return true;
    const last = lastJobOf(task, end);
    if (last?.failsAs === 'final' || (last?.effects?.mayHaveCommitted && task.may('repeatable', false))) return true;
    return Boolean(end.mark) || !last || last.state !== 'failed' || last.foundNothing || last.forgottenAt <= end.at;
  };
  return state === 'cancelled' || (isOver(state) && run.tasks.some(allowsNoRetry));
}
