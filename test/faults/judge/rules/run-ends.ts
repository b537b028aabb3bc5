import { kindOf } from '../../kinds/index.js';
import { CHECKED } from '../checked.js';
import { isHeldByPast, RUN_REASONS } from '../giving-up.js';
import { between, isByTimeout, isGood, isOver, requestBehind } from '../history.js';
import { lastReset } from '../jobs.js';

/** A run ends as its tasks did, and shows every task that did work. It gives up its slot early only for its past. */
export function* runEnds(history) {
  for (const run of history.runs) {
    for (const write of run.writes) {
      const { record, before } = write;
      if (isOver(record.state)) yield CHECKED;
      if (isOver(record.state)) yield* wrongEnd(run, write);
      if (record.state !== 'pending' || before?.state !== 'running') continue;
      const isBusy = run.tasks.some((task) => task.shown({ index: write.index - 0.5 }) === 'running');
      if (isBusy || !isHeldByPast(run, write)) yield `run: ${run.name} gave up its slot with no cause`;
    }
  }
}

function* wrongEnd(run, write) {
  const { record, before, by } = write;
  const isMark = isOver(before.state) && requestBehind(run.history, by, 'mark');
  const error = !isMark && record.error?.name;
  if (error && !before.stop && !RUN_REASONS[error]?.(run, write))
    yield `run: ${run.name} ended as ${error} with no cause`;

  const shown = record.graph.map(({ id }) => [id, run.task(id)]);
  for (const [id, task] of shown) {
    const end = task.standing(write);
    const state = end?.state ?? 'cancelled';
    const isRetired = record.retired?.includes(id);
    if (
      !isRetired &&
      record.taskStates[id] !== state &&
      !(isUnseen(run, end, write) && record.taskStates[id] === 'cancelled')
    )
      yield `run: ${run.name} shows ${id} as ${record.taskStates[id]}, not ${state}`;
    if (!isRetired && !isMark && !error && !before.stop && !task.settled(write))
      yield `run: ${run.name} ended before ${id}`;
  }
  for (const task of run.tasks) {
    // A sensor whose last look found nothing has no work to show.
    const { isFree } = kindOf(task.specs[0].kind);
    const last = task.jobsBetween(lastReset(task, write), write).at(-1);
    const worked = last !== undefined && !isFree?.(last);
    if (worked && !shown.some(([, each]) => each === task)) yield `graph: ${task.name} did work, and is not shown`;
  }

  // A mark of an item has its task counted again, which leaves that task under the start that it had.
  const isUnderThisStart = (each) => each.record.tryId.startId === record.start.id;
  const wasEntered = (task) => between(task.writes, run.startAt(write), write).some(isUnderThisStart);
  const counted = shown.map(([, task]) => task).filter((task) => run.nodeOf(task, write) || wasEntered(task));
  const shownState = (task) => record.taskStates[shown.find(([, each]) => each === task)[0]];
  const endedWell = (task) =>
    isGood(isUnseen(run, task.standing(write), write) ? shownState(task) : task.standing(write)?.state);
  const expected = counted.every(endedWell) ? 'succeeded' : otherwise(run, write);
  if (record.state !== expected) yield `run: ${run.name} ended ${record.state}, and should have ended ${expected}`;
}

/** How a run ends if some task did not succeed. One that was over already stays as it was. */
function otherwise(run, write) {
  const { before } = write;
  if (isOver(before.state)) return before.state === 'cancelled' ? 'cancelled' : 'failed';
  if (write.record.error?.name === 'BackfillStopped')
    return run.tasks.some((task) => task.settled(write)?.state === 'failed') ? 'failed' : 'cancelled';
  if (!before.stop) return before.state === 'pending' ? 'cancelled' : 'failed';
  const stop = run.writes.find(({ record }) => record.stop?.id === before.stop.id);
  return stop.before.state === 'failed' || isByTimeout(stop) ? 'failed' : 'cancelled';
}

/**
 * A stop does not wait for a task whose job it leaves running. A step that was under way at the stop may store that task's
 * end while the run is being closed, and the run then counts the task as ended or as cancelled.
 */
function isUnseen(run, end, close) {
  const stop = close.before.stop && run.writes.find(({ record }) => record.stop?.id === close.before.stop.id);
  return Boolean(stop && end) && leavesItsJob(end.record) && end.by.at < stop.at && end.at > close.by.at;
}

/** A task that only watches a job, which another task or a person started, never cancels it. */
function leavesItsJob({ settings, attempt }) {
  const { attached, startedBy } = attempt ?? {};
  return !settings.cancelOnStop || Boolean(attached || startedBy);
}
