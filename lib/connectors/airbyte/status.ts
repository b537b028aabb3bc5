import type { JobStatus } from '../connector.js';
import type { AirbyteJob } from './api.js';

/** `incomplete` is the pause between Airbyte's own attempts, after which the job may yet succeed. */
export function isKnownActive(job: AirbyteJob): boolean {
  return ['pending', 'queued', 'running', 'incomplete'].includes(job.status);
}

export function isJobOver(job: AirbyteJob): boolean {
  return ['succeeded', 'failed', 'cancelled'].includes(job.status);
}

export function statusOf(job: AirbyteJob, minRows = 0): JobStatus {
  if (!isJobOver(job)) return { state: 'active' };
  const output = { rowsSynced: count(job.rowsSynced), bytesSynced: count(job.bytesSynced) };
  const endedAt = Date.parse(job.lastUpdatedAt ?? '') || undefined;
  const subject = `Airbyte job ${job.jobId}`;
  if (job.status === 'cancelled') {
    return {
      state: 'cancelled',
      output,
      endedAt,
      error: { name: 'JobCancelled', message: `${subject} was cancelled.` },
    };
  }
  if (job.status === 'failed') {
    const message = `${subject} failed. Airbyte's API gives no reason; the connection's timeline has the logs.`;
    return { state: 'failed', output, endedAt, error: { name: 'JobFailed', message } };
  }
  if (Number(output.rowsSynced) < minRows) {
    const message = `${subject} synced ${output.rowsSynced} rows, and minRows is ${minRows}.`;
    return { state: 'failed', output, endedAt, error: { name: 'TooFewRows', message } };
  }
  return { state: 'succeeded', output, endedAt };
}

/** Airbyte leaves out a count that it never recorded. One that a number would round stays text. */
function count(digits: string | null | undefined): number | string {
  const value = Number(digits ?? 0);
  return Number.isSafeInteger(value) ? value : String(digits);
}
