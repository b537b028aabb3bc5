import type { TaskState } from '../../../model/format/common.js';
import { number, plural, words } from '../format.js';

// How many of a mapped task's items are in each state.

export type Counts = Record<TaskState, number>;

export const ITEM_STATES: TaskState[] = [
  'succeeded',
  'skipped',
  'failed',
  'upstream_failed',
  'cancelled',
  'running',
  'pending',
];

export const sizeOf = (counts: Counts) => ITEM_STATES.reduce((sum, state) => sum + counts[state], 0);
export const statesIn = (counts: Counts) => ITEM_STATES.filter((state) => counts[state] > 0);

export function countsText(counts: Counts): string {
  const parts = statesIn(counts).map((state) => `${number(counts[state])} ${words(state)}`);
  return parts.length === 0 ? 'no items' : `${plural(sizeOf(counts), 'item')}: ${parts.join(', ')}`;
}

/** Short enough for a box of the graph. */
export function briefCounts(counts: Counts): string {
  const size = sizeOf(counts);
  if (size === 0) return 'no items';
  const [state = 'succeeded'] = (['failed', 'upstream_failed', 'cancelled'] as const).filter(
    (each) => counts[each] > 0,
  );
  return `${number(counts[state])} of ${number(size)} ${state === 'upstream_failed' ? 'kept back' : state}`;
}

export function CountsBar({ counts }: { counts: Counts }) {
  return (
    <span class="progress" aria-hidden="true">
      {statesIn(counts)
        .filter((state) => state !== 'pending')
        .map((state) => (
          <span key={state} data-state={state} style={{ width: `${(100 * counts[state]) / sizeOf(counts)}%` }} />
        ))}
    </span>
  );
}
