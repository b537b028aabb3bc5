import { indexOf, isItem, itemId, nodeIdOf } from '../dag/ids.js';
import { Refusal } from '../errors.js';
import type { TaskState } from '../format/common.js';
import type { ItemList, PassMode } from '../format/items.js';
import type { RunRecord } from '../format/run-record.js';
import type { TaskRecord } from '../format/task-record.js';
import { mayHaveJob } from '../job/attempts.js';
import { enteredRetiredTask, stoppedTask } from '../job/entry.js';
import { cancelledTask } from './cancel-task.js';
import type { ItemsAtRest } from './pass.js';
import { enteredAs, nextFor, prerequisitesOf, type Situation } from './ready.js';
import { taskStateIn } from './run.js';
import { isOver } from './states.js';
import { isCurrent, isSettled, isSuperseded } from './tries.js';

// What a pass does with the items of one index.

export interface IndexOfPass extends Situation {
  mode: PassMode;
  members: readonly string[];
  list: ItemList | undefined;
  index: number;
  /** The index's records, by item id. */
  records: ReadonlyMap<string, TaskRecord | undefined>;
}

/** The list whose items count in the run. */
export function listOf(run: RunRecord, head: TaskRecord | undefined): ItemList | undefined {
  return head && !isSuperseded(run, head) ? head.items?.list : undefined;
}

/**
 * An item's record as this list sees it. One that was made for another list keeps its attempts, but is of no start and no
 * generation, even if a person has marked it since. So no item takes an old item's result.
 */
export function asItemOf<Task extends TaskRecord>(
  list: ItemList | undefined,
  stored: Task | undefined,
): Task | undefined {
  return !stored || !list || stored.item?.list === list.id
    ? stored
    : { ...stored, tryId: { generation: -1, startId: '' } };
}

/** The run as a mapped task's items see it: once their head has ended, none of them is still to come. */
export function runOfItems(run: RunRecord, head: TaskRecord | undefined): RunRecord {
  return isOver(taskStateIn(run, head)) && !isOver(run.state) ? { ...run, state: 'cancelled' } : run;
}

export function itemStateIn(run: RunRecord, head: TaskRecord | undefined, stored: TaskRecord | undefined): TaskState {
  return taskStateIn(runOfItems(run, head), asItemOf(listOf(run, head), stored));
}

/** The state of a task or an item. For an item, `records` has its head too. */
export function stateAmong(run: RunRecord, records: ReadonlyMap<string, TaskRecord>, id: string): TaskState {
  const stored = records.get(id);
  return isItem(id) ? itemStateIn(run, records.get(nodeIdOf(id)), stored) : taskStateIn(run, stored);
}

/** For an id that a person has given. An item of an earlier list can be named until there is a new one. */
export function checkItemExists(
  run: RunRecord,
  head: TaskRecord | undefined,
  id: string,
  stored: TaskRecord | undefined,
) {
  const [index, list] = [indexOf(id), listOf(run, head)];
  if (index === undefined || (list ? index < list.size : stored)) return;
  const has = list?.size ? `Its items are numbered from 0 to ${list.size - 1}.` : 'It has no items in this run.';
  throw new Refusal('UnknownTask', `Task "${nodeIdOf(id)}" has no item ${index}. ${has}`);
}

/** The record to store for an item, or undefined to leave it. In a `cancel` pass it may be one that has an execution. */
export function nextForItem(id: string, at: IndexOfPass): TaskRecord | undefined {
  const { mode, run, dag, list, now } = at;
  const stored = at.records.get(id);
  if (mode === 'work') {
    const recordOf = (item: string) => asItemOf(list, at.records.get(item));
    if (isSettled(run, recordOf(id))) return undefined;
    const before = prerequisitesOf(run, dag, id).map(recordOf);
    const prerequisites = before.every((task): task is TaskRecord => isSettled(run, task)) ? before : undefined;
    return nextFor(id, recordOf(id), { ...at, prerequisites, past: undefined });
  }
  if (!stored) return undefined;
  if (run.stop) return stoppedTask(run, stored, now);
  // With no list to go on with, whatever runs next takes this item's place. So its job is awaited, even with `wait: false`,
  // and even if a `rerunFrom` of another task leaves the item alone.
  const isReplaced = mode === 'follow' && !list && mayHaveJob(stored);
  const following = isReplaced ? { ...run, leftAlone: undefined } : run;
  const entered =
    isReplaced && stored.state === 'succeeded'
      ? { ...enteredRetiredTask(following, stored, now), ready: undefined }
      : enteredAs(id, stored, { ...at, run: following });
  if (isOver(entered.state)) return undefined;
  if (mode === 'cancel')
    return stored.cancel?.ofTask && isCurrent(run, stored) ? stored : cancelledTask(run, id, stored, now);
  if (mayHaveJob(entered)) return { ...entered, state: 'running' };
  return stored.state === 'running' ? { ...entered, state: 'pending', ready: undefined } : undefined;
}

/** Undefined while the pass has something to do, or to wait for, at this index. It needs none of the records rewritten. */
export function itemsAtRest(at: IndexOfPass): ItemsAtRest | undefined {
  const { mode, run, members, list, index } = at;
  const resting = new Map<string, TaskRecord>();
  for (const member of members) {
    const id = itemId(member, index);
    const stored = at.records.get(id);
    const entered = enteredAs(id, mode === 'work' ? asItemOf(list, stored) : stored, at);
    if (stored?.launch || (mode === 'work' ? !isOver(entered.state) : nextForItem(id, at))) return undefined;
    // A stop leaves an end of an earlier start as it is, and so the item is shown.
    const item = run.stop && stored && !isSuperseded(run, stored) ? stored : entered;
    const isKept = isOver(item.state) && asItemOf(list, stored) === stored;
    resting.set(member, isKept ? item : { ...item, state: 'cancelled' });
  }
  return resting;
}
