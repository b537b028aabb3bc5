import { withDownstream } from '../dag/graph.js';
import { isItem, nodeIdOf } from '../dag/ids.js';
import type { Dag } from '../dag/manifest.js';
import { refusal } from '../errors.js';
import type { TaskState } from '../format/common.js';
import type { RunRecord } from '../format/run-record.js';
import type { TaskRecord } from '../format/task-record.js';
import { LIMITS } from '../limits.js';
import type { Remedy } from '../remedies.js';
import { remedy } from '../remedies.js';
import { afterRenames, idAfterRenames } from './graph-changes.js';
import { checkItemExists, stateAmong } from './items.js';
import { failedUpstream, idSeenBy, isMapped, leaderOf, membersOf } from './nodes.js';
import { specFor } from './ready.js';
import { checkNotStopping, checkTaskInRun } from './requests.js';
import { isOver } from './states.js';
import { isRetired, itemsOf } from './tries.js';

// Retrying one task. The run keeps its start, so no other task repeats a failure or regains a retry.

/**
 * What a `retry` of this task resets: itself, and those after it that it kept from running. For an item, `tasks` has the
 * records of its index too.
 */
export function resetBy(dag: Dag, run: RunRecord, tasks: readonly TaskRecord[], taskId: string): string[] {
  checkTaskInRun(run, taskId);
  checkNotStopping(run);
  const byId = new Map(tasks.map((task) => [task.task, task]));
  const stateOf = (id: string) => stateAmong(run, byId, id);
  checkItemExists(run, byId.get(nodeIdOf(taskId)), taskId, byId.get(taskId));
  const graph = run.graph.map(({ id, after }) => ({
    id: idSeenBy(run, taskId, id),
    after: after.map((upstream) => idSeenBy(run, taskId, upstream)),
  }));
  checkMayRetry(run, taskId, stateOf);
  checkStillDeployed(dag, run, tasks, nodeIdOf(taskId));
  const wasCancelled = byId.get(leaderOf(run, taskId))?.cancel?.ofTask === true;
  if (isItem(taskId)) checkMayRetryAlone(run, taskId, wasCancelled);

  const busy = withDownstream(graph, taskId).find((id) => stateOf(id) === 'running');
  if (busy !== undefined) {
    const cancel = remedy('Let it end, or first', 'cancelTask', { ...run, task: busy });
    throw refusal('RunInProgress', `Task "${busy}", which comes after "${taskId}", is running.`, cancel);
  }
  const named = wasCancelled ? membersOf(run, taskId) : [taskId];
  const keptBack = graph.filter(({ id }) => ['pending', 'upstream_failed', 'skipped'].includes(stateOf(id)));
  const reset = named.flatMap((id) => withDownstream(keptBack, id));
  const heads = reset.flatMap((id) => membersOf(run, id));
  return [...new Set([...reset, ...heads, ...itemsResetWith(run, taskId, reset, wasCancelled)])];
}

/** Of a mapped task, its failed items are retried. Of those after it, only the items that were kept back. */
function itemsResetWith(run: RunRecord, taskId: string, reset: string[], wasCancelled: boolean): string[] {
  const siblingsAfter = withDownstream(run.graph, taskId).filter((id) => membersOf(run, taskId).includes(id));
  const mapped = [...reset, ...siblingsAfter].filter((id) => isMapped(run, id) && !isItem(id));
  return mapped.flatMap((id) => {
    const own: TaskState[] = id === taskId ? ['failed', 'cancelled'] : ['skipped'];
    const states: TaskState[] = [...own, 'upstream_failed', ...(wasCancelled ? ['cancelled' as const] : [])];
    return states.map((state) => itemsOf(id, state));
  });
}

function checkMayRetryAlone(run: RunRecord, item: string, wasCancelled: boolean): void {
  const all = remedy('To retry all its items', 'retryTask', { ...run, task: nodeIdOf(item) });
  if (wasCancelled) throw refusal('NothingToRetry', `All of "${nodeIdOf(item)}" was cancelled.`, all);
  if (Object.keys(run.retried ?? {}).filter(isItem).length < LIMITS.itemRetries) return;
  throw refusal(
    'LimitExceeded',
    `The limit of ${LIMITS.itemRetries} items of this run have been retried one by one.`,
    all,
  );
}

function checkMayRetry(run: RunRecord, taskId: string, stateOf: (id: string) => TaskState): void {
  const refuse = (why: string, instead: Remedy) => refusal('NothingToRetry', why, instead);
  const [task, state] = [{ ...run, task: taskId }, stateOf(taskId)];
  if (!isOver(state)) {
    const cancel = remedy('To retry it now, first', 'cancelTask', task);
    throw refusal('RunInProgress', `Task "${taskId}" is still ${state}.`, cancel);
  }
  if (state === 'succeeded' || state === 'skipped') {
    const label = isItem(taskId) ? 'To run all its items again' : 'To do its work again';
    const rerun = remedy(label, 'rerunFromTask', { ...run, task: nodeIdOf(taskId) });
    throw refuse(`Task "${taskId}" ended as ${state}.`, rerun);
  }
  if (run.state === 'cancelled' || run.error) {
    const end = run.error ? `ended as ${run.error.name}` : 'cancelled';
    throw refuse(`The whole run was ${end}.`, remedy('To continue it', 'startRun', run));
  }
  if (isRetired(run, taskId)) {
    throw refuse(`A deployment removed "${taskId}".`, remedy('To go on without it', 'startRun', run));
  }
  const cause = state === 'upstream_failed' && failedUpstream(run, taskId, stateOf);
  if (cause) {
    const retry = remedy('To retry that task', 'retryTask', { ...run, task: cause });
    throw refuse(`Task "${taskId}" was kept back by "${cause}".`, retry);
  }
}

/** A retry keeps the run's graph, so a task that the deployed dag cannot run there would only wait and fail again. */
function checkStillDeployed(dag: Dag, run: RunRecord, tasks: readonly TaskRecord[], taskId: string): void {
  if (specFor(afterRenames(run, dag, tasks).run, dag, idAfterRenames(run, dag, tasks, taskId))) return;
  const label = isOver(run.state) ? 'To go on with the dag as it is now' : 'Once the run has ended, continue it';
  throw refusal(
    'NothingToRetry',
    `A deployment has removed or replaced "${taskId}", or changed what it reads.`,
    remedy(label, 'startRun', run),
  );
}

/** A run that had failed is open again, as a person's, and has yet to be given a slot. */
export function retriedRun(before: RunRecord, reset: readonly string[], now: number): RunRecord {
  const retryNumber = Math.max(0, ...Object.values(before.retried ?? {})) + 1;
  const run = {
    ...before,
    retried: { ...before.retried, ...Object.fromEntries(reset.map((id) => [id, retryNumber])) },
  };
  if (!isOver(before.state)) return run;
  const { endedAt, taskStates, secondsBeforeStart, beganAt, runningSince, backfill, execution, toldLate, ...open } =
    run;
  const start = { id: before.start.id, by: 'person', at: now } as const;
  return { ...open, state: 'pending', start, hadFailed: true, dismissed: undefined };
}
