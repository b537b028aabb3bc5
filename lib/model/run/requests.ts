import { Refusal, refusal } from '../errors.js';
import type { RunRecord } from '../format/run-record.js';
import { remedy } from '../remedies.js';
import { nodeOf } from './nodes.js';

// What a person's request about a run or one of its tasks must pass.

const REQUESTS_KEPT = 20;

/** Lambda may run a request again, also after a later start of the run. */
export function hasServed(run: RunRecord, requestId: string): boolean {
  return run.requests?.includes(requestId) ?? false;
}

export function withRequest<Run extends RunRecord>(run: Run, requestId: string): Run {
  return { ...run, requests: [...(run.requests ?? []), requestId].slice(-REQUESTS_KEPT) };
}

export function checkTaskInRun(run: RunRecord, task: string): void {
  const { dag, runId, graph } = run;
  if (nodeOf(run, task)) return;
  const ids = graph.map(({ id }) => id);
  throw new Refusal(
    'UnknownTask',
    `The run of "${dag}" for ${runId} has no task "${task}". Its tasks are ${ids.join(', ')}, as the dag was when it last ran.`,
  );
}

export function checkNotStopping(run: RunRecord): void {
  if (!run.stop) return;
  throw refusal(
    'RunInProgress',
    'The run is being cancelled.',
    remedy('Once it has ended, continue it', 'startRun', run),
  );
}
