import { indexOf, nodeIdOf } from '../../model/dag/ids.js';
import { findSpec, mappingOf } from '../../model/dag/manifest.js';
import type { Pass, PassMode } from '../../model/format/items.js';
import type { TaskRecord } from '../../model/format/task-record.js';
import { USUAL_ACTIVE_ITEMS } from '../../model/limits.js';
import { headInPass, openedHead, passKey, withPass } from '../../model/run/heads.js';
import { isComplete, movedOn } from '../../model/run/pass.js';
import { ignoreConflict, WriteConflict } from '../../store/conflicts.js';
import { listLaunched } from '../../store/launches.js';
import { getTask, type StoredTask, saveTask } from '../../store/tasks.js';
import { backOffAfterConflict } from './contention.js';
import type { Mapping } from './mapping.js';
import { type AtRest, lookAhead, scheduleIndexes } from './schedule-items.js';

// Goes through the items of a mapping. An index is stored as active before any of its items starts, so after a crash the
// next advance knows where to look, and the end of an item reads only its own index and the next.

/** In a continued run, the cursor passes over finished items in pages that grow from the first size to the second. */
const [FIRST_PAGE, LONGEST_PAGE] = [8, 200];

/** The stored pass, unless it is of another mode or was begun before the run last changed. */
export function currentPass({ advance, members, leader, list }: Mapping, mode: PassMode): Pass | undefined {
  const pass = leader?.items?.pass;
  return pass?.key === passKey(advance.run, members, mode, list) ? pass : undefined;
}

/**
 * Takes the pass as far as it can go now, and gives it if it is then complete. Each round counts the indexes that are at
 * rest, makes others active in their place, and schedules those. A new pass is stored with `leader`, that head's next record.
 */
export async function runPass(mapping: Mapping, mode: PassMode, leader?: TaskRecord): Promise<Pass | undefined> {
  const going = currentPass(mapping, mode);
  let pass = going ?? (await beginPass(mapping, mode, leader));
  let atRest = await scheduleIndexes(mapping, mode, going ? indexesToSchedule(mapping, pass) : pass.active);
  let pageSize = 0;
  for (;;) {
    const pageEnd = pageSize > 0 ? Math.min(pass.cursor + pageSize, pass.size) : undefined;
    if (pageEnd !== undefined) await lookAhead(mapping, pass, pageEnd, atRest);
    const moved = await moveCursor(mapping, pass.id, atRest, pageEnd);
    pass = moved.pass;
    if (isComplete(pass)) return pass;

    const needsNextPage = pageEnd !== undefined && pageEnd <= pass.cursor && pass.cursor < pass.size;
    if (moved.admitted.length === 0 && !needsNextPage) return undefined;
    atRest = await scheduleIndexes(mapping, mode, moved.admitted);
    // An index that is at rest as soon as it is active has ended before, and so most likely have those after it.
    if (atRest.size > 0 || pageSize > 0) pageSize = Math.min(Math.max(2 * pageSize, FIRST_PAGE), LONGEST_PAGE);
  }
}

/** It takes over the indexes that were going, so that their jobs are followed at once, wherever they are in the list. */
async function beginPass(mapping: Mapping, mode: PassMode, leader: TaskRecord | undefined): Promise<Pass> {
  const { advance, members, heads, list, situation } = mapping;
  const launched = mapping.mayHaveJobs ? await listLaunched(advance.context.table, advance.run) : [];
  const going = [...heads.flatMap((head) => head?.items?.pass?.active ?? []), ...indexesAmong(launched, members)];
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
  const changed = indexesAmong(advance.tasks ?? [], members);
  return changed.length > 0 && changed.every((index) => active.includes(index)) ? changed : active;
}

/** The indexes of those ids that name an item of these tasks. */
function indexesAmong(ids: readonly string[], members: readonly string[]): number[] {
  return ids.flatMap((id) => (members.includes(nodeIdOf(id)) ? (indexOf(id) ?? []) : []));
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
