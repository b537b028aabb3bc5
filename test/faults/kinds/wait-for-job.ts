import { waitForJob as make } from '../../../lib/index.js';
import { statesOf } from '../judge/jobs.js';

/** The jobs that it may be watching: its starter's last, or after a mark any that the mark left behind. */
function watched(task, moment) {
  const starter = task.run.task(task.specs[0].task);
  const jobs = starter.jobsBetween(starter.lastRerun(moment), moment);
  return starter.lastMark(moment) ? [undefined, ...jobs] : [jobs.at(-1)];
}

export const waitForJob = {
  make,
  ends(task, end, { isOpen, isRetired }) {
    const isFollowing = task.writes.some(({ index, record }) => index < end.index && record.attempt);
    const said = watched(task, end).flatMap((job) => (job ? statesOf(job, end.at) : ['failed']));
    const states = said.flatMap((state) => ({ running: [], succeeded: state })[state] ?? 'failed');
    return { states: [...(isOpen || isFollowing ? states : []), ...(isRetired ? ['skipped'] : [])] };
  },
  addTo(tasks, { chance }) {
    if (Object.keys(tasks).length > 1 || !chance(0.25)) return tasks;
    const w = { kind: 'waitForJob', task: 'a', after: ['a'], pollSeconds: 60, durable: tasks.a.durable ?? true };
    return { a: { ...tasks.a, wait: false }, w };
  },
};
