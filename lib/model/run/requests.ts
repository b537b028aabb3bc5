import { Refusal, refusal } from '../errors.js';
import type { RunRecord } from '../format/run-record.js';
import { remedy } from '../remedies.js';
import { nodeOf } from './nodes.js';

// What a person's request about one task must pass.

const REQUESTS_KEPT = 20;

export function withRequest(run: RunRecord, requestId: string): RunRecord {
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
