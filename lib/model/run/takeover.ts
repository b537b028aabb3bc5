import type { TaskSpec } from '../dag/manifest.js';
import type { RunRecord, TaskRecord } from '../format/records.js';
import type { Move } from '../job/rule.js';
import { SECOND } from '../time/time.js';
import { hasTask } from './ownership.js';

/** With the waits below, about an hour of them. */
const MOST_TAKEOVERS = 65;

/** Whether the deployed version of a task can begin in this run: the run has every task that it reads. */
export function fitsRun(run: RunRecord, spec: TaskSpec): boolean {
  return spec.uses.tasks.every((id) => hasTask(run, id));
}

/**
 * For a task that the run's graph and the deployed dag disagree about. A new execution gets the deployed graph; but
 * CloudFormation updates functions and machines one after another, and until it is done that one disagrees too.
 */
export function movingOn(run: RunRecord, task: TaskRecord, now: number): Move {
  const { takeovers = 0, execution } = run;
  if (takeovers >= MOST_TAKEOVERS) {
    const message =
      "The dag's state machine and the functions have disagreed about this task for an hour. " +
      'Finish or roll back the deployment, and start the run again.';
    return { task: { ...task, state: 'failed', error: { name: 'DeploymentUnfinished', message } } };
  }
  const wait = Math.min(60, 5 * takeovers) - (now - (execution?.since ?? 0)) / SECOND;
  return wait > 0 ? { task, wait } : { task, call: 'takeover' };
}
