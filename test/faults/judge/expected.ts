import { kindOf } from '../kinds/index.js';
import { gatesOf } from './gate.js';
import { between } from './history.js';

/** A task that succeeded under an earlier start, and is not to run again. */
export function staysSucceeded(task, moment) {
  const end = task.standing({ index: task.startAt(moment).index });
  const isLast = end && between(task.ends, end, { index: moment.index - 0.5 }).length === 1;
  return (
    isLast && end.state === 'succeeded' && Boolean(end.mark || endedByMark(task, end) || task.may('durable', true))
  );
}

const endedByMark = (task, end) =>
  task.lastMark(end)?.state === 'succeeded' && !(task.lastRerun(end)?.index > task.lastMark(end).index);

/**
 * The states in which a task may end at this moment, unless Relatch has a reason to give up on it. Mostly there is one.
 * There are more where two things raced, and none while the task must go on.
 */
export function expectedEnds(task, end) {
  if (end.mark) return [end.mark.input.state];
  const { run } = task;
  const kind = kindOf(task.specs[0].kind);
  const { stop } = run.at(end);
  if (!stop && !task.isCancelled(end)) return unstoppedEnds(task, kind, end);
  // A step that was under way when its run was stopped may still store what it had found.
  const raced =
    stop && !task.isCancelled(end) && run.writes.find(({ record }) => record.stop?.id === stop.id).at > end.by.at;
  return [...(kind.endsWhenStopped?.(task, end) ?? ['cancelled']), ...(raced ? unstoppedEnds(task, kind, end) : [])];
}

function unstoppedEnds(task, kind, end) {
  const { run } = task;
  const isRetired = !run.nodeOf(task, end);
  const stays = staysSucceeded(task, end);
  if (stays && !isRetired && !kind.mayRunAgain?.(task, end)) return ['succeeded'];
  const gates = isRetired ? new Set() : gatesOf(task, end);
  const own = kind.ends(task, end, { isOpen: gates.has('open'), isRetired });
  if (own.isBound) return own.states;
  const closed = [...gates].flatMap((gate) => ({ wait: [], open: [], 'left out': 'skipped' })[gate] ?? gate);
  return [...own.states, ...closed, ...(stays ? ['succeeded'] : [])];
}
