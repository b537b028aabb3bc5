import { TAKEOVER } from '../format/payloads.js';
import type { Execution, RunRecord, TaskRecord } from '../format/records.js';
import { DAY, MINUTE } from '../time/time.js';

/** What Step Functions says of an execution. */
export interface Described {
  status: string;
  redrive: number;
  error?: string;
}

/** `stopped` is a person's doing and cancels jobs. `dead` is a crash and `replaced` is a takeover; neither does. */
export type ExecutionHealth = 'alive' | 'unstarted' | 'stopped' | 'replaced' | 'dead';

/** DescribeExecution is eventually consistent: it can miss a new execution, or show one as it was before a redrive. */
export function healthOf(execution: Execution, described: Described | undefined, now: number): ExecutionHealth {
  if (!described) {
    if (execution.launched) return 'unstarted';
    return now - execution.since < MINUTE ? 'alive' : 'dead';
  }
  if (execution.outdated && described.status === 'RUNNING' && described.redrive > execution.redrive) return 'replaced';
  if (described.status === 'RUNNING' || described.redrive < execution.redrive) return 'alive';
  if (described.status !== 'ABORTED') return 'dead';
  return described.error === TAKEOVER ? 'replaced' : 'stopped';
}

/** Whether the run's execution lived long, or saw a job begin or end, before it died. Then its death is no crash loop. */
export function gotSomewhere({ execution }: RunRecord, tasks: readonly TaskRecord[], now: number): boolean {
  const since = execution?.since ?? now;
  return now - since > DAY || tasks.some(({ attempt }) => attempt && (attempt.endedAt ?? attempt.startedAt) > since);
}
