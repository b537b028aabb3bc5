import type { ErrorInfo } from '../errors.js';
import type { Attempt, Decision, JobHandle, PastAttempt } from '../format/attempt.js';
import { explanationSchema } from '../format/common.js';
import type { TaskRecord } from '../format/task-record.js';
import { type Json, type JsonObject, jsonBytes } from '../json.js';
import { LIMITS } from '../limits.js';
import { askAgainOrMark, remedy } from '../remedies.js';
import { SECOND } from '../time/time.js';
import type { Effects, JobDetails, JobRef } from './answers.js';
import { withSubmitInFlight } from './in-flight.js';

// The edits that the job rule makes to a task's record.

export type LiveAttempt = Attempt & { jobId: string };

/** The task's job, unless it is known to be over. */
export function liveJob({ attempt }: TaskRecord): LiveAttempt | undefined {
  return attempt?.jobId !== undefined && !attempt.outcome ? { ...attempt, jobId: attempt.jobId } : undefined;
}

export function mayHaveJob(task: TaskRecord): boolean {
  return task.intent !== undefined || liveJob(task) !== undefined;
}

/** `mayHaveJob` for a task and for its items. */
export function mayHaveJobs(task: TaskRecord): boolean {
  return mayHaveJob(task) || task.items?.mayHaveJobs === true;
}

/** A job from before a rerun must end before the task starts another, but its outcome counts for nothing. */
export function isFromBeforeRerun(task: TaskRecord, { generation }: JobHandle): boolean {
  return generation < task.tryId.generation;
}

export function deadlineOf(attempt: Attempt): number {
  return attempt.overtimeUntil ?? (attempt.timeoutFrom ?? attempt.startedAt) + attempt.timeoutSeconds * SECOND;
}

export function handleOf(from: JobHandle): JobHandle {
  const { key, generation, connector, credentials, secretId, request, since, timeoutSeconds } = from;
  const { resourceLock, poolSlot, queue } = from;
  return {
    key,
    generation,
    connector,
    credentials,
    secretId,
    resourceLock,
    poolSlot,
    queue,
    request,
    since,
    timeoutSeconds,
  };
}

/** Keeps both ends of a long message: the first lines say what failed, and a traceback has its cause in the last. */
export function capError({ name, message, remedies }: ErrorInfo, length: number = LIMITS.errorLength): ErrorInfo {
  const head = Math.floor(length / 2);
  const cut = `${message.slice(0, head)}…${message.slice(head + 1 - length)}`;
  return {
    name: name.slice(0, 100),
    message: message.length > length ? cut : message,
    // A user's connector may pass on a vendor's error whole, and a field of this name would then spoil the record.
    remedies: remedies && explanationSchema.shape.remedies.safeParse(remedies).data,
  };
}

/** Keeps the fields that fit, in order. */
export function capOutput(output: JsonObject, limit: number = LIMITS.inlineBytes): JsonObject {
  if (jsonBytes(output) <= limit) return output;
  let room = limit - jsonBytes({ truncated: true });
  const kept = Object.entries(output).filter((field) => {
    const bytes = jsonBytes(field);
    if (bytes > room) return false;
    room -= bytes;
    return true;
  });
  return { ...Object.fromEntries(kept), truncated: true };
}

/** Adds what the vendor has shown of the present job. */
export function withJobDetails(task: TaskRecord, { url, log, output, wholeOutput }: JobDetails): TaskRecord {
  if (!task.attempt) return task;
  const linked = url && url.length <= LIMITS.errorLength ? { ...task.attempt, url } : task.attempt;
  const attempt = log && !linked.log ? { ...linked, log } : linked;
  if (!output || isFromBeforeRerun(task, attempt)) return { ...task, attempt };
  return { ...task, attempt, output: capOutput({ ...task.output, ...output }), wholeOutput };
}

/** Keeps what a connector wants to be given at its next status call. */
export function withMemo(task: TaskRecord, memo: Json | undefined): TaskRecord {
  if (!task.attempt || memo === undefined || jsonBytes(memo) > LIMITS.inlineBytes) return task;
  return { ...task, attempt: { ...task.attempt, memo } };
}

function past(attempt: Attempt): PastAttempt {
  const { key, generation, connector, credentials, secretId, resourceLock, request, since, timeoutSeconds, ...rest } =
    attempt;
  const { poolSlot, queue, memo, timeoutFrom, overtimeUntil, attached, startedBy, ...ended } = rest;
  const { unrepeatable, skipsTask, error, ...kept } = ended;
  return { ...kept, error: error && capError(error, 500) };
}

/** A sensor that is between two checks has no present attempt, but may have earlier ones. */
export function nextAttemptNumber({ attempt, earlier }: TaskRecord): number {
  return ((attempt ?? earlier.at(-1))?.number ?? 0) + 1;
}

/** Makes this the task's present attempt, in place of any intent. */
export function withAttempt(task: TaskRecord, attempt: Omit<Attempt, 'number'>): TaskRecord {
  return {
    ...task,
    decision: isFromBeforeRerun(task, attempt) ? task.decision : attempt.decision,
    intent: undefined,
    attempt: { ...attempt, number: nextAttemptNumber(task) },
    earlier: task.attempt ? [...task.earlier, past(task.attempt)].slice(-LIMITS.attemptsKept) : task.earlier,
    output: undefined,
    wholeOutput: undefined,
    outage: undefined,
    resourceBusy: undefined,
  };
}

export function withJob(task: TaskRecord, handle: JobHandle, job: JobRef, decision: Decision, startedAt: number) {
  const how = job.attached ? { decision: 'attached' as const, attached: true } : { decision };
  return withJobDetails(withAttempt(task, { ...handleOf(handle), ...how, startedAt, jobId: job.id }), job);
}

/** Moves on from a job whose outcome is not known, because the user asked to. */
export function abandoned(task: TaskRecord, now: number): TaskRecord {
  const job = liveJob(task);
  return {
    ...withSubmitInFlight(task, now),
    intent: undefined,
    attempt: job ? { ...job, outcome: 'abandoned', endedAt: now } : task.attempt,
    unanswered: undefined,
    inherited: undefined,
    outage: undefined,
    cancel: task.cancel?.reason === 'stop' ? task.cancel : undefined,
  };
}

/** Ends the task without an answer. It keeps its job's id or its intent for a later start to ask about, but not its lock. */
export function withUnknownOutcome(task: TaskRecord, why: string): TaskRecord {
  const subject = task.intent ? 'whether the submit started a job' : `how job ${task.attempt?.jobId} ended`;
  const message = `Relatch cannot tell ${subject}. ${capError({ name: '', message: why }, 1400).message}`;
  return failedWithUnknownOutcome(task, { name: 'OutcomeUnknown', message, remedies: [askAgainOrMark(task)] });
}

/** Ends the task as `withUnknownOutcome` does, where the vendor has forgotten the job and asking again will not help. */
export function withLostJob(task: TaskRecord, why: string): TaskRecord {
  const starter = task.attempt?.startedBy;
  const cause = capError({ name: '', message: why }, 1200).message;
  return failedWithUnknownOutcome(task, {
    name: 'OutcomeUnknown',
    message: `Relatch cannot tell how the job ended, and does not send it again. ${cause} See whether its work was done.`,
    remedies: [
      remedy('If so', 'markSucceeded', task),
      starter === undefined
        ? remedy('If not, before you start the run again', 'markFailed', task)
        : remedy('If not', 'rerunFromTask', { ...task, task: starter }),
    ],
  });
}

export function failedWithUnknownOutcome(task: TaskRecord, error: ErrorInfo): TaskRecord {
  return {
    ...task,
    state: 'failed',
    error,
    intent: task.intent && { ...task.intent, holdsLock: false },
    unanswered: true,
    outage: undefined,
  };
}

/** Why an attempt ended without success, and what it may have left behind. */
export type Failure = ErrorInfo & Effects;

/** Ends the present attempt, and the task with it unless another attempt is due. */
export function withOutcome(
  task: TaskRecord,
  outcome: NonNullable<Attempt['outcome']>,
  cause: Failure | undefined,
  now: number,
  endedAt = now,
): TaskRecord {
  if (!task.attempt) return task;
  const unrepeatable = cause?.unrepeatable ? true : undefined;
  const message = [cause?.message, cause?.unrepeatable].filter(Boolean).join('\n');
  const error = cause && capError({ ...cause, message });
  const stopping = task.cancel?.reason === 'stop';
  const ended: TaskRecord = {
    ...abandoned(task, now),
    resourceBusy: undefined,
    attempt: {
      ...task.attempt,
      outcome,
      error,
      unrepeatable,
      endedAt: Math.min(Math.max(endedAt, task.attempt.startedAt), now),
      noticedAt: now,
    },
  };
  if (isFromBeforeRerun(task, task.attempt)) return ended;
  if (outcome === 'succeeded') return { ...ended, state: 'succeeded', decision: task.decision ?? 'already_succeeded' };
  // The person who started the run again asked for a new job if this one failed, so that spends no retry. But they did
  // not know that it would be unsafe to repeat.
  if (task.inherited && !stopping && !unrepeatable) return ended;
  // A retry was spent on waiting for this job past its timeout, and has yet to start a job of its own.
  if (task.attempt.overtimeUntil !== undefined && !stopping) return ended;

  const { retries, retryDelaySeconds } = task.settings;
  const failed = { ...ended, decision: task.decision ?? 'reconnected' };
  if (stopping) return { ...failed, state: outcome === 'failed' ? 'failed' : 'cancelled', error };
  if (task.retriesUsed >= retries || unrepeatable) return { ...failed, state: 'failed', error };
  return { ...failed, retriesUsed: task.retriesUsed + 1, retryAt: now + retryDelaySeconds * SECOND };
}
