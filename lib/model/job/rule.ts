import type { Intent } from '../format/attempt.js';
import type { TaskRecord } from '../format/task-record.js';
import type { Waiting } from '../format/waiting.js';
import { remedy } from '../remedies.js';
import { SECOND } from '../time/time.js';
import type { JobStatus, NoAnswer } from './answers.js';
import {
  abandoned,
  capError,
  deadlineOf,
  failedWithUnknownOutcome,
  isFromBeforeRerun,
  type LiveAttempt,
  liveJob,
  withJobDetails,
  withLostJob,
  withMemo,
  withOutcome,
  withUnknownOutcome,
} from './attempts.js';
import { stopCancels } from './entry.js';
import { withSubmitInFlight } from './in-flight.js';
import { phaseOf } from './phase.js';
import { failIfUnsafeToRepeat } from './repeat-guard.js';
import { afterEmptyCheck } from './sensors.js';
import { retryAfterThrottling } from './throttled.js';
import { backOffSeconds, TIME_LIMITS } from './time-limits.js';
import type { Transition } from './transition.js';
import { leftRunning } from './uncancellable.js';

// The job rule: a task starts a new job only if it never started one, or the last one is known to be over without
// success. `nextAction` says what to ask, given what is stored; the `on…` functions say what each answer leads to.

export type NextAction =
  | { do: 'store'; transition: Transition }
  | { do: 'settle'; intent: Intent }
  | { do: 'ask'; job: LiveAttempt }
  | { do: 'begin' };

/** For a task that is not over. */
export function nextAction(task: TaskRecord, now: number): NextAction {
  const store = (change: Partial<TaskRecord>): NextAction => ({
    do: 'store',
    transition: { task: { ...task, ...change } },
  });
  const phase = phaseOf(task, now);
  if (phase.is === 'submitting') return { do: 'settle', intent: phase.intent };
  if (task.cancel?.reason === 'stop' && !(phase.is === 'cancelling' && stopCancels(task))) {
    return store({ state: 'cancelled' });
  }
  const held = (phase.is === 'delayed' || phase.is === 'ready') && failIfUnsafeToRepeat(task);
  if (held) return store(held);

  switch (phase.is) {
    case 'over':
      return store({});
    case 'unready':
      return { do: 'store', transition: handedBack({ ...task, state: 'pending' }) };
    case 'delayed':
      return {
        do: 'store',
        transition: { task, wait: (phase.until - now) / SECOND, waiting: delayOf(task, phase.until) },
      };
    case 'ready':
      if (!task.outage || now - task.outage.since < TIME_LIMITS.outage) return { do: 'begin' };
      return store({ state: 'failed', error: task.outage.error, outage: undefined });
    case 'following':
      if (!task.settings.wait && task.decision && !isFromBeforeRerun(task, phase.job))
        return store({ state: 'succeeded' });
      if (now < deadlineOf(phase.job)) return { do: 'ask', job: phase.job };
      return store({ cancel: { reason: 'timeout', since: now } });
    case 'cancelling':
      return { do: 'ask', job: phase.job };
  }
}

function delayOf({ retryAt, retriesUsed, settings }: TaskRecord, until: number): Waiting {
  if (until === retryAt) {
    const next =
      retriesUsed > 0 ? `retry ${retriesUsed} of ${settings.retries}` : 'its job, which never began, is sent again';
    return { reason: 'retry_delay', message: `The delay before ${next}.`, until };
  }
  return { reason: 'old_job', message: 'An earlier cancel or submit may still take effect.', until };
}

/** Ends the task's execution, and leaves what comes next to the scheduler. */
export function handedBack(task: TaskRecord): Transition {
  return { task: { ...task, launch: undefined } };
}

const SECONDS_BETWEEN_HAND_BACKS = 30;

/**
 * For a task that the job function's copy of the dag lacks. During a deployment the control function may already have
 * it, and would launch it again at once, in a tight loop. So the execution first waits a little.
 */
export function withoutDefinition(task: TaskRecord, launchedAt: number, now: number): Transition {
  const wait = SECONDS_BETWEEN_HAND_BACKS - (now - launchedAt) / SECOND;
  return wait > 0 ? { task, wait } : handedBack(task);
}

export function onStatus(before: TaskRecord, job: LiveAttempt, status: JobStatus, now: number): Transition {
  if (status.state === 'lost') {
    const giveUp = before.settings.ifLost === 'fail' && !isFromBeforeRerun(before, job);
    const error = { name: 'JobLost', message: status.message, unrepeatable: status.unrepeatable };
    return { task: giveUp ? withLostJob(before, status.message) : withOutcome(before, 'lost', error, now) };
  }
  const task = withJobDetails(before, status);
  const timedOut = {
    name: 'TaskTimedOut',
    message: `Job ${job.jobId} was not over after timeoutSeconds (${job.timeoutSeconds}).`,
  };
  if (status.state === 'succeeded') return { task: withOutcome(task, 'succeeded', undefined, now, status.endedAt) };
  if ('verdict' in status && status.verdict === 'not_yet') return afterEmptyCheck(task, job, status.error.message, now);
  if (task.sensor && status.state === 'cancelled' && task.cancel?.reason === 'timeout') {
    return afterEmptyCheck(task, job, `The answer of query ${job.jobId}, which was then cancelled.`, now);
  }
  const again = 'neverBegan' in status && retryAfterThrottling(task, status.error, now);
  if (again) return { task: again };
  if (status.state !== 'active') {
    const error = status.state === 'cancelled' && task.cancel?.reason === 'timeout' ? timedOut : status.error;
    const unrepeatable = 'unrepeatable' in status ? status.unrepeatable : undefined;
    const log = task.attempt?.log && { remedies: [remedy('For its log', 'showLog', task)] };
    const ended = withOutcome(task, status.state, { ...error, ...log, unrepeatable }, now, status.endedAt);
    if (!('verdict' in status) || isFromBeforeRerun(task, job)) return { task: ended };
    // A retry would only find the same data.
    const judged = { ...ended, retriesUsed: task.retriesUsed, retryAt: task.retryAt };
    if (status.verdict === 'skip') {
      const skipped = { ...judged, attempt: ended.attempt && { ...ended.attempt, skipsTask: true } };
      return { task: { ...skipped, state: 'skipped', error: undefined, skippedBecause: capError(error).message } };
    }
    const wouldRetry = ended.retriesUsed > task.retriesUsed;
    return { task: wouldRetry ? { ...judged, state: 'failed', error: capError(error) } : ended };
  }

  const active: TaskRecord = {
    ...withMemo(task, status.memo),
    decision: task.decision ?? (isFromBeforeRerun(task, job) ? undefined : 'reconnected'),
    inherited: undefined,
    unanswered: undefined,
  };
  if (!task.cancel && status.stalled) return { task: { ...active, outage: undefined }, call: 'resume' };
  if (!task.cancel)
    return {
      task: { ...active, outage: undefined },
      wait: task.settings.wait || isFromBeforeRerun(task, job) ? 'poll' : undefined,
    };
  if (job.attached) return { task: withOutcome(active, 'abandoned', timedOut, now) };
  if (status.uncancellable) return leftRunning(active, job, before.inherited === true, now);
  return { task: active, call: 'cancel' };
}

/** The vendor took the cancel. Only a status can say that the job is over. */
export function onCancelSent(before: TaskRecord, now: number, cancelSeconds = TIME_LIMITS.cancel / SECOND): Transition {
  const task = { ...before, outage: undefined };
  const since = task.cancel?.since ?? now;
  if (now - since < cancelSeconds * SECOND) return { task, wait: backOffSeconds(since, now) };
  return {
    task: withUnknownOutcome(
      task,
      `It was still running ${Math.round(cancelSeconds / 60)} minutes after it was first cancelled.`,
    ),
  };
}

/** No answer is never taken for "no job". It leads to a wait, and every wait is bounded. */
export function onNoAnswer(before: TaskRecord, failure: NoAnswer, now: number): Transition {
  const { persistence } = failure;
  const error = capError(failure.error);
  const since = before.outage?.since ?? now;
  const doubtfulSince = persistence === 'doubtful' ? (before.outage?.doubtfulSince ?? now) : undefined;
  // Messages often differ by a request id. Keeping the first of a kind spares a write for each poll of an outage.
  const shown = before.outage?.error.name === error.name ? before.outage.error : error;
  const intent = persistence === 'doubtful' ? before.intent : withRightAddress(before.intent);
  const task = { ...before, intent, outage: { since, doubtfulSince, error: shown } };
  const waiting = { task, wait: Math.max(backOffSeconds(since, now), Math.min(failure.retryAfterSeconds ?? 0, 900)) };
  const waited = now - since;

  const open = task.intent ?? liveJob(task);
  if (!open) {
    const hopeless = doubtfulSince === undefined ? persistence !== 'passing' : now - doubtfulSince >= TIME_LIMITS.doubt;
    return hopeless ? { task: { ...task, state: 'failed', error, outage: undefined } } : waiting;
  }
  // A person has been told that this job's end is unknown, and has asked for a rerun. Waiting could never tell more.
  if (task.unanswered && isFromBeforeRerun(task, open) && persistence === 'final')
    return { task: abandoned(task, now) };
  if (intent?.misaddressed && !task.cancel && now - (doubtfulSince ?? now) >= TIME_LIMITS.doubt) {
    const next = 'Then start the run again: Relatch first asks whether this submit started a job.';
    const told = { name: error.name, message: `${error.message} ${next}` };
    return { task: failedWithUnknownOutcome(withSubmitInFlight(task, now), told) };
  }
  const expired =
    persistence === 'final' ||
    (task.cancel !== undefined && now - task.cancel.since >= TIME_LIMITS.cancel) ||
    ((task.intent !== undefined || persistence === 'lasting') && waited >= TIME_LIMITS.outage);
  return expired ? { task: withUnknownOutcome(task, `${error.name}: ${error.message}`) } : waiting;
}

/** The intent once something other than a wrong address has answered. */
export function withRightAddress<Known extends Intent | undefined>(intent: Known): Known {
  return intent?.misaddressed ? { ...intent, misaddressed: undefined } : intent;
}
