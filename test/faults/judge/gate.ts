import { byCondition } from './condition.js';
import { between, isGood, isOver } from './history.js';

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

function byUpstream(task, spec, moment) {
  const { run } = task;
  const upstream = run.nodeOf(task, moment).after.map((id) => run.task(id));
  if (upstream.length === 0) return 'open';
  if (!upstream.every((each) => each.settled(moment))) return 'wait';
  // A task that a backfill leaves out holds nothing back.
  const stateOf = (each) => {
    const end = each.settled(moment);
    return end.state === 'skipped' && gatesOf(each, end).has('left out') ? 'succeeded' : end.state;
  };
  return TRIGGER_RULES[spec.triggerRule](upstream.map(stateOf));
}

function byPast(task, moment) {
  const { history, dag, date } = task.run;
  const earlier = history.runs.filter((run) => run.dag === dag && run.date < date && run.at(moment));
  const previous = earlier.sort((a, b) => a.date.localeCompare(b.date)).at(-1);
  const past = previous?.task(task.id);
  if (!previous?.nodeOf(past, moment)) return 'open';
  const { state } = previous.at(moment);
  const end = past.standing(moment);
  if (end?.state === 'succeeded') return 'open';
  if (isOver(state) ? end : past.settled(moment)) return isGood(end.state) ? 'open' : 'upstream_failed';
  return state === 'running' ? 'wait' : 'upstream_failed';
}

function gateAt(task, spec, moment) {
  const upstream = byUpstream(task, spec, moment);
  if (upstream !== 'open') return upstream;
  if (task.run.startAt(moment).skips(task)) return 'left out';
  const past = spec.dependsOnPast ? byPast(task, moment) : 'open';
  return past === 'open' ? byCondition(task, spec, moment) : past;
}

/**
 * What the task's gate has said under the present start, up to this moment: `wait`, `open`, `left out`, `skipped` or
 * `upstream_failed`. It can have said several things, because a mark or another run can change what it looks at.
 */
export function gatesOf(task, moment) {
  const { run } = task;
  const moments = between(run.history.writes, task.startAt(moment), { index: moment.index - 0.5 }).filter(
    (each) => each.record?.dag === run.dag && run.at(each).state === 'running' && run.nodeOf(task, each),
  );
  return new Set(moments.flatMap((each) => task.specs.map((spec) => gateAt(task, spec, each))));
}
