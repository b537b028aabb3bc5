import type { Origin, RunRecord, TaskRecord } from '../format/records.js';
import type { JobStatus } from '../job/answers.js';
import { isStale } from '../job/attempts.js';
import { followsFailure } from '../job/sending.js';
import { backfillBehind } from './ownership.js';

// A run that `triggerDag` starts is that task's job.

/** What a `triggerDag` task adds to its options: who it is, and whether the other run is to start afresh. */
export function triggerFrom(run: RunRecord, task: TaskRecord): { origin: Origin; rerun: boolean } {
  const origin = { dag: run.dag, logicalDate: run.logicalDate, task: task.task, backfill: backfillBehind(run) };
  const { attempt, generation, settings } = task;
  if (!attempt || isStale(task, attempt)) return { origin, rerun: generation > 0 };
  // An attempt that was refused has not done the rerun that it was for.
  if (attempt.jobId === undefined) return { origin, rerun: Object(attempt.request).rerun === true };
  return { origin, rerun: !settings.durable && !followsFailure(task) };
}

export function statusOfTriggered(run: RunRecord | undefined): JobStatus {
  if (!run) return { state: 'lost', message: 'The triggered run is no longer in the table.' };
  const { dag, logicalDate, state, endedAt, error, taskStates = {} } = run;
  if (state === 'pending' || state === 'running') return { state: 'active' };
  if (state === 'succeeded') return { state, endedAt };
  const failed = Object.keys(taskStates).filter((id) => taskStates[id] === 'failed');
  const cause = error ? ` ${error.message}` : failed.length > 0 ? ` Its failed tasks: ${failed.join(', ')}.` : '';
  const end = state === 'failed' ? 'failed' : 'was cancelled';
  const message = `The run of "${dag}" for ${logicalDate} ${end}.${cause} To see it: relatch show ${dag} ${logicalDate}`;
  return { state, endedAt, error: { name: 'TriggeredRunFailed', message } };
}
