import type { ErrorInfo } from '../errors.js';
import type { Decision, Intent, JobHandle } from '../format/attempt.js';
import type { TaskRecord } from '../format/task-record.js';
import type { Waiting } from '../format/waiting.js';
import { SECOND } from '../time/time.js';
import type { Busy, JobRef, NoAnswer, Submitted } from './answers.js';
import {
  capError,
  type Failure,
  handleOf,
  isFromBeforeRerun,
  withAttempt,
  withJob,
  withLostJob,
  withOutcome,
} from './attempts.js';
import { stopCancels } from './entry.js';
import { onNoAnswer, withRightAddress } from './rule.js';
import { backOffSeconds, TIME_LIMITS } from './time-limits.js';
import type { Transition } from './transition.js';
import { lockQueue, PARK_SECONDS, parkSecondsOfFirst } from './wait-queues.js';

// The part of the job rule between "no job" and "a job with an id".

/** Whether a new attempt follows one that failed, as opposed to none, a rerun or `durable: false`. */
export function followsFailure(task: TaskRecord): boolean {
  const { attempt } = task;
  if (!attempt || isFromBeforeRerun(task, attempt)) return false;
  return task.retriesUsed > 0 || (task.settings.durable && attempt.outcome !== 'succeeded');
}

export function firstSend(
  task: TaskRecord,
  handle: JobHandle & Pick<Intent, 'lagSeconds'>,
  repair: boolean,
  token: string,
  now: number,
): Transition {
  const intent: Intent = {
    ...handle,
    decision: repair ? 'repaired' : decisionFor(task),
    token,
    sendBy: now + TIME_LIMITS.send,
    sentAt: now,
    inDoubt: false,
    resent: false,
    holdsLock: handle.resourceLock !== undefined,
  };
  return { task: { ...task, intent }, call: 'send' };
}

function decisionFor(task: TaskRecord): Decision {
  return followsFailure(task) ? 'resubmitted' : 'submitted';
}

/** For a vendor whose key is a guarantee, sending again is the look-up. */
export function planKeyedResend(task: TaskRecord, intent: Intent, token: string, now: number): Transition {
  // A stop that leaves jobs running need not learn this one's id, unless it has a pool slot that must be freed at its
  // end.
  if (task.cancel && !stopCancels(task) && !intent.poolSlot) {
    return { task: { ...task, state: 'cancelled', intent: { ...intent, holdsLock: false } } };
  }
  return {
    task: { ...task, intent: { ...intent, token, sendBy: now + TIME_LIMITS.send, inDoubt: true, resent: true } },
    call: 'send',
  };
}

/** No send of this intent can start a job that shows after this time. */
export function lastShowingAt(intent: Intent, lagSeconds = 60): number {
  return intent.sendBy + TIME_LIMITS.invocation + lagSeconds * SECOND;
}

/** Any of the intent's sends may have started the job. Timing it from the first could cancel one that has just begun. */
export function adopted(task: TaskRecord, intent: Intent, job: JobRef): TaskRecord {
  const asPlanned = intent.accepted || intent.decision === 'repaired';
  const next = withJob(task, intent, job, asPlanned ? intent.decision : 'adopted', intent.sentAt);
  return { ...next, attempt: next.attempt && { ...next.attempt, timeoutFrom: intent.sendBy } };
}

/** Drops an intent that is known to have started nothing. */
export function withdrawn(task: TaskRecord): TaskRecord {
  return { ...task, intent: undefined, inherited: undefined, unanswered: undefined };
}

/** What a search that found no job of the task's says. */
export interface Absence {
  /**
   * The submit could no longer have shown up. It must hold for the time when the vendor was asked, since the job may have
   * appeared while the answer was on its way.
   */
  absenceIsProof: boolean;
  /** The vendor showed newer jobs, and all are other tasks'. The request describes the resource as it was before those. */
  isOvertaken?: boolean;
}

/** The vendor showed no such job. A withdrawn request is prepared anew, unless the task is being cancelled. */
export function onNotFound(
  task: TaskRecord,
  asked: Intent,
  { absenceIsProof, isOvertaken }: Absence,
  token: string,
  now: number,
): Transition {
  const intent = withRightAddress(asked);
  if (!absenceIsProof) return { task: { ...task, intent }, wait: backOffSeconds(intent.sentAt, now) };
  const lostLock = intent.resourceLock !== undefined && !intent.holdsLock;
  const outlasted = task.outage !== undefined && now - task.outage.since >= TIME_LIMITS.outage;
  if (task.cancel || isFromBeforeRerun(task, intent) || lostLock || outlasted || isOvertaken)
    return { task: withdrawn(task) };
  const again = { ...intent, token, sendBy: now + TIME_LIMITS.send, sentAt: now, resent: true, accepted: undefined };
  // A vendor that keeps accepting and starts nothing has as long as one that is down.
  const outage = task.outage ?? (intent.accepted ? { since: intent.sentAt, error: NEVER_STARTED } : undefined);
  return { task: { ...task, inherited: undefined, unanswered: undefined, intent: again, outage }, call: 'send' };
}

const NEVER_STARTED = { name: 'JobNeverStarted', message: 'The vendor accepts the request, but starts no job.' };

/** An attempt that ended before it had a job. */
function withoutJob(task: TaskRecord, handle: JobHandle, outcome: 'failed' | 'lost', error: Failure, now: number) {
  const attempt = { ...handleOf(handle), decision: task.intent?.decision ?? decisionFor(task), startedAt: now };
  return withOutcome(withAttempt(task, attempt), outcome, error, now);
}

/**
 * Applies the reply to the send of `sent`. The record may have changed meanwhile. A job's id is worth storing whatever
 * has happened. Any other reply speaks for this send alone, so it is ignored if another invocation has sent again
 * since.
 */
export function onSubmitted(task: TaskRecord, sent: Intent, reply: Submitted | NoAnswer, now: number): Transition {
  const { intent } = task;
  if (intent?.key !== sent.key) return { task };
  if ('kind' in reply && reply.kind === 'started') {
    const startedByThisSend = !(reply.existing ?? sent.inDoubt);
    if (startedByThisSend) {
      return { task: withJob({ ...task, inherited: undefined }, intent, reply.job, intent.decision, now) };
    }
    return { task: adopted(task, intent, reply.job) };
  }
  if (intent.token !== sent.token) return { task, wait: 1 };
  if (!('kind' in reply)) return onUnansweredSend(task, intent, reply, now);
  if (reply.kind === 'accepted') {
    const accepted = { ...task, inherited: undefined, intent: { ...intent, accepted: true } };
    // With no `find`, the look-up is a resend. One that is only accepted again is paced and bounded like an outage.
    const unnamed = { error: NEVER_STARTED, persistence: 'passing', noEffect: false } as const;
    return sent.inDoubt ? onNoAnswer(accepted, unnamed, now) : { task: accepted };
  }

  if (reply.kind === 'rejected' && intent.decision === 'repaired' && task.attempt) {
    return { task: { ...withdrawn(task), attempt: { ...task.attempt, repairRefused: capError(reply.error) } } };
  }
  if (reply.kind === 'rejected') {
    return { task: withoutJob({ ...task, inherited: undefined }, intent, 'failed', reply.error, now) };
  }
  if (reply.kind === 'lost') {
    const { message, unrepeatable } = reply;
    if (task.settings.ifLost === 'fail' && !isFromBeforeRerun(task, intent))
      return { task: withLostJob(task, message) };
    return { task: withoutJob(task, intent, 'lost', { name: 'JobLost', message, unrepeatable }, now) };
  }
  if (intent.inDoubt && !reply.keyIsSpent)
    return onNoAnswer(task, { error: reply.error, persistence: 'passing', noEffect: true }, now);
  // The job in the way may be another task's, which is no reason to fail. The claims tell that at the next try.
  const action = reply.action === 'fail' && !reply.job && task.resourceBusy ? 'fail' : 'wait';
  return onBusy(withdrawn(task), intent, { ...reply, action }, now);
}

function onUnansweredSend(task: TaskRecord, intent: Intent, failure: NoAnswer, now: number): Transition {
  if (failure.noEffect && !intent.inDoubt) return onNoAnswer(withdrawn(task), failure, now);
  const suspect = failure.persistence === 'doubtful' && !intent.resent;
  const transition = onNoAnswer(suspect ? { ...task, intent: { ...intent, misaddressed: true } } : task, failure, now);
  // However long the outage has lasted, a new send gets its look-up before the task gives up. A keyed resend
  // (`inDoubt`) was itself that look-up.
  return transition.task.state === 'failed' && !intent.inDoubt ? { task, wait: 1 } : transition;
}

/** Other work holds the resource. A wait for it is bounded by the task's timeout. */
export function onBusy(task: TaskRecord, handle: JobHandle, busy: Omit<Busy, 'kind'>, now: number): Transition {
  if (busy.action === 'attach' && busy.job) {
    return { task: withJob(task, handle, { ...busy.job, attached: true }, 'attached', now) };
  }
  const resourceBusy = task.resourceBusy ?? { since: now, error: capError(busy.error) };
  const left = (resourceBusy.since - now) / SECOND + task.settings.timeoutSeconds;
  if (busy.action === 'fail' || left <= 0) return { task: withoutJob(task, handle, 'failed', busy.error, now) };
  const waiting: Waiting = {
    reason: 'turn',
    message: capError(busy.error).message,
    until: resourceBusy.since + task.settings.timeoutSeconds * SECOND,
    queue: handle.resourceLock === undefined ? undefined : lockQueue(handle.resourceLock),
  };
  const wait = Math.min(left, backOffSeconds(resourceBusy.since, now));
  return { task: { ...task, resourceBusy, outage: undefined }, wait, waiting };
}

/** `onBusy` where other tasks are in the way. They wake this one, so it parks. */
export function waitBehindTasks(
  task: TaskRecord,
  handle: JobHandle,
  error: ErrorInfo,
  isFirst: boolean,
  now: number,
): Transition {
  const transition = onBusy(task, handle, { action: 'wait', error }, now);
  if (transition.waiting?.until === undefined) return transition;
  const waited = (now - (task.resourceBusy?.since ?? now)) / SECOND;
  const left = (transition.waiting.until - now) / SECOND;
  return { ...transition, parkSeconds: Math.min(isFirst ? parkSecondsOfFirst(waited) : PARK_SECONDS, left) };
}

/** `waitForJob` takes up the job of an earlier task, under its own timeout. */
export function watching(task: TaskRecord, starter: TaskRecord | undefined, now: number): Transition {
  const job = starter?.attempt;
  if (!starter || job?.jobId === undefined || isFromBeforeRerun(starter, job)) {
    const message = 'The task that it waits for has started no job in this run.';
    return { task: { ...task, state: 'failed', error: { name: 'NoJobToWaitFor', message } } };
  }
  const { timeoutSeconds } = task.settings;
  const own = { generation: task.tryId.generation, resourceLock: undefined, poolSlot: undefined, timeoutSeconds };
  const { jobId, url, log, attached } = job;
  const attempt = { ...handleOf(job), ...own, jobId, url, log, attached, startedBy: starter.task, startedAt: now };
  return { task: { ...withAttempt(task, { ...attempt, decision: 'attached' }), output: starter.output } };
}
