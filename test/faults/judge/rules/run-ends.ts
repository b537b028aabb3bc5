import { dagIn, graphOf } from '../dags.js';
import { RUN_REASONS } from '../giving-up.js';
import { between, isGood, isOver, requestBehind } from '../history.js';
import { lastReset } from '../jobs.js';

const shapeOf = (graph) =>
  graph
    .map(({ id, after }) => `${id}<${after.toSorted()}`)
    .sort()
    .join();

/** A run ends as its tasks did, on a graph that was deployed, and shows every task that did work. */
export function* runEnds(history) {
  for (const run of history.runs) {
    const shapes = history.apps.flatMap((app) => dagIn(app, run.dag) ?? []).map((dag) => shapeOf(graphOf(dag)));
    for (const write of run.writes) {
      const { graph, retired = [], state } = write.record;
      if (!shapes.includes(shapeOf(graph.filter(({ id }) => !retired.includes(id)))))
        yield `graph: ${run.name} has one that was never deployed`;
      if (isOver(state)) yield* wrongEnd(run, write);
    }
  }
}

function* wrongEnd(run, write) {
  const { record, before, by } = write;
  const isMark = requestBehind(run.history, by, 'mark');
  const error = !isMark && record.error?.name;
  if (error && !before.stop && !RUN_REASONS[error]?.(run, write))
    yield `run: ${run.name} ended as ${error} with no cause`;

  const shown = record.graph.map(({ id }) => [id, run.task(id)]);
  for (const [id, task] of shown) {
    const state = task.standing(write)?.state ?? 'cancelled';
    const isRetired = !run.nodeOf(task, write);
    if (!isRetired && record.taskStates[id] !== state)
      yield `run: ${run.name} shows ${id} as ${record.taskStates[id]}, not ${state}`;
    if (!isRetired && !isMark && !error && !before.stop && !task.settled(write))
      yield `run: ${run.name} ended before ${id}`;
  }
  for (const task of run.tasks) {
    const worked = task.jobsBetween(lastReset(task, write), write).length > 0;
    if (worked && !shown.some(([, each]) => each === task)) yield `graph: ${task.name} did work, and is not shown`;
  }

  const wasEntered = (task) => between(task.writes, run.startAt(write), write).length > 0;
  const counted = shown.map(([, task]) => task).filter((task) => run.nodeOf(task, write) || wasEntered(task));
  const expected = counted.every((task) => isGood(task.standing(write)?.state)) ? 'succeeded' : otherwise(run, write);
  if (record.state !== expected) yield `run: ${run.name} ended ${record.state}, and should have ended ${expected}`;
}

/** How a run ends if some task did not succeed. One that was over already stays as it was. */
function otherwise(run, write) {
  const { before } = write;
  if (isOver(before.state)) return before.state === 'cancelled' ? 'cancelled' : 'failed';
  if (!before.stop) return before.state === 'pending' ? 'cancelled' : 'failed';
  const stop = run.writes.find(({ record }) => record.stop?.id === before.stop.id);
  return stop.before.state === 'failed' ? 'failed' : 'cancelled';
}
