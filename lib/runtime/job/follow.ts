import { indexOf } from '../../model/dag/ids.js';
import type { JobState } from '../../model/format/payloads.js';
import type { TaskRecord } from '../../model/format/task-record.js';
import type { JobStatus } from '../../model/job/answers.js';
import { capOutput, type LiveAttempt, liveJob } from '../../model/job/attempts.js';
import { withCancelLanded } from '../../model/job/in-flight.js';
import { learnDuration } from '../../model/job/polling.js';
import { onCancelSent, onNoAnswer, onStatus } from '../../model/job/rule.js';
import type { Transition } from '../../model/job/transition.js';
import { wasEndAnnounced } from '../../model/job/wakes.js';
import { jsonBytes } from '../../model/json.js';
import { LIMITS } from '../../model/limits.js';
import { SECOND } from '../../model/time/time.js';
import { retryOnConflict } from '../../store/conflicts.js';
import { putWholeOutput } from '../../store/outputs.js';
import { updateTaskHistory } from '../../store/task-history.js';
import { getTask } from '../../store/tasks.js';
import { save } from './save.js';
import { askVendor, type JobContext } from './vendors.js';

const jobOf = ({ jobId, request, startedAt, memo }: LiveAttempt) => ({ id: jobId, request, startedAt, memo });

export async function askStatus(context: JobContext, task: TaskRecord, job: LiveAttempt): Promise<Transition> {
  const asked = await statusOf(context, job);
  if ('failure' in asked) {
    const moved = asked.failure.error.name === 'SecretTakenAway' && (await underMovedSecret(context, job));
    return moved ? { task: { ...task, attempt: moved } } : onNoAnswer(task, asked.failure, context.now());
  }
  const transition = onStatus(task, job, await withLargeOutputStored(context, task, asked.answer), context.now());
  if (job.startedBy !== undefined) await tellStarter(context, transition.task, job.startedBy);
  return transition;
}

async function withLargeOutputStored({ table }: JobContext, task: TaskRecord, status: JobStatus): Promise<JobStatus> {
  if (status.state === 'active' || status.state === 'lost' || !status.output) return status;
  const whole = { ...task.output, ...status.output };
  if (jsonBytes(whole) <= LIMITS.inlineBytes) return status;
  const kept = capOutput(whole, LIMITS.outputBytes);
  return {
    ...status,
    wholeOutput: jsonBytes(kept) > LIMITS.inlineBytes ? await putWholeOutput(table, kept) : undefined,
  };
}

export function statusOf(context: JobContext, job: LiveAttempt) {
  return askVendor(context, job, (connector, call) => connector.status(jobOf(job), call));
}

/** The secret that replaced the job's own may be for another account, so it is taken only if it shows the job. */
async function underMovedSecret(context: JobContext, job: LiveAttempt): Promise<LiveAttempt | undefined> {
  const moved = { ...job, secretId: job.credentials && context.secrets.idOf(job.credentials) };
  const asked = await statusOf(context, moved);
  return 'answer' in asked && asked.answer.state !== 'lost' ? moved : undefined;
}

/** What `waitForJob` learns of a job's end also goes to the task that started it, which then knows to start another. */
async function tellStarter(context: JobContext, watcher: TaskRecord, task: string): Promise<void> {
  const { key, outcome, error, endedAt, unrepeatable } = watcher.attempt ?? {};
  if (!outcome || outcome === 'abandoned') return;
  await retryOnConflict(async () => {
    const starter = await getTask(context.table, { ...watcher, task });
    const job = starter && liveJob(starter);
    // A starter that is still running asks the vendor itself. Finding its job already over, it would count that as a
    // failure.
    if (starter?.state !== 'succeeded' || !job || job.key !== key) return;
    await save(context, { ...starter, attempt: { ...job, outcome, error, endedAt, unrepeatable } }, starter);
  });
}

/** For a task that has been stored with this cancel among its `requestsInFlight`. */
export async function cancelJob(context: JobContext, task: TaskRecord, job: LiveAttempt): Promise<Transition> {
  const asked = await askVendor(context, job, (connector, call) => connector.cancel(jobOf(job), call));
  if ('answer' in asked) {
    const connector = await context.connector(job.connector);
    return onCancelSent(withCancelLanded(task), context.now(), connector?.cancelSeconds);
  }
  return onNoAnswer(asked.failure.noEffect ? withCancelLanded(task) : task, asked.failure, context.now());
}

export async function resumeJob(context: JobContext, task: TaskRecord, job: LiveAttempt): Promise<Transition> {
  const asked = await askVendor(context, job, async (connector, call) => connector.resume?.(jobOf(job), call));
  return 'answer' in asked ? { task, wait: 'poll' } : onNoAnswer(task, asked.failure, context.now());
}

/** All the items of a task share its history, and the first few fill it. */
const ITEMS_TIMED = 16;

/**
 * Notes how long a job took, but only one that this execution saw running: after a crash, nobody knows when it ended.
 */
export async function recordDuration(context: JobContext, task: TaskRecord, state: JobState): Promise<void> {
  const { activeAt } = state;
  const { attempt, settings } = task;
  if (attempt?.outcome !== 'succeeded' || attempt.attached || settings.pollSeconds !== undefined) return;
  if ((indexOf(task.task) ?? 0) >= ITEMS_TIMED) return;
  if (activeAt === undefined || activeAt < attempt.startedAt) return;
  const woken = wasEndAnnounced(state, context.now()) || undefined;
  const noticedSeconds = (context.now() - attempt.startedAt) / SECOND;
  const lastActiveSeconds = woken ? noticedSeconds : (activeAt - attempt.startedAt) / SECOND;
  await updateTaskHistory(context.table, task, ({ seconds }) => ({
    seconds: learnDuration(seconds, { lastActiveSeconds, noticedSeconds }),
    woken,
  }));
}
