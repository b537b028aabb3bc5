import type { Execution } from '../format/records.js';
import { MINUTE } from '../time/time.js';

/** What Step Functions says of an execution. */
export interface Described {
  status: string;
  redrive: number;
}

/** `stopped` is a person's doing and cancels jobs; `dead` is a crash and never does. */
export type Fate = 'alive' | 'unstarted' | 'stopped' | 'dead';

/** DescribeExecution is eventually consistent: it can miss a new execution, or show one as it was before a redrive. */
export function fateOf(execution: Execution, described: Described | undefined, now: number): Fate {
  if (!described) {
    if (execution.launched) return 'unstarted';
    return now - execution.since < MINUTE ? 'alive' : 'dead';
  }
  if (described.status === 'RUNNING' || described.redrive < execution.redrive) return 'alive';
  return described.status === 'ABORTED' ? 'stopped' : 'dead';
}
