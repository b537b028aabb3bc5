import type { TriggerRule } from '../dag/task.js';
import type { RunRecord, TaskRecord, Waiting } from '../format/records.js';
import { isSettled } from '../run/ownership.js';
import { taskStateIn } from '../run/run.js';
import { isOver } from '../run/states.js';

export type Gate = 'open' | 'wait' | 'skipped' | 'upstream_failed';

/** What a task finds at its gate: a way through, an end, or something to wait for. */
export type Passage = 'open' | 'upstream_failed' | { skippedBecause: string } | Waiting;

/** What the task's direct upstream tasks allow. */
export function upstreamGate(run: RunRecord, rule: TriggerRule, upstream: (TaskRecord | undefined)[]): Gate {
  if (!upstream.every((task): task is TaskRecord => isSettled(run, task))) return 'wait';
  const count = (ending: Ending) => upstream.filter((task) => endingOf(task) === ending).length;
  const [succeeded, skipped, failed] = [count('succeeded'), count('skipped'), count('failed')];
  const unmet = failed > 0 ? 'upstream_failed' : 'skipped';
  switch (rule) {
    case 'all_success':
      return failed + skipped === 0 ? 'open' : unmet;
    case 'all_done':
      return 'open';
    case 'none_failed':
      return failed === 0 ? 'open' : unmet;
    case 'none_failed_min_one_success':
      return failed === 0 && succeeded > 0 ? 'open' : unmet;
    case 'one_success':
      return succeeded > 0 ? 'open' : unmet;
    case 'one_failed':
      return failed > 0 ? 'open' : 'skipped';
    case 'all_failed':
      return succeeded + skipped === 0 ? 'open' : 'skipped';
  }
}

type Ending = 'succeeded' | 'skipped' | 'failed';

/** A task that a backfill left out counts as done, so that those after it still run. */
function endingOf({ state, leftOut }: TaskRecord): Ending {
  if (state === 'skipped') return leftOut ? 'succeeded' : 'skipped';
  return state === 'succeeded' ? state : 'failed';
}

/** Why the task is skipped, once `upstreamGate` has said that it is. */
export function unmetRule(rule: TriggerRule, upstream: (TaskRecord | undefined)[]): string {
  const first = (...endings: Ending[]) => upstream.find((task) => task && endings.includes(endingOf(task)))?.task;
  const because = (cause: string) => `Its trigger rule is ${rule}, and ${cause}.`;
  if (rule === 'all_success') return because(`"${first('skipped')}" was skipped`);
  if (rule === 'all_failed') return because(`"${first('succeeded', 'skipped')}" did not fail`);
  return because(`none of the tasks that it follows ${rule === 'one_failed' ? 'failed' : 'succeeded'}`);
}

/**
 * What the same task in the previous run allows. Waiting for a run that holds no slot could deadlock, since this run
 * may hold the slot that it needs.
 */
export function pastGate(previous: RunRecord, task: TaskRecord | undefined): Exclude<Gate, 'skipped'> {
  const state = taskStateIn(previous, task);
  if (state === 'succeeded' || state === 'skipped') return 'open';
  return previous.state === 'running' && !isOver(state) ? 'wait' : 'upstream_failed';
}
