import { itemId } from '../dag/ids.js';
import type { ErrorInfo } from '../errors.js';
import type { Decision, PastAttempt } from '../format/attempt.js';
import type { RunState, TaskKey, TaskState } from '../format/common.js';
import type { DagState } from '../format/dag-state.js';
import type { RunRecord } from '../format/run-record.js';
import type { TaskRecord } from '../format/task-record.js';
import type { Json, JsonObject } from '../json.js';
import type { Explanation } from '../remedies.js';
import { withCommands } from '../remedies.js';
import { formatInstant, instantOrNull } from '../time/time.js';
import { runSeconds, startedAtOf } from './duration.js';
import { renameWarning } from './graph-changes.js';
import { runName } from './ids.js';
import { countsOf } from './item-counts.js';
import { asItemOf, listOf, runOfItems } from './items.js';
import { isMapped } from './nodes.js';
import { taskStateIn } from './run.js';
import { isDismissed, isOver } from './states.js';
import { generationOf, isRetired } from './tries.js';
import { runWaiting, taskWaiting, type WaitingDocument } from './waiting.js';

// A run as the console, the CLI and the web page show it. A field with nothing to say is null.

export interface AttemptDocument {
  number: number;
  decision: Decision;
  state: 'running' | NonNullable<PastAttempt['outcome']>;
  jobId: string | null;
  url: string | null;
  /** Present if `relatch logs` can show its lines. */
  hasLog?: true;
  error: ErrorInfo | null;
  startedAt: string;
  endedAt: string | null;
}

export interface TaskDocument {
  state: TaskState;
  jobId: string | null;
  url: string | null;
  decision: Decision | null;
  output: JsonObject | null;
  /** Present if the output is stored whole, and this document has only the fields that fit. */
  hasMoreOutput?: true;
  error: ErrorInfo | null;
  /** The condition, trigger rule or timeout that skipped it. */
  skippedBecause: string | null;
  /** Present if it is skipped because a backfill left it out. */
  leftOut?: true;
  /** Oldest first, the present one included. */
  attempts: AttemptDocument[];
  /** What a task that is not over waits for, other than its own job. */
  waiting: WaitingDocument | null;
  /** The vendor's error that holds it up, or the work that is in its way there. */
  waitingOn: ErrorInfo | null;
  /** Present while its job is being cancelled. */
  stopping?: true;
  /** A deployment has taken it out of the dag since it did its work. */
  retired: boolean;
  /** The ARN of the job machine's execution. */
  execution: string | null;
  /** Only if asked for: what was sent for its latest attempt. */
  request?: Json;
  /** Only for a mapped task: how many of its items are in each state. */
  counts?: Record<TaskState, number>;
  /** Its items in order, where all of a run is asked for. */
  items?: ItemDocument[];
}

export interface ItemDocument extends TaskDocument {
  index: number;
  /** Its value in the list. */
  item: Json;
}

export interface RunDocument {
  dag: string;
  /** The logical date, unless the run is one of several that share that date. */
  runId: string;
  logicalDate: string;
  /** The key with which it was started. */
  key: string | null;
  state: RunState;
  params: JsonObject;
  tasks: Record<string, TaskDocument>;
  startedBy: RunRecord['start']['by'];
  /** What its templates read as `event`, where all of a run that an event made is asked for. */
  event?: JsonObject;
  /** The `triggerDag` task that made its latest start. */
  triggeredBy: (TaskKey & { logicalDate: string }) | null;
  startedAt: string;
  endedAt: string | null;
  /** How long it took, with the time that the jobs which it rejoined had already run. */
  seconds: number | null;
  stopping: boolean;
  /** What a queued run is behind. */
  waiting: WaitingDocument | null;
  execution: string | null;
  /** A failure of the run itself, not of a task. */
  error: ErrorInfo | null;
  /** What a person should know before trusting the run's outcome. */
  warning: string | null;
  /** Present if a person has put its failure aside. */
  dismissed?: { note: string | null };
}

function attemptDocument(attempt: PastAttempt): AttemptDocument {
  return {
    number: attempt.number,
    decision: attempt.decision,
    state: attempt.outcome ?? 'running',
    jobId: attempt.jobId ?? null,
    url: attempt.url ?? null,
    ...(attempt.log && { hasLog: true }),
    error: attempt.error ?? null,
    startedAt: formatInstant(attempt.startedAt),
    endedAt: instantOrNull(attempt.endedAt),
  };
}

function errorOf({ state, cancel, error }: TaskRecord): ErrorInfo | undefined {
  return state === 'cancelled' && cancel?.ofTask
    ? { name: 'TaskCancelled', message: 'A person cancelled this task.' }
    : error;
}

export function taskDocument(
  run: RunRecord,
  task: TaskRecord | undefined,
  waiting: WaitingDocument | null = null,
): TaskDocument {
  const state = taskStateIn(run, task);
  const generation = task && !isRetired(run, task.task) ? generationOf(run, task.task) : 0;
  const current = task && task.tryId.generation >= generation ? task : undefined;
  const job =
    task?.attempt && (task.attempt.generation >= generation || !task.attempt.outcome) ? task.attempt : undefined;
  return {
    state,
    jobId: job?.jobId ?? null,
    url: job?.url ?? null,
    decision: current?.decision ?? null,
    output: current?.output ?? null,
    ...(current?.output && current.wholeOutput && { hasMoreOutput: true }),
    error: (isOver(state) && current && errorOf(current)) || null,
    skippedBecause: (state === 'skipped' && current?.skippedBecause) || null,
    ...(state === 'skipped' && current?.leftOut && !current.skippedBecause && { leftOut: true }),
    attempts: [...(task?.earlier ?? []), ...(task?.attempt ? [task.attempt] : [])].map(attemptDocument),
    waiting: isOver(state) ? null : waiting,
    waitingOn: (!isOver(state) && (current?.outage ?? current?.resourceBusy)?.error) || null,
    ...(state === 'running' && (run.stop || current?.cancel) && { stopping: true }),
    retired: task !== undefined && isRetired(run, task.task),
    execution: task?.execution ?? null,
  };
}

/** `tasks` may have the active items too, which makes a mapped task's `counts` exact. */
export function runDocument(run: RunRecord, tasks: readonly TaskRecord[], dagState?: DagState): RunDocument {
  const byId = new Map(tasks.map((task) => [task.task, task]));
  const { origin } = run.start;
  const documentOf = (id: string): TaskDocument => ({
    ...taskDocument(run, byId.get(id), taskWaiting(run, id, byId)),
    ...((isMapped(run, id) || byId.get(id)?.items) && { counts: countsOf(run, id, byId) }),
  });
  return {
    ...runName(run),
    key: run.key ?? null,
    state: run.state,
    params: run.params,
    tasks: Object.fromEntries(run.graph.map(({ id }) => [id, documentOf(id)])),
    startedBy: run.start.by,
    triggeredBy: origin ? { ...runName(origin), task: origin.task } : null,
    startedAt: formatInstant(startedAtOf(run)),
    endedAt: instantOrNull(run.endedAt),
    seconds: runSeconds(run),
    stopping: run.stop !== undefined,
    waiting: runWaiting(run, dagState),
    execution: run.execution?.arn ?? null,
    error: run.error ?? null,
    warning: renameWarning(run) ?? null,
    ...(isDismissed(run) && { dismissed: { note: run.dismissed?.note ?? null } }),
  };
}

export function itemDocument(
  run: RunRecord,
  head: TaskRecord,
  index: number,
  item: Json,
  stored?: TaskRecord,
): ItemDocument {
  const [id, record] = [itemId(head.task, index), asItemOf(listOf(run, head), stored)];
  const waiting = record?.state === 'running' ? taskWaiting(run, id, new Map([[id, record]])) : null;
  return {
    index,
    item,
    ...taskDocument(runOfItems(run, head), record, waiting?.reason === 'upstream' ? null : waiting),
  };
}

/** A task that joined or watches another's job has sent nothing. */
export function requestOf({ intent, attempt }: TaskRecord): Json {
  return (intent ?? (attempt?.attached || attempt?.startedBy ? undefined : attempt))?.request ?? null;
}

/** The document with what each task sent. */
export function withRequests(document: RunDocument, tasks: readonly TaskRecord[]): RunDocument {
  const requests = new Map(tasks.map((task) => [task.task, requestOf(task)]));
  const entries = Object.entries(document.tasks).map(([id, task]) => [
    id,
    { ...task, request: requests.get(id) ?? null },
  ]);
  return { ...document, tasks: Object.fromEntries(entries) };
}

/** The document with every remedy worded as a command that begins with `program`. */
export function runWithCommands(program: string, run: RunDocument): RunDocument {
  const word = <Explained extends Explanation>(each: Explained | null) => each && withCommands(program, each);
  const wordTask = <Task extends TaskDocument>(task: Task): Task => ({
    ...task,
    ...(task.items && { items: task.items.map(wordTask) }),
    error: word(task.error),
    attempts: task.attempts.map((attempt) => ({ ...attempt, error: word(attempt.error) })),
    waiting: word(task.waiting),
    waitingOn: word(task.waitingOn),
  });
  const tasks = Object.fromEntries(Object.entries(run.tasks).map(([id, task]) => [id, wordTask(task)]));
  return { ...run, tasks, waiting: word(run.waiting), error: word(run.error) };
}
