import { type GraphNode, graphOf, withDownstream } from '../dag/graph.js';
import { checkTaskId, type Dag } from '../dag/manifest.js';
import { differingParams, resolveParams } from '../dag/params.js';
import { Refusal } from '../errors.js';
import type { Execution, RunRecord, RunState, Start, TaskRecord, TaskState } from '../format/records.js';
import { type JsonObject, own } from '../json.js';
import { isOver } from './states.js';

export function ownerName({ arn, redrive }: Pick<Execution, 'arn' | 'redrive'>): string {
  return `${arn}#${redrive}`;
}

/** The execution in an owner's name. A stop, or no owner, gives text that is no ARN. */
export function ownerArn(owner = ''): string {
  return owner.replace(/#\d+$/, '');
}

/** Who may start jobs for the run. A stop takes its place, which fences the execution that it stopped. */
export function ownerOf(run: RunRecord): string | undefined {
  if (run.state !== 'running') return undefined;
  return run.stop ? `stop#${run.stop.id}` : run.execution && ownerName(run.execution);
}

/** A record of an older generation than this counts as nothing. */
export function generationOf(run: RunRecord, task: string): number {
  return Math.max(run.rerunAt, own(run.taskRerunAt, task) ?? 0);
}

/** Whether the task has ended under the run's present start. */
export function isSettled(run: RunRecord, task: TaskRecord | undefined): task is TaskRecord {
  return task?.startId === run.start.id && isOver(task.state);
}

/** A task's state as the run's present start sees it. */
export function taskStateIn(run: RunRecord, task: TaskRecord | undefined): TaskState {
  const notReached = isOver(run.state) ? 'cancelled' : 'pending';
  if (!task || task.generation < generationOf(run, task.task)) return notReached;
  if (isOver(run.state)) return isOver(task.state) ? task.state : notReached;
  return task.startId === run.start.id || task.state === 'succeeded' || task.state === 'running'
    ? task.state
    : 'pending';
}

export function taskStatesOf(run: RunRecord, tasks: readonly TaskRecord[]): Record<string, TaskState> {
  const byId = new Map(tasks.map((task) => [task.task, task]));
  return Object.fromEntries(run.graph.map(({ id }) => [id, taskStateIn(run, byId.get(id))]));
}

/** The run once it is over. It ends as `otherwise` unless every task succeeded or was skipped. */
export function closedRun(run: RunRecord, tasks: readonly TaskRecord[], otherwise: RunState, now: number): RunRecord {
  const taskStates = taskStatesOf({ ...run, state: otherwise }, tasks);
  const succeeded = Object.values(taskStates).every((state) => state === 'succeeded' || state === 'skipped');
  return { ...run, state: succeeded ? 'succeeded' : otherwise, stop: undefined, endedAt: now, taskStates };
}

const STARTS_KEPT = 20;

export interface StartRequest {
  params?: JsonObject;
  rerun?: boolean;
  rerunFrom?: string;
}

/** The run as a start leaves it, before it is given a slot and an owner. */
export function startedRun(
  dag: Dag,
  logicalDate: string,
  existing: RunRecord | undefined,
  request: StartRequest,
  start: Start,
): RunRecord {
  const graph = graphOf(dag.tasks);
  const params = resolveParams(dag, request.params);
  const earlierStarts = existing && [...(existing.earlierStarts ?? []), existing.start.id].slice(-STARTS_KEPT);
  const fresh = { dag: dag.id, logicalDate, state: 'pending', graph, start, earlierStarts, restarts: 0 } as const;
  if (request.rerunFrom !== undefined) checkTaskId(dag.id, graph, request.rerunFrom);
  if (!existing) {
    if (request.rerunFrom === undefined)
      return { ...fresh, params, skip: [], generation: 0, rerunAt: 0, taskRerunAt: {} };
    throw new Refusal('UnknownRun', `Dag "${dag.id}" has no run for ${logicalDate}, so there is no task to repeat.`);
  }

  const next = existing.generation + 1;
  if (request.rerun) {
    const kept = request.params ? params : existing.params;
    return { ...fresh, params: kept, skip: [], generation: next, rerunAt: next, taskRerunAt: {} };
  }
  checkSameParams(dag, existing, request);
  const { skip, generation, rerunAt, taskRerunAt } = existing;
  const continued = { ...fresh, params: existing.params, skip, generation, rerunAt, taskRerunAt };
  if (request.rerunFrom === undefined) return continued;
  const repeated = withDownstream(graph, request.rerunFrom);
  return {
    ...continued,
    skip: skip.filter((task) => !repeated.includes(task)),
    generation: next,
    taskRerunAt: { ...taskRerunAt, ...Object.fromEntries(repeated.map((task) => [task, next])) },
  };
}

function checkSameParams(dag: Dag, run: RunRecord, request: StartRequest): void {
  const differing = differingParams(run.params, request.params ?? {}, dag.params);
  if (differing.length === 0) return;
  throw new Refusal(
    'ParamsDiffer',
    `The run of "${dag.id}" for ${run.logicalDate} has another value for ${differing.join(', ')}. ` +
      'Leave out params to continue it, or ask for a rerun to start it afresh with these.',
  );
}

/** The graph of the execution that takes the run over, with any task that a deployment removed while it had a job. */
export function withLeftovers(graph: GraphNode[], tasksWithJobs: string[]): GraphNode[] {
  const removed = tasksWithJobs.filter((task) => !graph.some(({ id }) => id === task));
  return [...graph, ...removed.map((id) => ({ id, after: [] }))];
}
