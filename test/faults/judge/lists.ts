import { BEGINNING, latest } from './history.js';

// Which tasks share a list, which list that is, and what has become of an item of it.

/** The `forEach` of a task whose list is made by the code of the task `a`. */
export const FROM_OUTPUT = '{{ tasks.a.output.list }}';

export const isItem = (task) => task.head !== task;
export const indexOr0 = (moment) => (moment ?? BEGINNING).index;

/** The tasks that share this one's `forEach` in any version. A task that is not in a group is alone. */
export function membersOf({ run, head }) {
  const groupOf = ({ id }) => id.split('.')[0];
  return run.tasks.filter((task) => groupOf(task) === groupOf(head));
}

/** The writes that fixed a list for the task or its group, oldest first. Each has the list's `id`, and its `values`. */
export function expansionsOf(task) {
  const { writes } = task.run.history;
  const isNew = ({ by, record, before }) =>
    by.event.op === 'step' && record.items?.list && record.items.list.id !== before?.items?.list?.id;
  const withValues = (write) => {
    const { id } = write.record.items.list;
    const chunks = writes.filter(({ pk, index }) => pk === `list#${id}` && index < write.index);
    const values = chunks.toSorted((a, b) => a.record.first - b.record.first).flatMap(({ record }) => record.values);
    return { ...write, id, values };
  };
  return membersOf(task)
    .flatMap((member) => member.writes.filter(isNew))
    .sort((a, b) => a.index - b.index)
    .map(withValues);
}

export const listAt = (task, moment) => latest(expansionsOf(task), moment);

/** Whether, by the ledger or a person's mark, the work has been done since it was last asked for anew. */
export function isDone(task, moment) {
  const since = task.lastRerun(moment) ?? BEGINNING;
  const isGood = (job) => task.may('wait', false) || (job.state === 'succeeded' && job.endedAt <= moment.at);
  const isOfList = (job) => !isItem(task) || listAt(task, job.begun)?.id === listAt(task, moment)?.id;
  const isMarked = ({ mark, state, index }) =>
    mark && state === 'succeeded' && index > since.index && index <= moment.index;
  return task.jobsBetween(since, moment).some((job) => isGood(job) && isOfList(job)) || task.ends.some(isMarked);
}
