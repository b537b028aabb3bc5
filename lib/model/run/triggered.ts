import type { ErrorInfo } from '../errors.js';
import type { Origin, RunRecord } from '../format/run-record.js';
import type { TaskRecord } from '../format/task-record.js';
import type { JobStatus } from '../job/answers.js';
import { isFromBeforeRerun } from '../job/attempts.js';
import { followsFailure } from '../job/sending.js';
import { remedy } from '../remedies.js';
import { localDate } from '../time/time.js';
import { dayOf, type Period, periodAt, type Scheduled, tickOfDay } from './calendar.js';
import { backfillBehind, isByPerson } from './ownership.js';
import { taskStateIn } from './run.js';

// A run that `triggerDag` starts is that task's job.

/** What a `triggerDag` task adds to its options. */
export interface Trigger {
  origin: Origin;
  /** The other run is to start afresh. */
  rerun: boolean;
  /** For an item: the key that gives it a run of its own. It holds through a rename of the task. */
  itemKey?: string;
  /** The job id of the run that an earlier attempt has followed, whose success is therefore this task's own. */
  followed?: string;
}

export function triggerFrom(run: RunRecord, task: TaskRecord): Trigger {
  const itemKey = task.item && `${run.dag} ${run.runId} ${task.formerIds?.[0] ?? task.task}`;
  return { ...triggerOfAttempt(run, task), itemKey };
}

function triggerOfAttempt(run: RunRecord, task: TaskRecord): Trigger {
  const origin = { dag: run.dag, runId: run.runId, task: task.task, backfill: backfillBehind(run) };
  const { attempt, tryId, settings } = task;
  if (!attempt || isFromBeforeRerun(task, attempt)) return { origin, rerun: tryId.generation > 0 };
  // An attempt that was refused has not done the rerun that it was for.
  if (attempt.jobId === undefined) return { origin, rerun: Object(attempt.request).rerun === true };
  const byPerson = task.retriesUsed === 0 && (isByPerson(run.start) || tryId.retryNumber !== undefined);
  return {
    origin: { ...origin, byPerson },
    rerun: !settings.durable && !followsFailure(task),
    followed: attempt.jobId,
  };
}

/** The period of another dag that a run triggers, unless the task names a date. */
export function triggeredPeriod(from: Period, other: Scheduled): Period {
  const { timeZone, isTick, isDaily } = from.calendar;
  const at = Date.parse(from.logicalDate);
  const period = periodAt(other, (isDaily ? tickOfDay(other, dayOf(from)) : undefined) ?? at);
  const isFiner = isTick && !isDaily;
  if (period.calendar.isTick || isFiner) return period;
  // The other dag has no period of its own here, so its run stands for this one's day.
  const zone = localDate(at, other.timeZone) === dayOf(from) ? other.timeZone : timeZone;
  return { ...period, calendar: { ...period.calendar, timeZone: zone, isDaily: isDaily || period.calendar.isDaily } };
}

/** Whether work that a run would keep began before these upstream tasks of its trigger had ended. */
export function beganBefore(run: RunRecord, tasks: readonly TaskRecord[], upstream: readonly TaskRecord[]): boolean {
  const kept = tasks.filter((task) => !task.sensor && ['succeeded', 'running'].includes(taskStateIn(run, task)));
  const starts = kept.flatMap((task) => {
    const job = task.intent ?? task.attempt;
    return !job || isFromBeforeRerun(task, job) ? [] : job.since;
  });
  const began = Math.min(...starts, run.state === 'succeeded' ? (run.endedAt ?? 0) : Infinity);
  return upstream.some((task) => began < (workEndedAt(task) ?? 0));
}

function workEndedAt({ state, attempt, settings, endedAt }: TaskRecord): number | undefined {
  if (state === 'skipped' || state === 'upstream_failed') return undefined;
  // The vendor's time is the better one: after a crash, the task ends long after its job.
  return (settings.wait && attempt?.outcome === 'succeeded' ? attempt.endedAt : undefined) ?? endedAt;
}

export function staleRunError({ dag, runId }: RunRecord): ErrorInfo {
  const message =
    `The run of "${dag}" for ${runId} began its work before this task's upstream tasks had ended, so it has not seen their data. ` +
    `Give the task ifSucceeded: 'rerun' to repeat such a run, or ifSucceeded: 'join' to accept it.`;
  const remedies = [remedy('Or repeat it this once, and then continue this run', 'rerun', { dag, runId })];
  return { name: 'TriggeredRunStale', message, remedies };
}

/** `attemptKey` is that of the attempt that asks. `tasks` are needed only for a run that has failed. */
export function statusOfTriggered(run: RunRecord | undefined, tasks: TaskRecord[], attemptKey: string): JobStatus {
  if (!run) return { state: 'lost', message: 'The triggered run is no longer in the table.' };
  const { dag, runId, state, endedAt, error, taskStates = {} } = run;
  if (state === 'pending' || state === 'running') return { state: 'active' };
  if (state === 'succeeded') return { state, endedAt };
  const failed = Object.keys(taskStates).filter((id) => taskStates[id] === 'failed');
  const cause = error ? ` ${error.message}` : failed.length > 0 ? ` Its failed tasks: ${failed.join(', ')}.` : '';
  const end = state === 'failed' ? 'failed' : 'was cancelled';
  const message = `The run of "${dag}" for ${runId} ${end}.${cause}`;
  const remedies = [remedy('To see it', 'showRun', run), ...(error?.remedies ?? [])];
  const unrepeatable = whyOnlyAPersonMayGoOn(run, tasks, attemptKey);
  return { state, endedAt, error: { name: 'TriggeredRunFailed', message, remedies }, unrepeatable };
}

/** Whether only a person may make the task go on. */
export function needsPerson({ cancel, decision, attempt }: TaskRecord): boolean {
  return Boolean(cancel?.ofTask || decision === 'marked' || attempt?.unrepeatable);
}

/** A retry continues the run, which would undo what a person decided about it. */
function whyOnlyAPersonMayGoOn(run: RunRecord, tasks: TaskRecord[], attemptKey: string): string | undefined {
  if (run.state === 'cancelled') {
    return run.cancelledByTrigger === attemptKey ? undefined : 'The cancel stands, so this task does not retry.';
  }
  const ended = tasks.filter((task) => ['failed', 'cancelled'].includes(taskStateIn(run, task)));
  const settled = ended.find(({ cancel, decision }) => cancel?.ofTask || decision === 'marked');
  if (settled) return `A person ended its task "${settled.task}", so this task does not retry.`;
  const held = ended.find(({ attempt }) => attempt?.unrepeatable);
  return held && `Its task "${held.task}" may be repeated only by a person, so this task does not retry.`;
}
