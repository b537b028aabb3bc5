import { itemId } from '../../model/dag/ids.js';
import { forEach } from '../../model/each.js';
import type { Pass, PassMode } from '../../model/format/items.js';
import { type IndexOfPass, itemsAtRest, nextForItem } from '../../model/run/items.js';
import type { ItemsAtRest } from '../../model/run/pass.js';
import { hasExecution } from '../../model/run/tries.js';
import { ignoreConflict, WriteConflict } from '../../store/conflicts.js';
import { withListValue } from '../../store/lists.js';
import { getTasks, listItems } from '../../store/tasks.js';
import type { Mapping } from './mapping.js';
import { keepRunning, storeAndLaunch } from './schedule-task.js';

// The scheduler's work on the items at some indexes of a list. The pass says at which.

/** By index. */
export type AtRest = Map<number, ItemsAtRest>;

/** Starts what is due at each index, and gives those that have nothing more to do. */
export async function scheduleIndexes(mapping: Mapping, mode: PassMode, indexes: readonly number[]): Promise<AtRest> {
  const atRest: AtRest = new Map();
  let hasConflict = false;
  await forEach(indexes, async (index) => {
    const items = await scheduleIndex(mapping, mode, index).catch((error: unknown) => {
      hasConflict = true;
      return ignoreConflict(error);
    });
    if (items) atRest.set(index, items);
  });
  if (hasConflict) throw new WriteConflict('The run or one of its items has changed.');
  return atRest;
}

/** All of the index is read after the item that ended was stored, so of two siblings that end at once, one sees both. */
async function scheduleIndex(mapping: Mapping, mode: PassMode, index: number): Promise<ItemsAtRest | undefined> {
  const { advance, members, list } = mapping;
  const { context, run } = advance;
  const ids = members.map((member) => itemId(member, index));
  const read = await getTasks(context.table, run, ids);
  const records = new Map(ids.map((id, place) => [id, read[place]]));
  const at: IndexOfPass = { ...mapping.situation, mode, members, list, index, records };
  for (const id of itemsAtRest(at) ? [] : ids) {
    const stored = records.get(id);
    const isToCancel = mode === 'cancel' && !run.stop && !stored?.cancel?.ofTask;
    if (stored && hasExecution(run, stored) && !isToCancel) {
      records.set(id, await keepRunning(advance, stored));
      continue;
    }
    const next = nextForItem(id, at);
    const item = next && mode === 'work' ? await withListValue(context.table, next, list) : next;
    if (item) records.set(id, await storeAndLaunch(advance, item, stored));
  }
  return itemsAtRest(at);
}

/** Adds to `atRest` the indexes from the cursor on that need nothing done. */
export async function lookAhead(
  mapping: Mapping,
  { mode, cursor }: Pass,
  until: number,
  atRest: AtRest,
): Promise<void> {
  const { advance, members, list, situation } = mapping;
  if (cursor >= until) return;
  const readPage = (task: string) => listItems(advance.context.table, { ...advance.run, task }, cursor, until);
  const records = new Map((await Promise.all(members.map(readPage))).flat().map((item) => [item.task, item]));
  for (let index = cursor; index < until; index++) {
    const items = itemsAtRest({ ...situation, mode, members, list, index, records });
    if (items) atRest.set(index, items);
  }
}
