import { indexOf } from '../dag/ids.js';
import type { Pass, Tally } from '../format/items.js';
import type { TaskRecord } from '../format/task-record.js';
import { capError, mayHaveJob } from '../job/attempts.js';
import { own } from '../json.js';
import { taskWithoutData } from '../redaction.js';

// The cursor of a pass, and what it counts on its way. Its size does not grow with the list.

const CAUSES_KEPT = 3;
const CAUSE_LENGTH = 400;
/** Python's, which the item's own error keeps. */
const TRACEBACK = /\nTraceback \(most recent call last\).*/s;

export const EMPTY_TALLY: Tally = { counts: {}, causes: [] };

/** The items of one index with which a pass has nothing more to do, by their task's id. */
export type ItemsAtRest = ReadonlyMap<string, TaskRecord>;

export function isComplete({ cursor, size, active }: Pass): boolean {
  return cursor >= size && active.length === 0;
}

/**
 * Counts the indexes that are at rest, and makes others active in their place. The cursor stops at `until`, or where
 * `limit` leaves no room.
 */
export function movedOn(pass: Pass, atRest: ReadonlyMap<number, ItemsAtRest>, limit: number, until = pass.size): Pass {
  // A pass takes over the active indexes of the one before it. Those that are ahead of its cursor are counted when it gets there.
  const counted = pass.active.filter((index) => atRest.has(index) && index < pass.cursor);
  const active = pass.active.filter((index) => !atRest.has(index));
  let { cursor } = pass;
  for (; cursor < Math.min(until, pass.size); cursor++) {
    if (active.includes(cursor)) continue;
    if (atRest.has(cursor)) counted.push(cursor);
    else if (active.length < limit) active.push(cursor);
    else break;
  }
  const tallies = { ...pass.tallies };
  for (const [task, item] of counted.flatMap((index) => [...(atRest.get(index) ?? [])])) {
    tallies[task] = withItemCounted(own(tallies, task) ?? EMPTY_TALLY, item);
  }
  return { ...pass, cursor, active, tallies };
}

export function withItemCounted(tally: Tally, item: TaskRecord): Tally {
  const index = indexOf(item.task) ?? 0;
  return {
    counts: { ...tally.counts, [item.state]: (tally.counts[item.state] ?? 0) + 1 },
    causes: item.state === 'failed' ? withCause(tally.causes, index, item) : tally.causes,
    withJob: tally.withJob ?? (mayHaveJob(item) ? index : undefined),
  };
}

function withCause(causes: Tally['causes'], index: number, item: TaskRecord): Tally['causes'] {
  const { error } = taskWithoutData(item);
  if (!error) return causes;
  const { name, message } = capError({ ...error, message: error.message.replace(TRACEBACK, '') }, CAUSE_LENGTH);
  if (causes.some((cause) => cause.name === name)) {
    return causes.map((cause) => (cause.name === name ? { ...cause, count: cause.count + 1 } : cause));
  }
  // A job that nobody can account for always needs a person, so it is never left out.
  return causes.length < CAUSES_KEPT || name === 'OutcomeUnknown'
    ? [...causes, { index, name, message, count: 1 }]
    : causes;
}
