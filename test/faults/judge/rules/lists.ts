import { CHECKED } from '../checked.js';
import { specIn } from '../dags.js';
import { expansionsOf, FROM_OUTPUT, indexOr0, isItem, listAt, membersOf } from '../lists.js';
import { textOf } from './requests.js';

/** A list is what the dag said when it was expanded, only a rerun expands it anew, and each job has its index's value. */
export function* lists({ tasks, jobs }) {
  for (const task of tasks.filter((each) => membersOf(each)[0] === each)) {
    const expansions = expansionsOf(task);
    for (const [place, expansion] of expansions.entries()) {
      yield CHECKED;
      if (!isAsGiven(task.run, expansion))
        yield `list: ${task.name} was given ${expansion.values}, which its dag does not say`;
      if (place > 0 && !mayExpandAnew(task.run, expansions[place - 1], expansion))
        yield `list: ${task.name} was expanded anew without a rerun`;
    }
  }
  for (const job of jobs.filter(({ task }) => isItem(task))) {
    yield CHECKED;
    const { task, begun, request, id } = job;
    const list = listAt(task, begun);
    const value = list?.values[task.position];
    const [tag] = /Item \d+ is \w+\./.exec(textOf(request)) ?? [];
    if (value === undefined || (tag && tag !== `Item ${task.position} is ${value}.`))
      yield `list: job ${id} of ${task.name} does not have that index's value in the list`;
    // A rerun from a later task of a group keeps the list, also once the earlier tasks have been removed.
    const membersAt = (start) =>
      membersOf(task).filter((member) => [start, begun].some((at) => task.run.nodeOf(member, at)));
    const rerun = task.run.starts.findLast(
      (start) => start.index < begun.index && membersAt(start).every(start.repeats),
    );
    if (indexOr0(rerun) > indexOr0(list)) yield `list: job ${id} of ${task.name} is of the list from before a rerun`;
  }
}

function isAsGiven(run, { by, at, index, record, values }) {
  const { forEach } = specIn(by.version, run.dag, record.task) ?? {};
  if (forEach === FROM_OUTPUT) {
    const made = run.task('a').jobs.findLast(({ begun }) => begun.index < index);
    return made?.state === 'succeeded' && JSON.stringify(made.list) === JSON.stringify(values);
  }
  const given = Array.isArray(forEach) ? [forEach] : run.recordsDuring(by.at, at).map((each) => each?.params.list);
  return given.some((list) => JSON.stringify(list) === JSON.stringify(values));
}

/** A task also loses its list when it runs as a plain one, or when a deployment has taken away the task that held it. */
function mayExpandAnew(run, earlier, later) {
  const [held, holds] = [earlier, later].map(({ record }) => run.task(record.task));
  const isBetween = ({ at, index }) => at >= earlier.by.at && index < later.index;
  const wasPlain = holds.writes.some((write) => isBetween(write) && write.index > earlier.index && !write.record.items);
  const wasRerun = run.starts.some((start) => isBetween(start) && start.repeats(holds));
  return wasRerun || (held === holds ? wasPlain : !run.nodeOf(held, later));
}
