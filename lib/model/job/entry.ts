import type { TaskSettings } from '../dag/task.js';
import type { Items } from '../format/items.js';
import type { RunRecord } from '../format/run-record.js';
import type { TaskRecord } from '../format/task-record.js';
import { isByPerson } from '../run/ownership.js';
import { isOver } from '../run/states.js';
import {
  carriedOver,
  currentTry,
  isActiveIn,
  isCurrent,
  isLeftAlone,
  isOfPresentStart,
  isSettled,
  isSuperseded,
} from '../run/tries.js';
import { abandoned, liveJob, mayHaveJob, mayHaveJobs } from './attempts.js';
import { type Consent, withConsent } from './repeat-guard.js';

// How a task's record *enters* a new try, after a start, a rerun, a `retry`, a stop or a mark: what it keeps of the old
// one.

function fresh(run: RunRecord, task: string, settings: TaskSettings, stored?: TaskRecord): TaskRecord {
  return {
    dag: run.dag,
    runId: run.runId,
    task,
    tryId: currentTry(run, stored ?? { task }),
    settings,
    state: 'pending',
    retriesUsed: 0,
    item: stored?.item,
    items: stored?.items && (isSuperseded(run, stored) ? withoutList(stored.items) : stored.items),
    execution: stored?.execution,
    formerIds: stored?.formerIds,
    requestsInFlight: stored?.requestsInFlight,
    intent: stored?.intent,
    attempt: stored?.attempt,
    earlier: stored?.earlier ?? [],
    durations: stored?.durations ?? [],
    paged: stored?.paged,
    pagers: stored?.pagers,
    quotedValues: stored?.quotedValues,
  };
}

/** A rerun expands the list anew. The old items' jobs must still be seen to their end. */
function withoutList(items: Items): Items {
  return { ...items, list: undefined, counts: undefined };
}

/** A task with `wait: false` succeeds before its job does, and runs again once that job is known to have failed. */
function staysSucceeded(stored: TaskRecord, settings: TaskSettings): boolean {
  if (stored.state !== 'succeeded') return false;
  if (stored.decision === 'marked') return true;
  return settings.durable && (stored.attempt?.outcome ?? 'succeeded') === 'succeeded';
}

/** Any other skip is decided anew by each start. */
function staysSkipped({ state, attempt, tryId }: TaskRecord, settings: TaskSettings): boolean {
  return (
    state === 'skipped' && settings.durable && attempt?.skipsTask === true && attempt.generation === tryId.generation
  );
}

/**
 * Whether a person has agreed to repeat a job that was unsafe to repeat. Within one start, only their `retry` gets
 * here.
 */
function consentIn(run: RunRecord, stored: TaskRecord, settings: TaskSettings): Consent | undefined {
  if (stored.decision === 'marked' || !settings.durable) return 'settled';
  return isByPerson(run.start) || isOfPresentStart(run, stored) ? 'started' : undefined;
}

/**
 * The task's record under the run's present try. What is done once for each try, such as restoring its retries, is done
 * here.
 */
export function enteredTask(
  run: RunRecord,
  taskId: string,
  stored: TaskRecord | undefined,
  settings: TaskSettings,
  now: number,
): TaskRecord {
  const entered = fresh(run, taskId, settings, stored);
  if (stored && isSettled(run, stored)) return stored;
  if (isLeftAlone(run, taskId) && !entered.tryId.retryNumber) {
    // An end from before a rerun, or for another list, must not let the tasks after it run.
    const isKept = stored && isOver(stored.state) && !isSuperseded(run, stored);
    return isKept ? carriedOver(run, stored) : { ...entered, state: 'cancelled' };
  }
  if (!stored) return entered;

  if (isOfPresentStart(run, stored) && !isOver(stored.state)) {
    // The first releases stored `resubmit` as the default, so only the deployed dag says whether it was chosen.
    const going = { ...carriedOver(run, stored), settings: { ...stored.settings, ifLost: settings.ifLost } };
    // If it is not current, it began just as a `retry` reset a task upstream. It keeps any job that it has by now, and
    // otherwise waits for that task again.
    return isCurrent(run, stored) ? going : { ...going, ready: undefined, conditionMet: undefined };
  }

  const rerun = isSuperseded(run, stored);
  if (!rerun && staysSucceeded(stored, settings)) {
    return { ...carriedOver(run, stored), decision: stored.decision === 'marked' ? 'marked' : 'already_succeeded' };
  }
  if (!rerun && staysSkipped(stored, settings)) return carriedOver(run, stored);
  const consent = consentIn(run, stored, settings);
  const freed = consent && stored.attempt ? { ...entered, attempt: withConsent(stored.attempt, consent) } : entered;
  if (!settings.durable) return abandoned(freed, now);
  if (!mayHaveJob(stored)) return freed;
  const output = rerun ? undefined : stored.output;
  return { ...freed, state: 'running', inherited: true, unanswered: stored.unanswered, output };
}

/**
 * A task that is no longer in the dag is entered only to see its job end, even one that it never meant to wait for: an
 * added task may be the same work under a new id, and must not run beside it. A lost job fails it, because no dag is
 * left to say that the job may be repeated.
 */
export function enteredRetiredTask(run: RunRecord, stored: TaskRecord, now: number): TaskRecord {
  const settings = { ...stored.settings, durable: true, wait: true, ifLost: 'fail' as const };
  const following =
    stored.state === 'succeeded' && mayHaveJobs(stored) ? { ...stored, state: 'running' as const } : stored;
  const entered = enteredTask(run, stored.task, following, settings, now);
  return isOver(entered.state) ? entered : { ...entered, settings, ready: true };
}

/** Whether a stop cancels this task's job. `waitForJob` leaves that to the task that started it. */
export function stopCancels(task: TaskRecord): boolean {
  const job = liveJob(task);
  return (task.settings.cancelOnStop || task.cancel?.ofTask === true) && !job?.attached && !job?.startedBy;
}

/** Whether a stop must give the task an execution: to cancel its job, or to learn whether it has one. */
export function needsCancel(task: TaskRecord): boolean {
  return task.intent !== undefined || (mayHaveJobs(task) && stopCancels(task));
}

/** What a stop makes of a task that has no execution, or undefined if nothing. A record that is `running` needs one. */
export function stoppedTask(run: RunRecord, stored: TaskRecord, now: number): TaskRecord | undefined {
  if (isActiveIn(run, stored)) return isOver(stored.state) ? undefined : stored;
  const task = { ...stored, tryId: currentTry(run, stored), waiting: undefined, outage: undefined };
  if (!needsCancel(stored)) return isOver(stored.state) ? undefined : { ...task, state: 'cancelled' };
  return { ...task, state: 'running', cancel: { ...stored.cancel, reason: 'stop', since: now }, error: undefined };
}

export function markedTask(
  run: RunRecord,
  taskId: string,
  stored: TaskRecord | undefined,
  settings: TaskSettings,
  state: 'succeeded' | 'failed',
  now: number,
): TaskRecord {
  const base = abandoned(fresh(run, taskId, settings, stored), now);
  return {
    ...base,
    state,
    decision: 'marked',
    endedAt: now,
    ...(stored?.tryId.generation === base.tryId.generation
      ? { output: stored.output, wholeOutput: stored.wholeOutput }
      : { output: undefined, wholeOutput: undefined }),
    error: state === 'failed' ? { name: 'MarkedFailed', message: 'A person marked this task as failed.' } : undefined,
  };
}
