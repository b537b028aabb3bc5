import { graphOf, withDownstream } from '../dag/graph.js';
import { checkTaskId, type Dag, type TaskSpec } from '../dag/manifest.js';
import { checkRequiredParams, differingParams, resolveParams } from '../dag/params.js';
import { Refusal } from '../errors.js';
import type { RunState, TaskState } from '../format/common.js';
import type { RunRecord, Start } from '../format/run-record.js';
import type { TaskRecord } from '../format/task-record.js';
import { type JsonObject, own } from '../json.js';
import type { Period } from './calendar.js';
import { runSeconds, secondsBeforeStart } from './duration.js';
import { idInRun, withGraphOf } from './graph-changes.js';
import { isMapped, membersOf } from './nodes.js';
import { isByPerson } from './ownership.js';
import { isOver } from './states.js';
import { isCurrent, isLeftAlone, isOfPresentStart, isRetired, isSuperseded, itemsOf, retryNumberOf } from './tries.js';

/** A task's state as the run's present start sees it. */
export function taskStateIn(run: RunRecord, task: TaskRecord | undefined): TaskState {
  const notReached = isOver(run.state) ? 'cancelled' : 'pending';
  if (task && isRetired(run, task.task) && isOver(task.state)) return task.state;
  if (!task || isSuperseded(run, task)) return notReached;
  if (isOver(run.state)) return isOver(task.state) ? task.state : notReached;
  if (isLeftAlone(run, task.task) && !retryNumberOf(run, task)) return isOver(task.state) ? task.state : 'cancelled';
  return isCurrent(run, task) || task.state === 'succeeded' || task.state === 'running' ? task.state : 'pending';
}

export function taskStatesOf(run: RunRecord, tasks: readonly TaskRecord[]): Record<string, TaskState> {
  const byId = new Map(tasks.map((task) => [task.task, task]));
  return Object.fromEntries(run.graph.map(({ id }) => [id, taskStateIn(run, byId.get(id))]));
}

/** The run once it is over. It ends as `otherwise` unless every task succeeded or was skipped. */
export function closedRun(run: RunRecord, tasks: readonly TaskRecord[], otherwise: RunState, now: number): RunRecord {
  const taskStates = taskStatesOf({ ...run, state: otherwise }, tasks);
  // A person who removes a broken task and continues the run has left that task's failure behind.
  const entered = new Set(tasks.filter((task) => isOfPresentStart(run, task)).map(({ task }) => task));
  const counted = Object.entries(taskStates).filter(([id]) => entered.has(id) || !isRetired(run, id));
  const succeeded = counted.every(([, state]) => state === 'succeeded' || state === 'skipped');
  return {
    ...run,
    state: succeeded ? 'succeeded' : otherwise,
    error: succeeded ? undefined : run.error,
    stop: undefined,
    waitsForPast: undefined,
    execution: run.execution && { ...run.execution, token: undefined },
    endedAt: now,
    secondsBeforeStart: secondsBeforeStart(run, tasks) ?? run.secondsBeforeStart,
    taskStates,
  };
}

const STARTS_KEPT = 20;

export interface StartRequest {
  params?: JsonObject;
  rerun?: boolean;
  rerunFrom?: string;
}

/** What names a run that a start may have to make. */
export interface NewRun extends Period {
  runId: string;
  key?: string;
}

/** A date's own run. */
export function runOfPeriod<Found extends Period>(period: Found): Found & NewRun {
  return { ...period, runId: period.logicalDate };
}

/** The run as a start leaves it, before it is given a slot and an execution. `tasks` are needed only for `rerunFrom`. */
export function startedRun(
  dag: Dag,
  { runId, logicalDate, key, calendar }: NewRun,
  existing: RunRecord | undefined,
  request: StartRequest,
  start: Start,
  tasks: readonly TaskRecord[] = [],
): RunRecord {
  const graph = graphOf(dag.tasks);
  const params = resolveParams(dag, request.params);
  const earlierStarts = existing && [...(existing.earlierStarts ?? []), existing.start.id].slice(-STARTS_KEPT);
  const moved = existing && (isByPerson(start) || request.rerun ? withGraphOf(dag, existing) : existing);
  // A start makes the record anew. A field that is not carried over here, or below, is reset by it.
  const common = {
    dag: dag.id,
    runId,
    logicalDate,
    key: existing?.key ?? key,
    eventId: existing?.eventId,
    state: 'pending',
    calendar: existing?.calendar ?? calendar,
    graph: moved?.graph ?? graph,
    retired: moved?.retired,
    added: moved?.added,
    start,
    earlierStarts,
    requests: existing?.requests,
    hadFailed: existing?.state === 'failed' || existing?.hadFailed,
    toldLate: existing && !isOver(existing.state) ? existing.toldLate : undefined,
    paged: existing?.paged,
    pagers: existing?.pagers,
  } as const;
  if (request.rerunFrom !== undefined) checkTaskId(dag.id, graph, request.rerunFrom);
  if (!existing) {
    if (request.rerunFrom === undefined)
      return {
        ...common,
        params: checkRequiredParams(dag, params),
        skip: [],
        generation: 0,
        rerunGeneration: 0,
        taskRerunGenerations: {},
      };
    throw new Refusal('UnknownRun', `Dag "${dag.id}" has no run for ${runId}, so there is no task to repeat.`);
  }

  const next = existing.generation + 1;
  if (request.rerun) {
    const kept = checkRequiredParams(dag, request.params ? params : existing.params);
    return { ...common, params: kept, skip: [], generation: next, rerunGeneration: next, taskRerunGenerations: {} };
  }
  checkSameParams(dag, existing, request);
  const { skip, generation, rerunGeneration, taskRerunGenerations } = existing;
  const continued = { ...common, params: existing.params, skip, generation, rerunGeneration, taskRerunGenerations };
  // A run that has succeeded has mostly nothing left to do, and would then seem to have taken no time.
  const took = existing.state === 'succeeded' ? (runSeconds(existing) ?? undefined) : undefined;
  if (request.rerunFrom === undefined) return { ...continued, secondsBeforeStart: took };
  const repeated = withDownstream(graph, request.rerunFrom);
  const formerIds = dag.tasks.flatMap(({ id, renamedFrom = [] }) => (repeated.includes(id) ? renamedFrom : []));
  const states = existing.taskStates ?? taskStatesOf(existing, tasks);
  const hadEnded = (spec: TaskSpec) => isOver(own(states, idInRun(existing, spec) ?? spec.id) ?? 'pending');
  const left = dag.tasks.filter((spec) => !repeated.includes(spec.id) && hadEnded(spec)).map(({ id }) => id);
  // Tasks that share a `forEach` begin together, so one's items may be left alone while its head is not.
  const leftHeads = left.filter((id) => membersOf({ graph }, id).every((member) => left.includes(member)));
  return {
    ...continued,
    leftAlone: [...leftHeads, ...left.filter((id) => isMapped({ graph }, id)).map((id) => itemsOf(id))],
    skip: skip.filter((task) => !repeated.includes(task) && !formerIds.includes(task)),
    generation: next,
    taskRerunGenerations: { ...taskRerunGenerations, ...Object.fromEntries(repeated.map((task) => [task, next])) },
  };
}

function checkSameParams(dag: Dag, run: RunRecord, request: StartRequest): void {
  const differing = differingParams(run.params, request.params ?? {}, dag.params);
  if (differing.length === 0) return;
  throw new Refusal(
    'ParamsDiffer',
    `The run of "${dag.id}" for ${run.runId} has another value for ${differing.join(', ')}. ` +
      'Leave out params to continue it, or ask for a rerun of the whole run (--rerun) to start it afresh with these.',
  );
}
