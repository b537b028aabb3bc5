import type { TaskRecord } from '../../model/format/records.js';
import { type LiveAttempt, liveJob } from '../../model/job/attempts.js';
import { learnDuration } from '../../model/job/polling.js';
import { type Move, onCancelSent, onNoAnswer, onStatus } from '../../model/job/rule.js';
import { SECOND } from '../../model/time/time.js';
import { untilCommitted } from '../../store/table.js';
import { getTask, updateDurations } from '../../store/tasks.js';
import { save } from './save.js';
import { askVendor, type JobContext } from './vendors.js';

const jobOf = ({ jobId, request, startedAt, memo }: LiveAttempt) => ({ id: jobId, request, startedAt, memo });

export async function askStatus(context: JobContext, task: TaskRecord, job: LiveAttempt): Promise<Move> {
  const asked = await askVendor(context, job, (connector, call) => connector.status(jobOf(job), call));
  if ('failure' in asked) return onNoAnswer(task, asked.failure, context.now());
  const move = onStatus(task, job, asked.answer, context.now());
  if (job.startedBy !== undefined) await tellStarter(context, move.task, job.startedBy);
  return move;
}

/** What `waitForJob` learns of a job's end also goes to the task that started it, which then knows to start another. */
async function tellStarter(context: JobContext, watcher: TaskRecord, task: string): Promise<void> {
  const { key, outcome, error, endedAt } = watcher.attempt ?? {};
  if (!outcome || outcome === 'abandoned') return;
  await untilCommitted(async () => {
    const starter = await getTask(context.table, { ...watcher, task });
    const job = starter && liveJob(starter);
    // A starter that has not succeeded asks for itself, and would take a job that is over for one that failed.
    if (starter?.state !== 'succeeded' || !job || job.key !== key) return 'nothing to tell';
    return save(context, { ...starter, attempt: { ...job, outcome, error, endedAt } }, starter);
  });
}

export async function cancelJob(context: JobContext, task: TaskRecord, job: LiveAttempt): Promise<Move> {
  const asked = await askVendor(context, job, (connector, call) => connector.cancel(jobOf(job), call));
  return 'failure' in asked ? onNoAnswer(task, asked.failure, context.now()) : onCancelSent(task, context.now());
}

/** Learns only from a job that was watched to its end: after a crash, nobody knows when it ended. */
export async function learnFrom(context: JobContext, task: TaskRecord, activeAt: number | undefined): Promise<void> {
  const { attempt, settings } = task;
  if (attempt?.outcome !== 'succeeded' || attempt.attached || settings.pollSeconds !== undefined) return;
  if (activeAt === undefined || activeAt < attempt.startedAt) return;
  const sample = {
    lastActiveSeconds: (activeAt - attempt.startedAt) / SECOND,
    noticedSeconds: (context.now() - attempt.startedAt) / SECOND,
  };
  await updateDurations(context.table, task, (seconds) => learnDuration(seconds, sample));
}
