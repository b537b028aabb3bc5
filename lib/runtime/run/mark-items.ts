import { indexOf, itemId, nodeIdOf } from '../../model/dag/ids.js';
import type { Tally } from '../../model/format/items.js';
import type { TaskRecord } from '../../model/format/task-record.js';
import { mayHaveJob } from '../../model/job/attempts.js';
import { markedTask } from '../../model/job/entry.js';
import { endedHead, withPassOutdated } from '../../model/run/heads.js';
import { asItemOf, itemStateIn, listOf } from '../../model/run/items.js';
import { leaderOf } from '../../model/run/nodes.js';
import { EMPTY_TALLY, withItemCounted } from '../../model/run/pass.js';
import { isOver } from '../../model/run/states.js';
import { withListValue } from '../../store/lists.js';
import { checkRun, type StoredRun } from '../../store/runs.js';
import { eachItem, getTask, type StoredTask } from '../../store/tasks.js';
import type { ControlContext } from '../context.js';
import { save } from '../job/save.js';

/** A record to store, and the one that it replaces. */
export type TaskChange = [task: TaskRecord, before: StoredTask | undefined];

/**
 * Marks one item, or all those of a task, and gives what follows for the heads. The items may be too many for one write.
 * If this is cut short, the same mark sent again does the rest.
 */
export async function markItems(
  context: ControlContext,
  run: StoredRun,
  id: string,
  state: 'succeeded' | 'failed',
  checkNotRunning: (item: TaskRecord | undefined) => Promise<void>,
): Promise<TaskChange[]> {
  const [task, named] = [nodeIdOf(id), indexOf(id)];
  const head = await getTask(context.table, { ...run, task });
  if (!head) return [];
  const list = listOf(run, head);
  const isDue = (stored: TaskRecord | undefined) =>
    named !== undefined || mayHaveJob(stored ?? head) || ![state, 'skipped'].includes(itemStateIn(run, head, stored));
  const until = named === undefined ? (list?.size ?? 0) : named + 1;
  for await (const { index, stored } of eachItem(context.table, head, until, named)) {
    if (!isDue(stored)) continue;
    // The pass may have started it since the caller looked.
    await checkNotRunning(stored);
    const marked = markedTask(run, itemId(task, index), asItemOf(list, stored), head.settings, state, context.now());
    await save(context, await withListValue(context.table, marked, list), stored, checkRun(run));
  }
  return headsAfterMark(context, run, task);
}

/**
 * The heads are read after the items were written, because a pass may have counted an item as it was and then ended.
 * The leader comes first, as it is the last to end.
 */
async function headsAfterMark(context: ControlContext, run: StoredRun, task: string): Promise<TaskChange[]> {
  const leader = await getTask(context.table, { ...run, task: leaderOf(run, task) });
  const head = leader?.task === task ? leader : await getTask(context.table, { ...run, task });
  const list = listOf(run, head);
  const changes: TaskChange[] = leader && !isOver(leader.state) ? [[withPassOutdated(leader), leader]] : [];
  if (!head || !list || !isOver(head.state)) return changes;
  const tally = await recount(context, run, head, list.size);
  return [...changes, [endedHead(run, head, tally, head.state === 'cancelled'), head]];
}

async function recount({ table }: ControlContext, run: StoredRun, head: TaskRecord, size: number): Promise<Tally> {
  let tally = EMPTY_TALLY;
  for await (const { index, stored } of eachItem(table, head, size)) {
    const state = itemStateIn({ ...run, state: 'cancelled' }, head, stored);
    tally = withItemCounted(tally, { ...(stored ?? head), task: itemId(head.task, index), state });
  }
  return tally;
}
