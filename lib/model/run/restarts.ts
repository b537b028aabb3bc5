import type { ErrorInfo } from '../errors.js';
import type { Execution } from '../format/common.js';
import { WRONG_PROTOCOL } from '../format/payloads.js';
import type { TaskRecord } from '../format/task-record.js';
import { liveJob, mayHaveJob, withUnknownOutcome } from '../job/attempts.js';
import { DAY, MINUTE } from '../time/time.js';

// What has become of an execution, and when one that has died is replaced.

/** What Step Functions says of an execution. */
export interface Described {
  status: string;
  redrive: number;
  error?: string;
}

/** `stopped` is a person's doing and cancels jobs. `dead` is a crash, which cancels nothing. */
export type ExecutionHealth = 'alive' | 'unstarted' | 'stopped' | 'dead';

/** DescribeExecution is eventually consistent: it can miss a new execution, or show one as it was before a redrive. */
export function healthOf(execution: Execution, described: Described | undefined, now: number): ExecutionHealth {
  if (!described) {
    if (execution.launched) return 'unstarted';
    return now - execution.since < MINUTE ? 'alive' : 'dead';
  }
  if (described.status === 'RUNNING' || described.redrive < execution.redrive) return 'alive';
  return described.status === 'ABORTED' && !described.error?.startsWith('Relatch.') ? 'stopped' : 'dead';
}

const QUICK_RESTARTS = 3;
const MOST_RESTARTS = 5;
/** About a day of sweeps. */
const MOST_RESTARTS_IN_UPGRADE = 300;
/** Just under the time between two sweeps. */
const RESTART_PAUSE = 4 * MINUTE;

/** Each death's event starts the next execution at once, so without a pause a lasting fault would make a tight loop. */
export function isRestartDue({ since, deaths = 0 }: { since: number; deaths?: number }, now: number): boolean {
  return deaths < QUICK_RESTARTS || now - since >= RESTART_PAUSE;
}

/** How many of a task's executions in a row have died, the present one included, without seeing a job begin or end. */
export function deathsOf({ launch, attempt }: TaskRecord, now: number): number {
  const { since = now, deaths = 0 } = launch ?? {};
  const gotSomewhere = now - since > DAY || (attempt !== undefined && (attempt.endedAt ?? attempt.startedAt) > since);
  return gotSomewhere ? 1 : deaths + 1;
}

/** What a function from before protocols had numbers throws at a call of today's. */
export const CALL_NOT_UNDERSTOOD = 'ZodError';

/** `error` is the last execution's. An upgrade that is still under way is no fault of the task. */
export function isHopeless(deaths: number, error?: string): boolean {
  const isUpgrading = error === WRONG_PROTOCOL || error === CALL_NOT_UNDERSTOOD;
  return deaths > (isUpgrading ? MOST_RESTARTS_IN_UPGRADE : MOST_RESTARTS);
}

/** The task as its next execution finds it. It has the same start, so no failed job is repeated and no retry is spent. */
export function afterCrash(task: TaskRecord): TaskRecord {
  return { ...task, decision: liveJob(task) ? undefined : task.decision, outage: undefined };
}

/** Ends a task that nothing will follow. Its job is not cancelled, and it keeps the id for a later start. */
export function givenUp(task: TaskRecord, error: ErrorInfo): TaskRecord {
  const left = { ...task, waiting: undefined };
  return mayHaveJob(task) ? withUnknownOutcome(left, error.message) : { ...left, state: 'failed', error };
}
