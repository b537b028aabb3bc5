import { kindOf } from '../../kinds/index.js';
import { SECOND } from '../calendar.js';
import { CHECKED } from '../checked.js';
import { between, latest } from '../history.js';

// Faults can delay anything, so these rules do not ask when something happened at the latest. They ask how long each step
// of a task chose to wait, which no fault changes.

/** After false wakes a task pauses this long before it looks at anything. */
const LONGEST_PAUSE = 30 * SECOND;
const ROUNDING = SECOND;

/** Each step after which the task's execution went on to wait, with the `record` that it left. */
function waitsOf(task) {
  const { history, dag, id } = task.run;
  const isIts = (step) => step.dag === dag && step.runId === id && task.run.task(step.task) === task;
  return history.steps
    .filter((step) => step.waitSeconds > 0 && isIts(step))
    .map((step) => ({ ...step, until: step.at + step.waitSeconds * SECOND, record: latest(task.writes, step)?.record }))
    .filter(({ arn, record }) => record?.launch && record.execution === arn);
}

/** The time since which the task's present job, or its present wait for data, has been running out of time. */
function timedSince(task, step) {
  const { attempt, intent, cancel, outage, sensor, waiting } = step.record;
  if (intent || cancel || outage) return undefined;
  if (attempt?.jobId !== undefined && !attempt.outcome) {
    // A job that cannot be cancelled has failed its attempt already.
    if (attempt.overtimeUntil) return undefined;
    // A job that had to be looked for is timed from the last moment at which its submit can have been sent.
    const { at, before } = task.writes.find(({ record }) => record.attempt?.key === attempt.key);
    return Math.max(at, attempt.timeoutFrom ? (before?.intent?.sendBy ?? 0) : 0);
  }
  const isLooking = sensor && ['data', 'dag'].includes(waiting?.reason);
  return isLooking ? between(task.writes, task.startAt(step), step).find(({ record }) => record.sensor)?.at : undefined;
}

/** No task waits for its job or its data beyond its `timeoutSeconds`. That none gives up sooner is in `cancels.ts`. */
export function* timeouts({ tasks }) {
  for (const task of tasks) {
    for (const step of waitsOf(task)) {
      const deadline = timedSince(task, step) + task.most('timeoutSeconds') * SECOND;
      if (step.until > deadline - LONGEST_PAUSE) yield CHECKED;
      const isPause = step.waitSeconds * SECOND <= LONGEST_PAUSE && step.isAfterPark;
      if (step.until > deadline + ROUNDING && !isPause) yield `timeout: ${task.name} waited on past its timeoutSeconds`;
    }
  }
}

/** A retry begins `retryDelaySeconds` after the failure was seen, and no sooner. The task asks for no longer a wait. */
export function* retryDelays({ tasks }) {
  for (const task of tasks) {
    for (const [place, job] of task.jobs.entries()) {
      const failed = task.jobs[place - 1];
      if (!failed || task.startAt(failed.begun) !== task.startAt(job.begun) || !spentRetry(failed, job)) continue;
      if (task.least('retryDelaySeconds') > 0) yield CHECKED;
      const seen = task.writes.find(({ record }) => record.attempt?.outcome && record.attempt.key === failed.sent.key);
      if (job.begun.at < Math.max(seen?.by.at ?? 0, failed.endedAt) + task.least('retryDelaySeconds') * SECOND)
        yield `delay: job ${job.id} of ${task.name} began before its retryDelaySeconds were over`;
    }
    for (const { record, waitSeconds } of waitsOf(task)) {
      const isDelay = record.waiting?.reason === 'retry_delay' && !task.jobs.some(({ neverBegan }) => neverBegan);
      if (isDelay && waitSeconds > task.most('retryDelaySeconds'))
        yield `delay: ${task.name} waited longer than its retryDelaySeconds`;
    }
  }
}

/** The retry after a job that outlasted its time, and could not be cancelled, waits for that job instead. */
function spentRetry(failed, next) {
  const { task, neverBegan, cannotCancel, begun, endedAt } = failed;
  const wasOvertime = cannotCancel && next.begun.at - begun.at >= task.least('timeoutSeconds') * SECOND;
  const isFree = neverBegan || kindOf(task.specs[0].kind).isFree?.(failed);
  return !isFree && !wasOvertime && endedAt <= next.begun.at && !(task.lastMark(next.begun)?.index > begun.index);
}
