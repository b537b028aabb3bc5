import { type DateAction, isSkip, ticksOf } from './backfill.js';
import type { ErrorInfo } from './errors.js';
import { type JsonObject, jsonBytes } from './json.js';
import type {
  BackfillRecord,
  DateOutcome,
  Decision,
  PastAttempt,
  Reprocess,
  RunRecord,
  RunState,
  TaskRecord,
  TaskState,
} from './records.js';
import { generationOf, taskStateIn } from './run.js';
import { isOver } from './states.js';
import { formatInstant } from './time.js';

// What the console, the CLI and the web page show. A field with nothing to say is null.

export interface AttemptDocument {
  number: number;
  decision: Decision;
  state: 'running' | NonNullable<PastAttempt['outcome']>;
  jobId: string | null;
  url: string | null;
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
  error: ErrorInfo | null;
  /** Oldest first, the present one included. */
  attempts: AttemptDocument[];
  /** Why a task that is not over is making no progress. */
  waitingOn: ErrorInfo | null;
  /** The ARN of the job machine's execution. */
  execution: string | null;
}

export interface RunDocument {
  dag: string;
  logicalDate: string;
  state: RunState;
  params: JsonObject;
  tasks: Record<string, TaskDocument>;
  startedBy: RunRecord['start']['by'];
  startedAt: string;
  endedAt: string | null;
  stopping: boolean;
  execution: string | null;
  /** A failure of the run itself, not of a task. */
  error: ErrorInfo | null;
}

const instantOrNull = (time: number | undefined) => (time === undefined ? null : formatInstant(time));

function attemptDocument(attempt: PastAttempt): AttemptDocument {
  return {
    number: attempt.number,
    decision: attempt.decision,
    state: attempt.outcome ?? 'running',
    jobId: attempt.jobId ?? null,
    url: attempt.url ?? null,
    error: attempt.error ?? null,
    startedAt: formatInstant(attempt.startedAt),
    endedAt: instantOrNull(attempt.endedAt),
  };
}

export function taskDocument(run: RunRecord, task: TaskRecord | undefined): TaskDocument {
  const state = taskStateIn(run, task);
  const generation = task ? generationOf(run, task.task) : 0;
  const current = task && task.generation >= generation ? task : undefined;
  const job =
    task?.attempt && (task.attempt.generation >= generation || !task.attempt.outcome) ? task.attempt : undefined;
  return {
    state,
    jobId: job?.jobId ?? null,
    url: job?.url ?? null,
    decision: current?.decision ?? null,
    output: current?.output ?? null,
    error: (isOver(state) && current?.error) || null,
    attempts: [...(task?.earlier ?? []), ...(task?.attempt ? [task.attempt] : [])].map(attemptDocument),
    waitingOn: (!isOver(state) && (current?.trouble ?? current?.blocked)?.error) || null,
    execution: task?.execution ?? null,
  };
}

export function runDocument(run: RunRecord, tasks: readonly TaskRecord[]): RunDocument {
  const byId = new Map(tasks.map((task) => [task.task, task]));
  return {
    dag: run.dag,
    logicalDate: run.logicalDate,
    state: run.state,
    params: run.params,
    tasks: Object.fromEntries(run.graph.map(({ id }) => [id, taskDocument(run, byId.get(id))])),
    startedBy: run.start.by,
    startedAt: formatInstant(run.start.at),
    endedAt: instantOrNull(run.endedAt),
    stopping: run.stop !== undefined,
    execution: run.execution?.arn ?? null,
    error: run.error ?? null,
  };
}

/** The most telling form of a run that fits an execution's output or failure cause. */
export function fitRunDocument(document: RunDocument, bytes: number): object {
  if (jsonBytes(document) <= bytes) return document;
  const { dag, logicalDate, state, error } = document;
  const head = { dag, logicalDate, state, error, truncated: `For all of it: relatch show ${dag} ${logicalDate}` };
  const brief = Object.entries(document.tasks).map(
    ([id, { state, jobId, url, error }]) => [id, { state, jobId, url, error }] as const,
  );
  const tasks: Record<string, object> = Object.fromEntries(brief.map(([id, { state }]) => [id, { state }]));
  let room = bytes - jsonBytes({ ...head, tasks });
  for (const [id, task] of brief.toSorted(([, a], [, b]) => Number(!a.error) - Number(!b.error))) {
    room -= jsonBytes(task) - jsonBytes(tasks[id]);
    if (room < 0) break;
    tasks[id] = task;
  }
  return { ...head, tasks };
}

export type DateState = RunState | 'skipped';

export interface DateDocument {
  logicalDate: string;
  state: DateState;
  /** Why the date is skipped. */
  reason: string | null;
  /** In a dry run: what would be done with the date. */
  action?: 'run' | 'continue' | 'rerun' | 'skip';
}

export interface BackfillSummary {
  dag: string;
  /** Null in a dry run. */
  id: string | null;
  state: BackfillRecord['state'] | 'pending';
  total: number;
  counts: Record<DateState, number>;
  from: string;
  to: string;
  backwards: boolean;
  reprocess: Reprocess;
  maxActiveRuns: number;
  params: JsonObject;
  skip: string[];
  dryRun: boolean;
  cancelling: boolean;
  createdAt: string;
  endedAt: string | null;
  execution: string | null;
  note: string | null;
}

export interface BackfillDocument extends BackfillSummary {
  /** In running order. */
  dates: DateDocument[];
}

export function backfillSummary(backfill: BackfillRecord): BackfillSummary {
  const { dag, id, state, plan, counts, cancelling, reprocess, maxActiveRuns, params, skip } = backfill;
  const unreached = plan.total - backfill.cursor.position;
  return {
    dag,
    id,
    state,
    total: plan.total,
    counts: {
      pending: cancelling ? 0 : unreached,
      running: backfill.active.length,
      ...counts,
      cancelled: counts.cancelled + (cancelling ? unreached : 0),
    },
    from: formatInstant(plan.first),
    to: formatInstant(plan.last),
    backwards: plan.backwards,
    reprocess,
    maxActiveRuns,
    params,
    skip,
    dryRun: false,
    cancelling: cancelling && state !== 'cancelled',
    createdAt: formatInstant(backfill.createdAt),
    endedAt: instantOrNull(backfill.endedAt),
    execution: backfill.execution?.arn ?? null,
    note: plan.trimmed ? `The range reached into the future, so it was trimmed to ${formatInstant(plan.last)}.` : null,
  };
}

/** `outcomes` must be read after `backfill`: then every date that the record counts as over has its row. */
export function backfillDocument(backfill: BackfillRecord, outcomes: readonly DateOutcome[]): BackfillDocument {
  const byPosition = new Map(outcomes.map((outcome) => [outcome.position, outcome]));
  for (const { position } of backfill.active) byPosition.delete(position);
  const dates = Array.from(ticksOf(backfill.plan), (tick, position): DateDocument => {
    const logicalDate = formatInstant(tick);
    if (position >= backfill.cursor.position) {
      return { logicalDate, state: backfill.cancelling ? 'cancelled' : 'pending', reason: null };
    }
    const outcome = byPosition.get(position);
    return { logicalDate, state: outcome?.state ?? 'running', reason: outcome?.reason ?? null };
  });
  return { ...backfillSummary(backfill), dates };
}

export function dryRunDocument(backfill: BackfillRecord, actionOf: (date: string) => DateAction): BackfillDocument {
  const dates = Array.from(ticksOf(backfill.plan), (tick): DateDocument => {
    const logicalDate = formatInstant(tick);
    const action = actionOf(logicalDate);
    return isSkip(action)
      ? { logicalDate, state: 'skipped', reason: action, action: 'skip' }
      : { logicalDate, state: 'pending', reason: null, action };
  });
  const summary = backfillSummary(backfill);
  const skipped = dates.filter(({ state }) => state === 'skipped').length;
  const counts = { ...summary.counts, pending: summary.total - skipped, skipped };
  return { ...summary, id: null, state: 'pending', dryRun: true, counts, dates };
}

const DATE_BYTES = 100;

/** The document with as many dates as fit an execution's output or failure cause. */
export function fitBackfillDocument({ dates, ...summary }: BackfillDocument, bytes: number): object {
  const room = Math.max(0, Math.floor((bytes - jsonBytes(summary)) / DATE_BYTES) - 1);
  if (dates.length <= room) return { ...summary, dates };
  const truncated = `These are the first ${room} dates. The relatch command lists them all.`;
  return { ...summary, dates: dates.slice(0, room), truncated };
}
