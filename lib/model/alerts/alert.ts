import { isItem } from '../dag/ids.js';
import type { ErrorInfo } from '../errors.js';
import type { Alert, AlertEvent } from '../format/alerts.js';
import type { RunKey } from '../format/common.js';
import type { RunRecord } from '../format/run-record.js';
import type { TaskRecord } from '../format/task-record.js';
import { isFromBeforeRerun } from '../job/attempts.js';
import { pageLink } from '../page-links.js';
import { taskWithoutData } from '../redaction.js';
import type { CommandAction } from '../remedies.js';
import { commandFor, withCommands } from '../remedies.js';
import { type RunDocument, runDocument, runWithCommands } from '../run/documents.js';
import { runName } from '../run/ids.js';
import { backfillBehind } from '../run/ownership.js';
import { isOver } from '../run/states.js';
import { formatInstant } from '../time/time.js';

// Which changes are due an alert, and what each alert holds.

const TASKS_SHOWN = 10;

/** The Relatch that sends an alert, the alert's own id, how the commands in it begin, and where its page is. */
export type Stamp = Pick<Alert, 'name' | 'id'> & { program: string; pageUrl?: string };

function linkTo(pageUrl: string | undefined, { dag, runId }: RunKey, task?: string): string | undefined {
  return pageLink(pageUrl, { dag, run: runId, task });
}

function bareAlert(
  { name, id, program, pageUrl }: Stamp,
  event: AlertEvent,
  key: RunKey,
  run: RunRecord | undefined,
): Alert {
  return {
    version: 1,
    id,
    event,
    name,
    ...runName(key),
    key: run?.key,
    state: run?.state ?? null,
    error: run?.error ? withCommands(program, run.error) : null,
    failedTasks: 0,
    tasks: [],
    execution: run?.execution?.arn ?? null,
    continueWith: commandFor(program, 'showRun', key),
    link: linkTo(pageUrl, key),
    backfill: run && backfillBehind(run),
  };
}

/** The run's tasks as an alert may show them: without users' data, and with their remedies as commands. */
function tasksIn({ program }: Stamp, run: RunRecord, tasks: readonly TaskRecord[]) {
  return Object.entries(runWithCommands(program, runDocument(run, tasks.map(taskWithoutData))).tasks);
}

function shown(tasks: [string, RunDocument['tasks'][string]][]): Alert['tasks'] {
  return tasks.slice(0, TASKS_SHOWN).map(([task, { jobId, url, error }]) => ({ task, jobId, url, error }));
}

/** For a run that has just closed: if it failed, or was stopped with a job still unaccounted for. */
export function failureAlert(stamp: Stamp, run: RunRecord, before: RunRecord, tasks: readonly TaskRecord[]) {
  const all = tasksIn(stamp, run, tasks);
  const failed = all.filter(([, { state, error }]) => error && (state === 'failed' || error.name === 'TaskCancelled'));
  const hasUnknownOutcome = failed.some(([, { error }]) => error?.name === 'OutcomeUnknown');
  // A run that was stopped after it had failed has told of that failure already.
  if (!hasUnknownOutcome && (run.state !== 'failed' || before.stop?.after)) return undefined;
  const about = {
    failedTasks: failed.length,
    tasks: shown(failed),
    link: linkTo(stamp.pageUrl, run, failed[0]?.[0]),
    continueWith: commandFor(stamp.program, 'startRun', run),
  };
  return { ...bareAlert(stamp, 'run_failed', run, run), ...about };
}

/** Also what resolves the page of a run that was cancelled. */
export function recoveryAlert(stamp: Stamp, run: RunRecord): Alert {
  return { ...bareAlert(stamp, 'recovered', run, run), error: null };
}

/** For a run that is not over when it should be, with the tasks that are running; or for a tick that has no run. */
export function lateAlert(stamp: Stamp, key: RunKey, dueAt: number, run?: RunRecord, tasks: TaskRecord[] = []): Alert {
  const alert = { ...bareAlert(stamp, 'late', key, run), dueAt: formatInstant(dueAt) };
  if (!run) return { ...alert, continueWith: commandFor(stamp.program, 'startRun', key) };
  const running = tasksIn(stamp, run, tasks).filter(([, { state }]) => state === 'running');
  const link = linkTo(stamp.pageUrl, run, running[0]?.[0]);
  return { ...alert, link, tasks: shown(running.map(([id, task]) => [id, { ...task, error: task.waitingOn }])) };
}

/** For events that get no run until a person acts. It has their time in place of a run's id. */
export function eventsAlert(stamp: Stamp, dag: string, at: number, error: ErrorInfo, next: CommandAction): Alert {
  const alert = bareAlert(stamp, 'events_held', { dag, runId: formatInstant(at) }, undefined);
  return {
    ...alert,
    error,
    continueWith: commandFor(stamp.program, next, { dag }),
    link: pageLink(stamp.pageUrl, { dag }),
  };
}

export type TaskEvent = Extract<AlertEvent, 'task_failed' | 'retry'>;

/** The alert that a change to a task's record is due, if any. What a cancel does to a task is due none, and a mapped task tells of all its items at once. */
export function taskEvent(task: TaskRecord, before: TaskRecord | undefined): TaskEvent | undefined {
  if (task.tryId.stopId !== undefined || task.cancel?.ofTask || isItem(task.task)) return undefined;
  // A new start has only copied an earlier end into its own try, and that end has had its alert.
  if (task.endedAt !== undefined && task.endedAt === before?.endedAt && task.state === before.state) return undefined;
  const { startId, retryNumber } = task.tryId;
  const isReset =
    before?.tryId.startId !== startId || (isOver(before.state) && before.tryId.retryNumber !== retryNumber);
  const earlier = isReset ? undefined : before;
  if (task.state === 'failed') return earlier?.state === 'failed' ? undefined : 'task_failed';
  return task.retriesUsed > (earlier?.retriesUsed ?? 0) ? 'retry' : undefined;
}

export function taskAlert(stamp: Stamp, event: TaskEvent, run: RunRecord, stored: TaskRecord, now: number): Alert {
  const task = taskWithoutData(stored);
  const { attempt, retriesUsed, settings, retryAt = now } = task;
  const job = attempt && !isFromBeforeRerun(task, attempt) ? attempt : undefined;
  const cause = task.error ?? job?.error;
  const error = cause ? withCommands(stamp.program, cause) : null;
  const tasks = [{ task: task.task, jobId: job?.jobId ?? null, url: job?.url ?? null, error }];
  const alert = { ...bareAlert(stamp, event, run, run), tasks, link: linkTo(stamp.pageUrl, run, task.task) };
  if (event === 'retry') {
    return { ...alert, retry: { number: retriesUsed, of: settings.retries, at: formatInstant(retryAt) } };
  }
  return { ...alert, failedTasks: 1, continueWith: commandFor(stamp.program, 'retryTask', task) };
}
