import type { TriggerRule } from '../dag/task.js';
import type { TaskRecord } from '../format/task-record.js';

export type RuleVerdict = 'runs' | 'skipped' | 'upstream_failed';

/** What a trigger rule makes of the ends of a task's direct upstream tasks. */
export function applyTriggerRule(rule: TriggerRule, upstream: readonly TaskRecord[]): RuleVerdict {
  if (upstream.length === 0) return 'runs';
  const count = (ending: Ending) => upstream.filter((task) => endingOf(task) === ending).length;
  const [succeeded, skipped, failed] = [count('succeeded'), count('skipped'), count('failed')];
  const unmet = failed > 0 ? 'upstream_failed' : 'skipped';
  switch (rule) {
    case 'all_success':
      return failed + skipped === 0 ? 'runs' : unmet;
    case 'all_done':
      return 'runs';
    case 'none_failed':
      return failed === 0 ? 'runs' : unmet;
    case 'none_failed_min_one_success':
      return failed === 0 && succeeded > 0 ? 'runs' : unmet;
    case 'one_success':
      return succeeded > 0 ? 'runs' : unmet;
    case 'one_failed':
      return failed > 0 ? 'runs' : 'skipped';
    case 'all_failed':
      return succeeded + skipped === 0 ? 'runs' : 'skipped';
  }
}

type Ending = 'succeeded' | 'skipped' | 'failed';

/** A task that a backfill left out counts as done, so that those after it still run. */
function endingOf({ state, leftOut }: TaskRecord): Ending {
  if (state === 'skipped') return leftOut ? 'succeeded' : 'skipped';
  return state === 'succeeded' ? state : 'failed';
}

/** Why the task is skipped, once `applyTriggerRule` has said that it is. */
export function unmetRule(rule: TriggerRule, upstream: readonly TaskRecord[]): string {
  const first = (...endings: Ending[]) => upstream.find((task) => endings.includes(endingOf(task)))?.task;
  const because = (cause: string) => `Its trigger rule is ${rule}, and ${cause}.`;
  if (rule === 'all_success') return because(`"${first('skipped')}" was skipped`);
  if (rule === 'all_failed') return because(`"${first('succeeded', 'skipped')}" did not fail`);
  return because(`none of the tasks that it follows ${rule === 'one_failed' ? 'failed' : 'succeeded'}`);
}
