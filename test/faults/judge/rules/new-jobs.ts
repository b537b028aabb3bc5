import { kindOf } from '../../kinds/index.js';
import { CHECKED } from '../checked.js';
import { staysSucceeded } from '../expected.js';
import { between } from '../history.js';
import { lastAbandon, lastReset } from '../jobs.js';
import { verdictsOn } from '../readiness.js';

/** A task starts a job only in a running run, once it is ready, within its retries, and when the last is over without success. */
export function* newJobs({ jobs }) {
  for (const job of jobs) {
    yield CHECKED;
    for (const problem of [...duplicates(job), ...tooEarly(job)]) yield `${problem} (${job.task.name})`;
  }
}

/** Whether the task ended after this job began, and a person then started its run or retried it. */
function wasAskedAgain(task, job, moment) {
  const [end] = between(task.ends, job.begun, moment);
  const asks = [...task.run.starts.filter(({ record }) => record.start.by !== 'trigger'), ...task.resets];
  return end !== undefined && between(asks, end, moment).length > 0;
}

function* duplicates(job) {
  const { task, begun, id } = job;
  const earlier = task.jobs.slice(0, task.jobs.indexOf(job));
  const since = (moment) => earlier.filter((each) => each.begun.index >= moment.index);
  // A job that a person left behind may arrive after its successor.
  const others = since(lastAbandon(task, begun)).filter((each) => lastAbandon(task, each.begun).index <= begun.index);
  for (const other of others) {
    if (other.endedAt > job.startedAt) yield `duplicate: job ${id} began while job ${other.id} ran`;
    const isLost = other.forgottenAt <= begun.at && task.may('ifLost', 'resubmit');
    if (other.state === 'succeeded' && !isLost && other.begun.index >= lastReset(task, begun).index) {
      yield `duplicate: job ${id} began after job ${other.id} had succeeded`;
    }
    const stillCounts = other.begun.index >= lastReset(task, begun).index;
    if (stillCounts && other.failsAs === 'skip')
      yield `duplicate: job ${id} began after job ${other.id} had skipped its task`;
    if (stillCounts && other.failsAs === 'final' && !wasAskedAgain(task, other, begun)) {
      yield `duplicate: job ${id} began unasked after job ${other.id} had failed for good`;
    }
    const isRepeat = other.effects?.committed && stillCounts;
    if (isRepeat && !task.may('repeatable', true) && !wasAskedAgain(task, other, begun)) {
      yield `duplicate: job ${id} began unasked after job ${other.id} had committed`;
    }
  }
  const start = task.startAt(begun);
  const kind = kindOf(task.specs[0].kind);
  const counted = since(start).filter(
    (each) => each.begun.index <= begun.index && !each.neverBegan && !kind.isFree?.(each),
  );
  if (counted.some((each) => each.foundNothing && !(each.forgottenAt <= begun.at))) {
    yield `duplicate: job ${id} began after a check had failed`;
  }
  const spent = counted.length + between(task.misses, start, begun).length;
  if (spent > task.most('retries')) yield `duplicate: job ${id} is beyond the retries`;
  const isDone = staysSucceeded(task, begun) && !kind.mayRunAgain?.(task, begun);
  if (isDone || task.settled(begun) || task.leftAs(begun)) yield `duplicate: job ${id} began after its task had ended`;
}

function* tooEarly({ task, begun, id, startedAt }) {
  const { run } = task;
  const { state, stop } = run.at(begun) ?? {};
  if (state !== 'running' || stop) yield `early: job ${id} began in a run that was not running`;
  else if (task.isCancelled(begun)) yield `early: job ${id} began after its task was cancelled`;
  else if (!verdictsOn(task, begun).has('open')) yield `early: job ${id} began before its task was ready`;

  // A task that a deployment added may be a retired one under a new id.
  const isAdded = !run.nodeOf(task, run.writes[0] ?? begun);
  for (const retired of isAdded ? run.tasks.filter((each) => !run.nodeOf(each, begun)) : []) {
    const old = retired.jobsBetween(lastAbandon(retired, begun), begun).find(({ endedAt }) => endedAt > startedAt);
    if (old) yield `early: job ${id} began while job ${old.id} of the retired task ${retired.id} ran`;
  }
}
