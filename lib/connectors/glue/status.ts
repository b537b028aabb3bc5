import type { JobRun } from '@aws-sdk/client-glue';
import * as z from 'zod';
import { MINUTE } from '../../model/time/time.js';
import type { AttemptCall, Job, JobStatus } from '../connector.js';
import { consoleUrl } from '../kit/aws.js';
import type { Located } from '../kit/aws-resource.js';
import { GlueApi } from './api.js';

/** How long a new run may take to show, and Glue's own retry of a failed one to begin. */
const [LAG_MS, RETRY_MS] = [2 * MINUTE, 5 * MINUTE];

const FAILURES = new Map([
  ['FAILED', 'JobFailed'],
  ['ERROR', 'JobFailed'],
  ['EXPIRED', 'JobFailed'],
  ['TIMEOUT', 'JobTimedOut'],
  ['STOPPED', 'JobCancelled'],
]);
const RETRIED = ['FAILED', 'ERROR'];
/** Glue's own words, at the start, so that a script's error which quotes them does not count. */
const AT_LIMIT = /^((max(imum)? )?concurrent (job )?runs|exceeded max(imum)? concurrent)/i;

/** `run` is the latest of Glue's own retries, and `missingSince` when Glue first denied knowing it. */
const memoSchema = z.object({ run: z.string().optional(), missingSince: z.number().optional() }).catch({});

export function latestRunOf({ id, memo }: Job<unknown>): string {
  return memoSchema.parse(memo).run ?? id;
}

export function runUrl({ name, region }: Located, id: string): string | undefined {
  return consoleUrl(`gluestudio/home#/job/${encodeURIComponent(name)}/run/${encodeURIComponent(id)}`, region);
}

/** The job is the run that Relatch started together with Glue's retries of it, and is over when the last of them is. */
export async function statusOf(job: Job<{ job: Located }>, { signal, now }: AttemptCall<unknown>): Promise<JobStatus> {
  const api = new GlueApi(job.request.job, signal);
  const id = latestRunOf(job);
  const known = await api.run(id);
  if (!known) {
    const { missingSince = now() } = memoSchema.parse(job.memo);
    if (now() - missingSince < LAG_MS) return { state: 'active', memo: { run: id, missingSince } };
    return { state: 'lost', message: `Glue no longer has run ${id} of job ${job.request.job.name}.` };
  }

  const run = await lastRetryOf(api, known, now());
  const { Id = id, JobRunState: state = '', ErrorMessage, CompletedOn } = run;
  const seen = { url: runUrl(job.request.job, Id), endedAt: CompletedOn?.getTime() };
  if (state === 'SUCCEEDED') return { state: 'succeeded', ...seen };
  const name = FAILURES.get(state);
  if (!name || (await awaitsRetry(api, run, now()))) return { state: 'active', url: seen.url, memo: { run: Id } };

  const message = [`Run ${Id} ended as ${state}`, ErrorMessage].filter(Boolean).join(': ');
  if (state === 'FAILED' && !run.Attempt && AT_LIMIT.test(ErrorMessage ?? '')) {
    return { state: 'failed', ...seen, neverBegan: true, error: { name: 'ConcurrencyLimit', message } };
  }
  return { state: state === 'STOPPED' ? 'cancelled' : 'failed', ...seen, error: { name, message } };
}

async function lastRetryOf(api: GlueApi, first: JobRun, now: number): Promise<JobRun> {
  if (!RETRIED.includes(first.JobRunState ?? '')) return first;
  const runs = await api.runsSince(first.StartedOn?.getTime() ?? now);
  const root = (run: JobRun) => run.Id?.replace(/_attempt_\d+$/, '');
  // Oldest first, so each retry comes after the run that it repeats.
  return runs.reduce((last, run) => {
    const follows =
      run.PreviousRunId === last.Id || (root(run) === root(last) && (run.Attempt ?? 0) > (last.Attempt ?? 0));
    return follows ? run : last;
  }, first);
}

/** A failed run shows before its retry does. An attempt of ours that began in between would run beside that retry. */
async function awaitsRetry(api: GlueApi, run: JobRun, now: number): Promise<boolean> {
  const endedAt = (run.CompletedOn ?? run.LastModifiedOn)?.getTime() ?? 0;
  if (!RETRIED.includes(run.JobRunState ?? '') || now - endedAt >= RETRY_MS) return false;
  return (run.Attempt ?? 0) < ((await api.job())?.MaxRetries ?? 0);
}
