import type { TriggerRule } from '../dag/task.js';
import type { RunRecord, TaskRecord } from '../format/records.js';
import { isSettled } from '../run/ownership.js';
import { taskStateIn } from '../run/run.js';
import { isOver } from '../run/states.js';

export type Gate = 'open' | 'wait' | 'skipped' | 'upstream_failed';

/** What the task's direct upstream tasks allow. */
export function upstreamGate(run: RunRecord, rule: TriggerRule, upstream: (TaskRecord | undefined)[]): Gate {
  if (!upstream.every((task): task is TaskRecord => isSettled(run, task))) return 'wait';
  const failed = upstream.some(({ state }) => state !== 'succeeded' && state !== 'skipped');
  if (rule === 'all_done') return 'open';
  if (rule === 'one_failed') return failed ? 'open' : 'skipped';
  if (failed) return 'upstream_failed';
  return upstream.some(({ state, leftOut }) => state === 'skipped' && !leftOut) ? 'skipped' : 'open';
}

/**
 * What the same task in the previous run allows. Waiting for a run that holds no slot could deadlock, since this run
 * may hold the slot that it needs.
 */
export function pastGate(previous: RunRecord, task: TaskRecord | undefined): Gate {
  const state = taskStateIn(previous, task);
  if (state === 'succeeded' || state === 'skipped') return 'open';
  return previous.state === 'running' && !isOver(state) ? 'wait' : 'upstream_failed';
}
