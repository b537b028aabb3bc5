import { CHECKED } from '../checked.js';
import { MISS_REASONS } from '../giving-up.js';
import { between, isGood, isOver, latest, requestBehind } from '../history.js';
import { FROM_OUTPUT, isDone, isItem, listAt, membersOf } from '../lists.js';

// How items and their tasks end, in an app that has lists.

/** The errors with which Relatch gives up by itself. Whether it had cause is judged in the apps of plain tasks. */
const GIVING_UP = /^(OutcomeUnknown|ExecutionLost|DagChanged|PoolBlocked|OldJobUnknown)$/;

/** Its tasks that had not begun count as cancelled, and a `rerunFrom` of others stores them so. */
const wasCutShort = (run) => run.stop || run.error?.name === 'BackfillStopped';

/** For each state, whether the evidence has a cause for it. */
const CAUSES = {
  succeeded(task, end) {
    // A step that began before a rerun stores the end of the job that it knew.
    const rerun = task.lastRerun(end);
    return isDone(task, end) || (rerun?.at >= end.by.at && isDone(task, { ...end, index: rerun.index - 0.5 }));
  },
  failed: (task, end) =>
    task.jobs.some(({ state, startedAt }) => state !== 'succeeded' && startedAt <= end.at) ||
    task.misses.some((miss) => miss.index <= end.index && MISS_REASONS.ConnectionBusy(task, miss)) ||
    task.lastMark(end) ||
    lacksItsList(task, end) ||
    GIVING_UP.test(end.record.error.name) ||
    task.run.history.outages.some(({ from }) => from <= end.at),
  cancelled: (task, end) =>
    task.run.writes.some(({ record, index }) => wasCutShort(record) && index < end.index) ||
    [task, ...membersOf(task)].some(({ cancels }) => latest(cancels, end)),
  skipped: (task, end) =>
    !isItem(task) ||
    end.record.leftOut ||
    task.specs.some(({ when }) => when && when.except === end.record.item.value) ||
    siblingsEnded(task, end, (state) => state === 'skipped'),
  upstream_failed: (task, end) => !isItem(task) || siblingsEnded(task, end, (state) => !isGood(state)),
};

/** The task that was to make the list was left out or marked, and so has no output. */
function lacksItsList(task, end) {
  if (end.record.error.name !== 'InvalidTemplate' || !task.may('forEach', FROM_OUTPUT)) return false;
  const maker = task.run.task('a');
  return maker.ends.some(({ state, mark, index }) => index < end.index && (mark || state === 'skipped'));
}

function siblingsEnded(task, end, fits) {
  const siblings = membersOf(task).map(({ id }) => task.run.task(`${id}[${task.position}]`));
  return siblings.some(
    (each) => each !== task && each.ends.some(({ state, index }) => index < end.index && fits(state)),
  );
}

/** An item or a plain task ends only as its jobs, its siblings or a person gave cause, and a `retry` of one is carried out. */
export function* itemEnds({ tasks, items }) {
  for (const task of [...tasks, ...items]) {
    for (const end of task.ends.filter(({ mark, record }) => !mark && !record.items)) {
      yield CHECKED;
      if (!CAUSES[end.state](task, end)) yield `item: ${task.name} ended ${end.state} with no cause`;
    }
    const { run } = task;
    for (const retry of run.retries.filter(({ request }) => request && run.task(request.input.task) === task)) {
      const next = run.writes.find(({ index, record }) => index > retry.index && (record.stop || isOver(record.state)));
      const isServed = between(task.writes, retry, next ?? { index: Infinity }).length > 0;
      const isOvertaken = next && (next.record.stop || run.startAt(next) !== run.startAt(retry));
      const hasChanged = ({ record, index }) => record.error?.name === 'DagChanged' && index > retry.index;
      const isReplaced = membersOf(task).some(({ ends }) => ends.some(hasChanged));
      if (!isServed && !isOvertaken && !isReplaced && task.head.standing(next ?? retry)?.record.items?.counts)
        yield `lost: the retry of ${task.name}`;
    }
  }
}

/** When a run ends, each mapped task's counts and state are those of its items. If it succeeded, none was missed. */
export function* mappedEnds({ runs }) {
  for (const run of runs) {
    for (const close of run.writes.filter(({ record }) => isOver(record.state))) {
      for (const task of run.tasks.filter((each) => run.nodeOf(each, close))) {
        const end = task.standing(close);
        const { record } = latest(task.writes, close) ?? {};
        if (record?.items?.pass?.mode === 'cancel' && record.tryId.stopId && !isOver(record.state))
          yield `counts: ${task.name} was left in the middle of its stop`;
        const list = end && record.items?.list && listAt(task, close);
        if (!list || record.tryId.generation < generationOf(task, close) || isBeingMarked(task, close)) continue;
        yield CHECKED;
        const items = list.values.map((_, index) => run.task(`${task.id}[${index}]`));
        const states = items.map((item) => stateOf(item, list, close));
        const missed = items.find((item, index) => states[index] !== 'skipped' && !isDone(item, close));
        if (end.state === 'succeeded' && missed) yield `missed: ${task.name} succeeded without ${missed.id}`;
        if (!isByItems(end)) continue;
        const counted = Object.entries(record.items.counts).flatMap(([state, count]) => Array(count).fill(state));
        if (`${counted.sort()}` !== `${states.toSorted()}`)
          yield `counts: ${task.name} has ${counted}, and its items ${states}`;
        if (!endsFor(states).includes(end.state))
          yield `counts: ${task.name} ended ${end.state}, and its items ${states}`;
      }
    }
    yield* repeatedAlerts(run);
    yield* needlessDoubts(run);
  }
}

/** A head that is stopped or kept back before its pass has only the counts of its last end. */
function isByItems({ record, before, mark }) {
  return record.items.counts && (mark || (before?.state === 'running' && !before.launch && !record.items.pass));
}

function generationOf(task, moment) {
  return task.lastRerun(moment)?.record.generation ?? 0;
}

/** One that has not ended, or did so for another list or before a rerun, counts as cancelled. */
function stateOf(item, list, moment) {
  const { record } = latest(item.writes, moment) ?? {};
  const counts = record?.item?.list === list.id && record.tryId.generation >= generationOf(item, moment);
  return counts && isOver(record.state) ? record.state : 'cancelled';
}

function endsFor(states) {
  if (states.includes('cancelled')) return ['cancelled', 'failed'];
  return [['failed', 'upstream_failed', 'succeeded'].find((state) => states.includes(state)) ?? 'skipped'];
}

/** Items are marked before their task is counted again, and a mark that is cut short in between must be sent again. */
function isBeingMarked({ run, id }, moment) {
  const marks = run.items.flatMap(({ head, ends }) => (head.id === id ? ends.filter(({ mark }) => mark) : []));
  const isComplete = ({ mark, index }) =>
    between(run.writes, { index }, moment).some(({ by }) => requestBehind(run.history, by, 'mark') === mark);
  return marks.some((each) => each.index <= moment.index && !isComplete(each));
}

/** A mapped task says that it cannot account for a job only if one of its items has said so. */
function* needlessDoubts(run) {
  const doubtsOf = ({ ends }) => ends.filter(({ record }) => record.error?.name === 'OutcomeUnknown');
  for (const task of run.tasks) {
    const ofItems = run.items.filter(({ head }) => head === task).flatMap(doubtsOf);
    const isNeedless = ({ record, index }) =>
      record.items && !record.unanswered && !ofItems.some((each) => each.index < index);
    if (doubtsOf(task).some(isNeedless)) yield `item: ${task.name} gave up on a job that no item had given up on`;
  }
}

/** However many items fail, their task alerts once for each time that a person has had it go on. */
function* repeatedAlerts(run) {
  const own = run.history.alerts.filter(({ dag, runId }) => dag === run.dag && runId === run.id);
  for (const task of run.tasks) {
    const about = own.filter(({ event, tasks }) => event === 'task_failed' && run.task(tasks[0].task).head === task);
    const marks = run.history.asked.filter(({ what }) => what === 'mark');
    if (new Set(about.map(({ id }) => id)).size > run.starts.length + run.retries.length + marks.length)
      yield `alarm: ${task.name} told of one failure twice`;
  }
}
