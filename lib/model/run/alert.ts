import type { AlertRecord } from '../format/records.js';
import type { RunDocument } from './documents.js';

const TASKS_SHOWN = 10;

export function hasUnknownOutcome(run: RunDocument): boolean {
  return Object.values(run.tasks).some(({ state, error }) => state === 'failed' && error?.name === 'OutcomeUnknown');
}

/** The message for a run that failed, or that was stopped with a job still unaccounted for. */
export function alertFor(name: string, run: RunDocument, id: string, now: number): AlertRecord | undefined {
  const failed = Object.entries(run.tasks).filter(([, task]) => task.error && task.state === 'failed');
  if (run.state !== 'failed' && !hasUnknownOutcome(run)) return undefined;
  const { dag, logicalDate, state, error, execution } = run;
  const message = {
    version: 1,
    id,
    name,
    dag,
    logicalDate,
    state,
    error,
    failedTasks: failed.length,
    tasks: failed.slice(0, TASKS_SHOWN).map(([task, { jobId, url, error }]) => ({ task, jobId, url, error })),
    execution,
    continueWith: `relatch --name ${name} run ${dag} --date ${logicalDate}`,
  };
  return {
    id,
    at: now,
    subject: `Relatch: ${dag} ${state} for ${logicalDate}`,
    message: JSON.stringify(message, null, 2),
  };
}
