import { isItem, nodeIdOf } from '../dag/ids.js';
import type { TaskState } from '../format/common.js';
import { TASK_STATES } from '../format/common.js';
import type { RunRecord } from '../format/run-record.js';
import type { TaskRecord, TryId } from '../format/task-record.js';
import { mayHaveJobs } from '../job/attempts.js';
import { own } from '../json.js';
import { nodeOf } from './nodes.js';
import { isOver } from './states.js';

// Compares a task's record with its run's, to tell whether the record still counts. See `TryId`.

type Named = Pick<TaskRecord, 'task' | 'formerIds'>;

/** The try that the run now asks of the task. */
export function currentTry(run: RunRecord, task: Named): TryId {
  return {
    generation: generationOf(run, task.task),
    startId: run.start.id,
    retryNumber: retryNumberOf(run, task) || undefined,
    stopId: run.stop?.id,
  };
}

/** The record under the run's present start, `retry` and stop. Its work stays that of its own generation. */
export function carriedOver(run: RunRecord, task: TaskRecord): TaskRecord {
  return { ...task, tryId: { ...currentTry(run, task), generation: task.tryId.generation } };
}

/** The generation of the latest rerun that included the task. */
export function generationOf(run: RunRecord, task: string): number {
  return Math.max(run.rerunGeneration, own(run.taskRerunGenerations, nodeIdOf(task)) ?? 0);
}

/** Whether a rerun has made the record's work count for nothing. */
export function isSuperseded(run: RunRecord, task: TaskRecord): boolean {
  return task.tryId.generation < generationOf(run, task.task);
}

/** The number of the latest `retry` that reset the task, under this id or an earlier one; 0 if none has. */
export function retryNumberOf(
  { retried = {} }: RunRecord,
  { task, formerIds = [] }: Named,
  states: readonly TaskState[] = TASK_STATES,
): number {
  const namesOf = (id: string) => (isItem(id) ? [id, ...states.map((state) => itemsOf(id, state))] : id);
  return Math.max(...[task, ...formerIds].flatMap(namesOf).map((name) => own(retried, name) ?? 0));
}

/** How a run's record names all of a task's items, or those in one state. There may be too many to list. */
export function itemsOf(task: string, state: TaskState | '*' = '*'): string {
  return `${nodeIdOf(task)}[${state}]`;
}

/** Whether it had ended when a `rerunFrom` of other tasks made the present start. */
export function isLeftAlone({ leftAlone = [] }: RunRecord, task: string): boolean {
  return leftAlone.includes(isItem(task) ? itemsOf(task) : task);
}

/** The same for a mapped task whose group has begun again for a `rerunFrom` of another of its tasks. */
export function areItemsLeftAlone({ leftAlone = [], retried = {} }: RunRecord, task: string): boolean {
  return leftAlone.includes(itemsOf(task)) && !Object.keys(retried).some((id) => id.startsWith(`${task}[`));
}

export function isOfPresentStart(run: RunRecord, task: TaskRecord): boolean {
  return task.tryId.startId === run.start.id;
}

/** Whether the record is from the run's present start, and no `retry` has reset the task since. */
export function isCurrent(run: RunRecord, task: TaskRecord): boolean {
  return isOfPresentStart(run, task) && (task.tryId.retryNumber ?? 0) >= retryNumberOf(run, task, [task.state]);
}

/** Whether the run is running, and the record knows of its present start and of its stop, if it has one. */
export function isActiveIn(run: RunRecord, task: TaskRecord): boolean {
  return run.state === 'running' && isOfPresentStart(run, task) && task.tryId.stopId === run.stop?.id;
}

/** Whether the task has been given an execution that may still run it. */
export function hasExecution(run: RunRecord, task: TaskRecord): boolean {
  return task.launch !== undefined && isActiveIn(run, task) && isCurrent(run, task);
}

/** Whether the task has an execution, or has items that are being gone through. */
export function isBusy(task: TaskRecord | undefined): boolean {
  return task?.launch !== undefined || (task?.items?.pass !== undefined && task.state === 'running');
}

/** Whether the task has ended under the run's present start. A retired one's earlier end stands, once its job is over. */
export function isSettled(run: RunRecord, task: TaskRecord | undefined): boolean {
  if (!task || !isOver(task.state)) return false;
  return isCurrent(run, task) || (isRetired(run, task.task) && !mayHaveJobs(task));
}

/** Whether a deployment has taken the task out of the dag after it had done work in this run. */
export function isRetired(run: RunRecord, task: string): boolean {
  return run.retired?.includes(nodeIdOf(task)) ?? false;
}

/** Whether the run has this task, other than as a retired one. */
export function hasTask(run: RunRecord, task: string): boolean {
  return nodeOf(run, task) !== undefined && !isRetired(run, task);
}
