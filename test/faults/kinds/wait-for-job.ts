import { waitForJob as make } from '../../../lib/index.js';
import { statesOf } from '../judge/jobs.js';

/** A deployment may point it at another task. It watches the one that its run had when it chose a job. */
function starterOf(task, moment) {
  const { run } = task;
  const jobOf = (write) => write?.record.attempt?.jobId;
  const chose = task.writes.findLast(
    (write, place) => write.index <= moment.index && jobOf(write) && jobOf(write) !== jobOf(task.writes[place - 1]),
  );
  const named = task.specs.map((spec) => run.task(spec.task));
  const when = chose?.index > task.startAt(moment).index ? chose : moment;
  return named.find((each) => run.nodeOf(each, when)) ?? named[0];
}

/** The jobs that it may be watching: its starter's last, or after a mark any that the mark left behind. */
function watched(task, moment) {
  const starter = starterOf(task, moment);
  const jobs = starter.jobsBetween(starter.lastRerun(moment), moment);
  return starter.lastMark(moment) ? [undefined, ...jobs] : [jobs.at(-1)];
}

const isFollowing = (task, end) => task.writes.some(({ index, record }) => index < end.index && record.attempt);

function endsOfWatched(task, end) {
  const said = watched(task, end).flatMap((job) => (job ? statesOf(job, end.at) : ['failed']));
  return said.flatMap((state) => ({ running: [], succeeded: state })[state] ?? 'failed');
}

export const waitForJob = {
  make,
  ends(task, end, { isOpen, isRetired }) {
    const states = isOpen || isFollowing(task, end) ? endsOfWatched(task, end) : [];
    return { states: [...states, ...(isRetired ? ['skipped'] : [])] };
  },
  addTo(tasks, { chance }) {
    if (Object.keys(tasks).length > 1 || !chance(0.25) || mustBeWaitedFor(tasks.a)) return tasks;
    const w = { kind: 'waitForJob', task: 'a', after: ['a'], pollSeconds: 60, durable: tasks.a.durable ?? true };
    return { a: { ...tasks.a, wait: false }, w };
  },
};

/** These cannot have `wait: false`. */
export function mustBeWaitedFor({ kind }) {
  return ['check', 'postgres', 'postgresCheck'].includes(kind);
}
