import { CHECKED } from '../checked.js';
import { between, isGood, latest } from '../history.js';
import { newest } from '../jobs.js';
import { indexOr0, isItem, listAt, membersOf } from '../lists.js';

// When a job may begin in an app that has lists. Its plain tasks are held to the same.

const overlaps = (earlier, later) => earlier.startedAt < later.endedAt && later.startedAt < earlier.endedAt;
/** A mark leaves a job behind, running or not, and a rerun leaves one that its vendor has forgotten. */
const isLetGo = (job, later) =>
  indexOr0(job.task.lastMark(later.begun)) > job.begun.index || job.forgottenAt <= later.begun.at;
const listOf = ({ task, begun }) => (isItem(task) ? listAt(task, begun)?.id : 'none');

/** A task that a deployment has removed shares no list any more, and holds up only the tasks that may have replaced it. */
function hasLeftGroup(other, { task, begun }) {
  const { retired = [], added = [] } = task.run.at(begun);
  return retired.includes(other.head.id) && !added.includes(task.head.id);
}

/** No item has two jobs at once, one after its success, or more than its retries. No two lists have jobs at once. */
export function* itemJobs({ jobs }) {
  for (const job of jobs) {
    yield CHECKED;
    const { task, begun } = job;
    const members = membersOf(task);
    const earlier = jobs.filter(
      (each) => each !== job && members.includes(each.task.head) && each.begun.index <= begun.index,
    );
    for (const other of earlier.filter((each) => overlaps(each, job) && !isLetGo(each, job))) {
      if (other.task === task) yield `duplicate: ${task.name} had two jobs at once`;
      else if (listOf(other) !== listOf(job) && !hasLeftGroup(other.task, job))
        yield `old list: ${task.name} began beside job ${other.id} of ${other.task.id}`;
    }

    const mark = task.lastMark(begun);
    const since = newest(task.lastRerun(begun), isItem(task) ? listAt(task, begun) : undefined, mark);
    const own = earlier.filter((each) => each.task === task && each.begun.index >= since.index);
    if (own.some(({ state }) => state === 'succeeded') || (since === mark && mark.state === 'succeeded'))
      yield `duplicate: ${task.name} had a job after its success`;
    const tried = own.filter(
      (each) => each.begun.index > newest(task.run.startAt(begun), lastRetry(task, begun)).index,
    );
    if (tried.length > task.most('retries')) yield `retries: ${task.name} had more jobs than its retries allow`;
    if (between(task.cancels, newest(task.run.startAt(begun), lastRetry(task, begun), since), begun).length > 0)
      yield `cancelled: ${task.name} began a job after it was cancelled`;
  }
}

/** The last `retry` that named the task or the item, or a task that shares its list. */
function lastRetry(task, moment) {
  const { run } = task;
  const names = ({ request }) => request && [task, ...membersOf(task)].includes(run.task(request.input.task));
  return latest(run.retries.filter(names), moment);
}

/** A job begins in a running run, after its upstream tasks, its siblings of the same index and its past, if `when` holds. */
export function* itemOrder({ jobs }) {
  for (const { task, begun } of jobs) {
    yield CHECKED;
    const { run } = task;
    if (run.at(begun).state !== 'running' || run.at(begun).stop)
      yield `early: ${task.name} began in a run that was not running`;
    const list = isItem(task) && listAt(task, begun);
    for (const id of run.nodeOf(task.head, begun)?.after ?? []) {
      const isSibling = list && membersOf(task).includes(run.task(id));
      const upstream = run.task(isSibling ? `${id}[${task.position}]` : id);
      const lets = ({ state, record }) =>
        (state === 'succeeded' || record.leftOut || task.may('triggerRule', 'all_done')) &&
        (!isSibling || record.item?.list === list.id);
      const ends = between(upstream.ends, { index: indexOr0(upstream.lastRerun(begun)) }, begun);
      if (!ends.some(lets)) yield `early: ${task.name} began before ${upstream.id} let it`;
    }
    if (list && task.specs.every(({ when }) => when && when.except === list.values[task.position]))
      yield `early: ${task.name} began although its condition was false`;
    const past = task.specs.every(({ dependsOnPast }) => dependsOnPast) && pastOf(task.head, begun);
    if (past && !past.ends.some(({ state, index }) => isGood(state) && index < begun.index))
      yield `early: ${task.name} began before its past had succeeded`;
  }
}

/** The task in the previous run, if it was there from before this run was made. */
function pastOf({ run, id }, moment) {
  const earlier = run.history.runs.filter((each) => each.dag === run.dag && each.time < run.time && each.at(moment));
  const past = earlier
    .sort((a, b) => a.time - b.time)
    .at(-1)
    ?.task(id);
  const isThere = (each) => past.run.nodeOf(past, each);
  return past && [run.writes[0], ...past.run.writes].every(isThere) && past;
}

/** No more indexes than `maxActiveItems` have a job that an item is waiting for. */
export function* activeItems({ jobs }) {
  for (const job of jobs.filter(({ task }) => isItem(task))) {
    yield CHECKED;
    const { task, begun } = job;
    // A task that a deployment has removed shares no list any more.
    const members = membersOf(task).filter((member) => task.run.nodeOf(member, begun));
    const isGoing = (each) =>
      members.includes(each.task.head) &&
      each.begun.index <= begun.index &&
      each.endedAt >= begun.at &&
      latest(each.task.writes, begun).record.state === 'running';
    const active = new Set(jobs.filter(isGoing).map((each) => each.task.position));
    const most = Math.max(...task.specs.filter(({ forEach }) => forEach).map(({ maxActiveItems }) => maxActiveItems));
    if (active.size > most) yield `limit: ${task.name} made ${active.size} active items, over maxActiveItems`;
  }
}
