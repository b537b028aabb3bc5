import { indexOf, itemId, nodeIdOf } from '../../model/dag/ids.js';
import { findSpec, mappingOf } from '../../model/dag/manifest.js';
import { forEach } from '../../model/each.js';
import type { Pass } from '../../model/format/items.js';
import type { TaskRecord } from '../../model/format/task-record.js';
import { USUAL_ACTIVE_ITEMS } from '../../model/limits.js';
import { headInPass, openedHead, passKey, withPass } from '../../model/run/heads.js';
import { type IndexOfPass, itemsAtRest, nextForItem } from '../../model/run/items.js';
import { type ItemsAtRest, isComplete, movedOn } from '../../model/run/pass.js';
import { hasExecution } from '../../model/run/tries.js';
import { ignoreConflict, WriteConflict } from '../../store/conflicts.js';
import { listLaunched } from '../../store/launches.js';
import { withListValue } from '../../store/lists.js';
import { getTask, getTasks, listItems, type StoredTask, saveTask } from '../../store/tasks.js';
import { backOffAfterConflict } from './contention.js';
import type { Mapping } from './mapping.js';
import { keepRunning, storeAndLaunch } from './schedule-task.js';

// Goes through the items of a mapping. An index is stored as active before any of its items starts, so after a crash the
// next advance knows where to look, and the end of an item reads only its own index and the next.

type Mode = Pass['mode'];
type AtRest = Map<number, ItemsAtRest>;

/** In a continued run, the cursor passes over finished items in pages that grow from the first size to the second. */
const [FIRST_PAGE, LONGEST_PAGE] = [8, 200];

export function currentPass({ advance, members, leader, list }: Mapping, mode: Mode): Pass | undefined {
  const pass = leader?.items?.pass;
  return pass?.key === passKey(advance.run, members, mode, list) ? pass : undefined;
}

/** Takes the pass as far as it can go now, and gives it if it is then complete. `leader` is that head's next record. */
export async function runPass(mapping: Mapping, mode: Mode, leader?: TaskRecord): Promise<Pass | undefined> {
  const going = currentPass(mapping, mode);
  let pass = going ?? (await beginPass(mapping, mode, leader));
  let toSchedule = going ? indexesToSchedule(mapping, pass) : pass.active;
  for (let [page, isFirst] = [0, true]; ; isFirst = false) {
    const atRest = await scheduleIndexes(mapping, mode, toSchedule);
    const hasMetFinished = page > 0 || (!isFirst && atRest.size > 0);
    page = hasMetFinished ? Math.min(2 * page || FIRST_PAGE, LONGEST_PAGE) : 0;
    const until = page > 0 ? Math.min(pass.cursor + page, pass.size) : undefined;
    if (until !== undefined) await lookAhead(mapping, pass, until, atRest);

    const moved = await moveCursor(mapping, pass.id, atRest, until);
    [pass, toSchedule] = [moved.pass, moved.admitted];
    if (isComplete(pass)) return pass;
    const isAtEndOfPage = until !== undefined && until <= pass.cursor && pass.cursor < pass.size;
    if (toSchedule.length === 0 && !isAtEndOfPage) return undefined;
  }
}

/** It takes over the indexes that were going, so that their jobs are followed at once, wherever they are in the list. */
async function beginPass(mapping: Mapping, mode: Mode, leader: TaskRecord | undefined): Promise<Pass> {
  const { advance, members, heads, list, situation } = mapping;
  const mayHaveJobs = heads.some((head) => head?.items?.mayHaveJobs);
  const launched = mayHaveJobs ? await listLaunched(advance.context.table, advance.run) : [];
  const going = [
    ...heads.flatMap((head) => head?.items?.pass?.active ?? []),
    ...launched.flatMap((id) => (members.includes(nodeIdOf(id)) ? (indexOf(id) ?? []) : [])),
  ];
  const extent = Math.max(...heads.map((head) => head?.items?.extent ?? 0));
  const size = mode !== 'follow' && list ? list.size : extent;
  const active = [...new Set(going)].filter((index) => index < size);
  const key = passKey(advance.run, members, mode, list);
  const pass = { id: advance.context.uuid(), mode, key, size, cursor: 0, active, tallies: {} };
  await mapping.update((id, stored) => {
    const isLeader = id === mapping.leaderId;
    const head = headInPass((isLeader && leader) || openedHead(id, stored, situation), mode, list);
    return isLeader ? withPass(head, pass) : head;
  });
  return pass;
}

/**
 * An item whose index is no longer active has been advanced before. That advance may have died before it started the
 * index that took its place, so all are looked at.
 */
function indexesToSchedule({ advance, members }: Mapping, { active }: Pass): number[] {
  const changed = (advance.tasks ?? []).flatMap((id) => (members.includes(nodeIdOf(id)) ? (indexOf(id) ?? []) : []));
  return changed.length > 0 && changed.every((index) => active.includes(index)) ? changed : active;
}

async function scheduleIndexes(mapping: Mapping, mode: Mode, indexes: readonly number[]): Promise<AtRest> {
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
async function scheduleIndex(mapping: Mapping, mode: Mode, index: number): Promise<ItemsAtRest | undefined> {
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
async function lookAhead(mapping: Mapping, { mode, cursor }: Pass, until: number, atRest: AtRest): Promise<void> {
  const { advance, members, list, situation } = mapping;
  if (cursor >= until) return;
  const readPage = (task: string) => listItems(advance.context.table, { ...advance.run, task }, cursor, until);
  const records = new Map((await Promise.all(members.map(readPage))).flat().map((item) => [item.task, item]));
  for (let index = cursor; index < until; index++) {
    const items = itemsAtRest({ ...situation, mode, members, list, index, records });
    if (items) atRest.set(index, items);
  }
}

/**
 * Every item's end writes the leader, so conflicts are common here, and only this write is tried again. It need not check
 * the run: whatever it makes active starts only by a write that does.
 */
async function moveCursor(mapping: Mapping, passId: string, atRest: AtRest, until: number | undefined) {
  const { context, run, records } = mapping.advance;
  const { dag } = mapping.situation;
  const spec = findSpec(dag, mapping.leaderId);
  const limit = (dag && spec && mappingOf(dag, spec)?.maxActiveItems) ?? USUAL_ACTIVE_ITEMS;
  let leader: StoredTask | undefined = mapping.leader;
  for (let rivals = 0; ; rivals = Math.min(2 * rivals + 1, limit)) {
    const before = leader?.items?.pass;
    if (!leader || before?.id !== passId) throw new WriteConflict('The pass has ended, or another has begun.');
    const pass = movedOn(before, atRest, limit, until);
    const admitted = pass.active.filter((index) => !before.active.includes(index));
    const began = context.now();
    const isSame = pass.cursor === before.cursor && pass.active.length === before.active.length;
    const saved: StoredTask | undefined = isSame
      ? leader
      : await saveTask(context.table, withPass(leader, pass), leader, began).catch(ignoreConflict);
    if (saved) {
      records.known.set(saved.task, saved);
      return { pass, admitted };
    }
    await backOffAfterConflict(context, rivals, began);
    leader = await getTask(context.table, { ...run, task: mapping.leaderId });
  }
}
