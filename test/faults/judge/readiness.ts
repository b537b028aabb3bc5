import { MINUTE } from './calendar.js';
import { byCondition } from './condition.js';
import { dagIn, specIn } from './dags.js';
import { between, isGood, isOver, isSameTry, latest, momentsDuring } from './history.js';

const failed = (state) => !isGood(state);

/** What each trigger rule makes of the upstream tasks' states, once all are over: `open`, or the task's end. */
export const TRIGGER_RULES = {
  all_success: (states) => (states.some(failed) ? 'upstream_failed' : states.includes('skipped') ? 'skipped' : 'open'),
  all_done: () => 'open',
  none_failed: (states) => (states.some(failed) ? 'upstream_failed' : 'open'),
  none_failed_min_one_success: (states) =>
    states.some(failed) ? 'upstream_failed' : states.includes('succeeded') ? 'open' : 'skipped',
  one_success: (states) =>
    states.includes('succeeded')
      ? 'open'
      : states.every((state) => state === 'skipped')
        ? 'skipped'
        : 'upstream_failed',
  all_failed: (states) => (states.every(failed) ? 'open' : 'skipped'),
  one_failed: (states) => (states.some(failed) ? 'open' : 'skipped'),
};

/** How long a task waits for a deployment to finish before it is taken to be gone. */
const DEPLOYING = 5 * MINUTE;

const justBefore = ({ index, at, by }) => ({ index: index - 0.5, at, by });

/** A task that a backfill or a deployment has left out holds nothing back. */
function wasLeftOut(task, end) {
  if (end.state !== 'skipped') return false;
  if (task.leftAs(end)) return wasLeftOut(task, latest(task.ends, task.startAt(end)));
  return verdictsOn(task, end).has('left out');
}

function byUpstream(task, spec, moment) {
  const { run } = task;
  const upstream = run.nodeOf(task, moment).after.map((id) => run.task(id));
  if (upstream.length === 0) return 'open';
  const ends = upstream.map((each) => each.settled(moment));
  if (ends.includes(undefined)) return 'wait';
  const states = ends.map((end, place) => (wasLeftOut(upstream[place], end) ? 'succeeded' : end.state));
  return TRIGGER_RULES[spec.triggerRule](states);
}

/** The same task in the previous date's own run, if it has not succeeded or been skipped there. */
export function awaitedPast(task, moment) {
  const { history, dag, date } = task.run;
  const earlier = history.runs.filter((run) => run.dag === dag && !run.isKeyed && run.date < date && run.at(moment));
  const past = earlier
    .sort((a, b) => a.date.localeCompare(b.date))
    .at(-1)
    ?.task(task.id);
  return past?.run.nodeOf(past, moment) && !isGood(past.shown(moment)) ? past : undefined;
}

/** A write of the scheduler fails if its run has changed, so only the past, which is another run's, can be out of date. */
function decidedIn(task, spec, write) {
  const upstream = byUpstream(task, spec, justBefore(write));
  if (upstream !== 'open' && upstream !== 'skipped') return upstream;
  if (upstream === 'open' && task.run.startAt(write).skips(task)) return 'left out';
  const looksBack = spec.dependsOnPast && byDeployment(task, write).length === 0;
  const moments = looksBack ? momentsDuring(task.run.history, write.by.at, write.at) : [];
  return moments.length > 0 && moments.every((moment) => awaitedPast(task, moment)) ? 'wait' : upstream;
}

/** What becomes of a task of the run that the deployed dag lacks, or that now reads a task which it does not follow. */
export function byDeployment(task, end) {
  const { run } = task;
  const { version } = end.by;
  const dag = dagIn(version, run.dag);
  if (!dag || !end.record?.task || end.at - version.at < DEPLOYING) return [];
  const spec = specIn(version, run.dag, end.record.task);
  if (!spec) return Object.keys(dag.tasks).every((id) => run.nodeOf(run.task(id), end)) ? ['left out'] : ['failed'];
  return readsBeyondGraph(task, spec, end) ? ['failed'] : [];
}

export function readsBeyondGraph(task, spec, moment) {
  const read = spec.kind === 'waitForJob' ? spec.task : spec.when?.state && spec.after[0];
  return Boolean(read) && !task.ancestors(moment).includes(task.run.task(read));
}

/** The writes in which the scheduler let the task run. */
export const readyingsOf = ({ writes }) =>
  writes.filter(({ record }, place) => {
    const before = writes[place - 1]?.record;
    const isSame = before?.ready && isSameTry(before, record);
    return record.ready && !isOver(record.state) && !isSame && !record.cancel;
  });

/** What the scheduler may decide in this write, by each version of the task. */
export function decisionsOn(task, write) {
  // A task that loses its definition before the run has reached it goes by the default rule.
  const undefinedSpec = byDeployment(task, write).length > 0 ? [{ triggerRule: 'all_success' }] : [];
  return [...task.specs, ...undefinedSpec].map((spec) => decidedIn(task, spec, write));
}

/**
 * What the task's upstream tasks, its past and its condition say at one of its writes: `wait`, `open`, `left out` or its
 * end. There can be several verdicts, because a deployment can change its rule or its condition.
 */
export function verdictsOn(task, moment) {
  const last = between(readyingsOf(task), task.startAt(moment), moment).at(-1);
  // A task that was let run just as a `retry` reset it, and had no job yet, waits for its upstream tasks again.
  const isWithdrawn =
    last && between(task.writes, last, moment).some(({ record }) => record.state === 'pending' && !record.ready);
  const ready = isWithdrawn ? undefined : last;
  const decision = ready ?? moment;
  if (!task.run.nodeOf(task, decision)) return new Set();
  const verdicts = decisionsOn(task, decision);
  if (!verdicts.includes('open')) return new Set(verdicts);
  const conditions = ready ? task.specs.map((spec) => byCondition(task, spec, moment)) : [];
  return new Set([...verdicts.filter((each) => each !== 'open'), ...conditions, ...byDeployment(task, moment)]);
}
