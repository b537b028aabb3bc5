import { CHECKED } from '../checked.js';
import { isOver, latest } from '../history.js';
import { lastAbandon } from '../jobs.js';

const END = { index: Infinity, at: Infinity };

/** A task takes only its own jobs, knows each of them, and leaves none running that it was not told to leave. */
export function* ownership({ tasks, items }) {
  for (const task of [...tasks, ...items]) {
    const claimed = task.writes
      .flatMap(({ record }) => record.attempt ?? [])
      .filter(({ jobId }) => jobId !== undefined);
    for (const { jobId, startedBy } of claimed) {
      const starter = startedBy ? task.run.task(startedBy) : task;
      // Which run a trigger may take for its job is for `triggers.ts` to say.
      if (!starter.jobs.some(({ id }) => id === jobId) && !starter.may('kind', 'triggerDag'))
        yield `shared: ${task.name} took job ${jobId}, which it did not start`;
    }
    for (const job of task.jobsBetween(lastAbandon(task, END), END)) {
      yield CHECKED;
      const isAwaited = job.sent.key && task.writes.at(-1)?.record.intent?.key === job.sent.key;
      if (!isAwaited && !isGivenUpPost(task, job) && !claimed.some(({ jobId }) => jobId === job.id))
        yield `unowned: no task knows job ${job.id} of ${task.name}`;
    }
    for (const close of task.run.writes.filter(({ record, before }) => isOver(record.state) && !isOver(before.state))) {
      const left = task.jobs.find(
        ({ begun, endedAt }) =>
          begun.index >= lastAbandon(task, close).index && begun.index < close.index && endedAt > close.at,
      );
      if (left && !mayLeave(task, close) && !goesOn(left, close))
        yield `unowned: job ${left.id} ran on after ${task.run.name} had ended`;
    }
  }
}

/** Slack cannot be asked for a post, so one whose reply was lost is known only by its key. */
const isGivenUpPost = (task, { sent }) =>
  task.may('kind', 'slack') &&
  task.writes.some(({ record: { attempt } }) => attempt?.key === sent.key && attempt.outcome === 'lost');

/** A job that cannot be cancelled outlives a stop or its timeout. Whether it had timed out is judged with the task's end. */
function goesOn(job, close) {
  const isStopped =
    close.before.stop || job.task.cancels.some(({ index }) => index > job.begun.index && index < close.index);
  return job.cannotCancel && (isStopped || latest(job.task.writes, close)?.record.error?.name === 'TaskTimedOut');
}

function mayLeave(task, close) {
  const { record } = latest(task.writes, close) ?? {};
  // Whether it had a reason to give up is judged with its end.
  if (record?.state === 'failed' && record.unanswered) return true;
  // A `rerunFrom` of other tasks leaves a stopped one as it was, with its job.
  const isStopped = close.before.stop || task.head.leftAs(close) === 'cancelled';
  if (isStopped && task.may('cancelOnStop', false)) return true;
  return !close.before.stop && (task.may('wait', false) || Boolean(close.record.error));
}
