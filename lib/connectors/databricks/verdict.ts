import type { Progress } from './run.js';

export type Verdict = 'active' | 'succeeded' | 'failed' | 'cancelled';

const ENDED = ['TERMINATED', 'SKIPPED', 'INTERNAL_ERROR'];

/** How it ended, in the words of the old field and of the new, as far as they are given. */
export function resultsOf({ state, status }: Progress): string[] {
  return [state?.result_state, status?.termination_details?.code].filter((word) => word !== undefined);
}

/** It is over only if every field given says so, since a result is already present while it is `TERMINATING`. */
export function verdictOf(progress: Progress): Verdict {
  const phases = [progress.state?.life_cycle_state, progress.status?.state].filter((word) => word !== undefined);
  if (phases.length === 0 || !phases.every((phase) => ENDED.includes(phase))) return 'active';
  const results = resultsOf(progress);
  if (results.length > 0 && results.every((result) => result === 'SUCCESS')) return 'succeeded';
  return ['CANCELED', 'USER_CANCELED'].includes(results[0] ?? '') ? 'cancelled' : 'failed';
}

/** Whether a task of an ended run was meant to succeed and did not, by its own fault or an upstream task's. */
export function needsRepair(task: Progress): boolean {
  return verdictOf(task) !== 'succeeded' && !['EXCLUDED', 'DISABLED'].includes(resultsOf(task)[0] ?? '');
}

export function failedItself(task: Progress): boolean {
  return verdictOf(task) === 'failed' && needsRepair(task) && !/^(UPSTREAM_|SKIPPED)/.test(resultsOf(task)[0] ?? '');
}

export function wasSkipped(progress: Progress): boolean {
  const skipped = /^(SKIPPED|MAXIMUM_CONCURRENT_RUNS_REACHED|MAX_CONCURRENT_RUNS_EXCEEDED)$/;
  return [progress.state?.life_cycle_state ?? '', ...resultsOf(progress)].some((word) => skipped.test(word));
}

export function errorNameOf(progress: Progress): string {
  if (verdictOf(progress) === 'cancelled') return 'JobCancelled';
  if (wasSkipped(progress)) return 'JobSkipped';
  return resultsOf(progress).includes('TIMEDOUT') ? 'JobTimedOut' : 'JobFailed';
}

export function messageOf({ state, status }: Progress): string {
  return status?.termination_details?.message || state?.state_message || '';
}
