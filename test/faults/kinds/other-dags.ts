import { triggerDag as makeTrigger, waitForDag as makeWaiter } from '../../../lib/index.js';
import { between, isOver } from '../judge/history.js';
import { isTimeUp, timedOutAs } from './sensors.js';

// Both are for the other dag's whole run of the same logical date.

const otherRun = ({ run, specs }) => run.history.run(specs[0].dag, run.date);

/** The states that the invocation which ended the task can have seen the other run in. Undefined while there was none. */
const statesSeen = (task, end) =>
  otherRun(task)
    .recordsDuring(end.by.at, end.at)
    .map((record) => record?.state);

export const waitForDag = {
  make: (options) => makeWaiter({ date: '{{ logical_date }}', ...options }),
  ends(task, end, { isOpen, isRetired }) {
    if (isRetired || !isOpen) return { states: isRetired ? ['skipped'] : [] };
    const seen = statesSeen(task, end);
    const states = [
      seen.includes('succeeded') && 'succeeded',
      seen.includes(undefined) && end.record.error?.name === 'RunNotScheduled' && 'failed',
      seen.some((state) => state !== 'succeeded') && isTimeUp(task, end) && timedOutAs(task),
    ];
    return { states: states.filter(Boolean) };
  },
};

/** The task that made this start of a run, if a `triggerDag` for that dag and date did. */
export function triggerOf(run, { record: { start } }) {
  const task = start.origin && run.history.run(start.origin.dag, start.origin.logicalDate).task(start.origin.task);
  return task?.may('kind', 'triggerDag') && otherRun(task) === run ? task : undefined;
}

const endsOfRun = (task, end) =>
  statesSeen(task, end).flatMap((state) => ({ succeeded: state, failed: state, cancelled: 'failed' })[state] ?? []);

const hasRun = (task, end) =>
  between(task.writes, task.lastRerun(end) ?? { index: 0 }, end).some(({ record }) => record.attempt);

export const triggerDag = {
  make: makeTrigger,
  hasRunsForJobs: true,
  ends: (task, end, { isRetired }) => ({
    states: [...(hasRun(task, end) ? endsOfRun(task, end) : []), ...(isRetired ? ['skipped'] : [])],
  }),
  /** A stop is not done while a run that the task started goes on. */
  endsWhenStopped(task, end) {
    const other = otherRun(task);
    const start = other.startAt(end);
    const isLeftBehind = task.lastMark(end)?.index > start.index;
    const goesOn = start.record && triggerOf(other, start) === task && !isLeftBehind && !isOver(other.at(end).state);
    return goesOn ? [] : ['cancelled', ...endsOfRun(task, end)];
  },
};
