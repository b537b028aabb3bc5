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
import { eachItem, getTasks, type StoredTask } from '../../store/tasks.js';
import type { ControlContext } from '../context.js';
import { save } from '../job/save.js';

/** A record to store, and the one that it replaces. */
export type TaskChange = [task: TaskRecord, before: StoredTask | undefined];

/**
 * Marks one item, or all those of a task, and gives what follows for the heads. The items may be too many for one write.
 * If this is cut short, the same mark sent again does the rest.
 */
export async function markItems(context: ControlContext, run: StoredRun, id: string, state: 'succeeded' | 'failed') {
  const { table } = context;
  const [task, index] = [nodeIdOf(id), indexOf(id)];
  const [head] = await getTasks(table, run, [task]);
  if (!head) return [];
  const list = listOf(run, head);
  const isDue = (stored: TaskRecord | undefined) =>
    index !== undefined || mayHaveJob(stored ?? head) || ![state, 'skipped'].includes(itemStateIn(run, head, stored));
  for await (const { index: at, stored } of eachItem(
    table,
    head,
    index === undefined ? (list?.size ?? 0) : index + 1,
    index,
  )) {
    if (!isDue(stored)) continue;
    const marked = markedTask(run, itemId(task, at), asItemOf(list, stored), head.settings, state, context.now());
    await save(context, await withListValue(table, marked, list), stored, checkRun(run));
  }

  const changes: TaskChange[] = [];
  if (list && isOver(head.state)) {
    changes.push([
      endedHead(run, head, await recount(context, run, head, list.size), head.state === 'cancelled'),
      head,
    ]);
  }
  const [leader] = await getTasks(table, run, [leaderOf(run, id)]);
  if (leader && !isOver(leader.state)) changes.push([withPassOutdated(leader), leader]);
  return changes;
}

async function recount({ table }: ControlContext, run: StoredRun, head: TaskRecord, size: number): Promise<Tally> {
  let tally = EMPTY_TALLY;
  for await (const { index, stored } of eachItem(table, head, size)) {
    const state = itemStateIn({ ...run, state: 'cancelled' }, head, stored);
    tally = withItemCounted(tally, { ...(stored ?? head), task: itemId(head.task, index), state });
  }
  return tally;
}
