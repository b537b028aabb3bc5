import { SECOND } from '../judge/calendar.js';
import { between } from '../judge/history.js';
import { lastReset, statesOf } from '../judge/jobs.js';
import { ARRIVALS } from '../vendors/s3.js';

/** Whether a sensor has waited for its `timeoutSeconds` under the present start. */
export function isTimeUp(task, moment) {
  const began = between(task.writes, task.startAt(moment), moment).find(({ record }) => record.ready);
  return began !== undefined && moment.at - began.by.at >= task.least('timeoutSeconds') * SECOND;
}

export const timedOutAs = (task) => (task.may('ifTimedOut', 'skip') ? 'skipped' : 'failed');

function randomSensor({ pick }, kind) {
  const waiting = { everySeconds: 20, timeoutSeconds: pick([50, 200]), ifTimedOut: pick(['fail', 'skip']) };
  return { kind, after: pick([[], ['a']]), ...waiting };
}

const looksOf = (task, moment) => task.jobsBetween(lastReset(task, moment), moment);

/** Each look is a job of the vendor's. One that `foundNothing` spends no retry. */
export const waitForSql = {
  ends(task, end, { isOpen, isRetired }) {
    const last = looksOf(task, end).at(-1);
    const said = last ? statesOf(last, end.at) : [];
    if (said.includes('running')) return { states: [], isBound: true };
    const isFound = said.includes('succeeded');
    if (isFound && !said.includes('lost')) return { states: ['succeeded'], isBound: true };

    const start = task.startAt(end);
    const wentWrong = (look) => look.forgottenAt <= end.at || (look.state !== 'succeeded' && !look.foundNothing);
    const errors = looksOf(task, end).filter((look) => look.endedAt >= start.at && wentWrong(look));
    const states = [
      isFound && 'succeeded',
      errors.length > (isRetired ? 0 : task.least('retries')) && (isRetired || errors.includes(last)) && 'failed',
      (isOpen || isRetired) && isTimeUp(task, end) && timedOutAs(task),
      isRetired && 'skipped',
    ];
    return { states: states.filter(Boolean) };
  },
  endsWhenStopped(task, end) {
    const last = task.jobsBetween(task.lastRerun(end), end).at(-1);
    const said = last && !last.foundNothing ? statesOf(last, end.at) : [];
    return ['cancelled', ...said.filter((state) => state === 'succeeded' || state === 'failed')];
  },
  isFree: (look) => look.foundNothing,
  isTimeUp,
  addTo(tasks, choices) {
    const options = { retries: choices.pick([0, 1]), retryDelaySeconds: 10, pollSeconds: 10 };
    return choices.chance(0.2) ? { ...tasks, rows: { ...randomSensor(choices, 'waitForSql'), ...options } } : tasks;
  },
};

export const waitForPostgres = {
  ...waitForSql,
  addTo(tasks, choices) {
    const options = {
      retries: choices.pick([0, 1]),
      retryDelaySeconds: 10,
      pollSeconds: 10,
      isTrue: choices.chance(0.5),
    };
    return choices.chance(0.1)
      ? { ...tasks, loaded: { ...randomSensor(choices, 'waitForPostgres'), ...options } }
      : tasks;
  },
};

export const waitForS3 = {
  ends(task, end, { isOpen, isRetired }) {
    if (isRetired || !isOpen) return { states: isRetired ? ['skipped'] : [] };
    const arrival = task.run.history.versions[0].at + task.specs[0].arrivesAt * SECOND;
    const mayHaveMissed = end.by.at < arrival && isTimeUp(task, end);
    return { states: [...(end.at >= arrival ? ['succeeded'] : []), ...(mayHaveMissed ? [timedOutAs(task)] : [])] };
  },
  addTo(tasks, choices) {
    const file = { ...randomSensor(choices, 'waitForS3'), arrivesAt: choices.pick(ARRIVALS) };
    return choices.chance(0.15) ? { ...tasks, file } : tasks;
  },
};
