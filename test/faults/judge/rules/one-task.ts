import { CHECKED } from '../checked.js';
import { dagIn, specIn } from '../dags.js';
import { isGood, isOver, latest, momentsDuring, requestBehind, versionsDuring } from '../history.js';
import { readsBeyondGraph } from '../readiness.js';
import { endOf, isLostAmongRuns, isNamedBy } from '../requests.js';

/**
 * A `retry` or a `cancel` of one task takes effect once, on just what the manual says, or is rightly refused. What the
 * tasks then do is in `expected.ts`.
 */
export function* oneTask(history) {
  for (const run of history.runs) {
    for (const retry of run.retries) yield* wrongRetry(run, retry);
    for (const task of run.tasks) {
      for (const { by } of task.cancels) {
        const request = requestBehind(history, by, 'cancel task');
        if (!isNamedBy(run, request) || run.task(request.input.task) !== task)
          yield `unasked: ${task.name} was cancelled`;
      }
    }
  }
  for (const request of history.asked) {
    if (!['retry', 'cancel task'].includes(request.what) || request.refused) continue;
    yield CHECKED;
    if (isLostAmongRuns(history, request, (run) => isServed(run, request)))
      yield `lost: the ${request.what} of ${request.dag} ${request.date} ${request.input.task}`;
  }
}

function* wrongRetry(run, retry) {
  const { request, reset, by, at } = retry;
  const isOnce = run.retries.filter((each) => each.request === request).length === 1;
  if (!request || !isNamedBy(run, request) || !isOnce) return yield `unasked: a task of ${run.name} was retried`;
  const task = run.task(request.input.task);
  const moments = momentsDuring(run.history, by.at, at).filter((moment) => moment.index < retry.index);
  const allowed = moments.filter((moment) => run.at(moment) && !refusalOfRetry(task, moment, by.version));
  const isRight = (due) =>
    new Set([...due, ...reset]).size === new Set(due).size && due.every((each) => reset.includes(each));
  if (allowed.length === 0) yield `retry: that of ${task.name} should have been refused`;
  else if (!allowed.some((moment) => isRight(withKeptBack(task, moment)))) {
    yield `retry: that of ${task.name} reset ${reset.map(({ id }) => id)}`;
  }
}

function nextAfter(task, moment) {
  const { run } = task;
  const next = run.at(moment).graph.filter(({ after }) => after.some((id) => run.task(id) === task));
  return next.map(({ id }) => run.task(id));
}

const allAfter = (task, moment) => nextAfter(task, moment).flatMap((each) => [each, ...allAfter(each, moment)]);

function withKeptBack(task, moment) {
  const wasKeptBack = (each) => ['pending', 'upstream_failed', 'skipped'].includes(each.shown(moment));
  return [
    task,
    ...nextAfter(task, moment)
      .filter(wasKeptBack)
      .flatMap((each) => withKeptBack(each, moment)),
  ];
}

/** Whether this version has the task, perhaps renamed, and it reads only tasks that it follows in the run. */
function canRunIn(version, task, moment) {
  const { run } = task;
  const { id } = run.nodeOf(task, moment);
  const heir = Object.entries(dagIn(version, run.dag)?.tasks ?? {}).find(([, { renamedFrom }]) => renamedFrom === id);
  const ids = [id, heir?.[0], ...(latest(task.writes, moment)?.record.formerIds ?? [])];
  const spec = ids.map((each) => specIn(version, run.dag, each)).find(Boolean);
  return spec !== undefined && !readsBeyondGraph(task, spec, moment);
}

function refusalOfRetry(task, moment, version) {
  const { run } = task;
  const record = run.at(moment);
  const state = task.shown(moment);
  if (record.stop || !isOver(state)) return 'RunInProgress';
  const node = run.nodeOf(task, moment);
  if (isGood(state) || record.state === 'cancelled' || record.error || !node) return 'NothingToRetry';
  const upstream = node.after.map((id) => run.task(id).shown(moment));
  if (state === 'upstream_failed' && upstream.some((each) => isOver(each) && !isGood(each))) return 'NothingToRetry';
  if (!canRunIn(version, task, moment)) return 'NothingToRetry';
  return allAfter(task, moment).some((each) => each.shown(moment) === 'running') ? 'RunInProgress' : undefined;
}

function refusalOfCancel(task, moment) {
  const { stop, state } = task.run.at(moment);
  if (stop) return 'RunInProgress';
  return isOver(state) || isOver(task.shown(moment)) ? 'NothingToCancel' : undefined;
}

function isServed(run, request) {
  const { history } = run;
  const id = request.input.task;
  const task = run.task(id);
  if (run.retries.some((each) => each.request === request)) return true;
  const { error, at } = endOf(history, request);
  if (error === 'UnknownDag') return history.apps.some((app) => !dagIn(app, request.dag));
  return momentsDuring(history, request.at, at).some((moment) => {
    if (!run.at(moment)) return error === 'UnknownRun';
    if (run.at(moment).graph.every((node) => node.id !== id)) return error === 'UnknownTask';
    if (request.what === 'retry') {
      const isRightIn = (version) => error === refusalOfRetry(task, moment, version);
      return error !== undefined && versionsDuring(history, request.at, at).some(isRightIn);
    }
    return error === undefined ? task.isCancelled(moment) : error === refusalOfCancel(task, moment);
  });
}
