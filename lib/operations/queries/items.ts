import { indexOf, nodeIdOf } from '../../model/dag/ids.js';
import { Refusal } from '../../model/errors.js';
import type { TaskKey, TaskState } from '../../model/format/common.js';
import { type ItemDocument, itemDocument } from '../../model/run/documents.js';
import { stateAmong } from '../../model/run/items.js';
import { failedUpstream } from '../../model/run/nodes.js';
import { getListValue } from '../../store/lists.js';
import type { Table } from '../../store/table.js';
import { listTasksAround } from '../../store/tasks.js';
import { readNamedTask, requireRun, viewItems } from '../../store/views.js';

export interface ItemsPage {
  items: ItemDocument[];
  next: number | null;
}

export async function readItemsPage(
  table: Table,
  key: TaskKey,
  { state, from, limit }: { state?: TaskState; from: number; limit: number },
): Promise<ItemsPage> {
  const run = await requireRun(table, key);
  const { stored: head } = await readNamedTask(table, run, nodeIdOf(key.task));
  const items: ItemDocument[] = [];
  for await (const item of viewItems(table, run, head, {}, from)) {
    if (state !== undefined && item.state !== state) continue;
    if (items.length === limit) return { items, next: item.index };
    items.push(item);
  }
  return { items, next: null };
}

/** `keptBackBy` is the task or the item whose failure kept it from running. */
export async function readItem(table: Table, key: TaskKey): Promise<ItemDocument & { keptBackBy?: string }> {
  const run = await requireRun(table, key);
  const { stored, head, list } = await readNamedTask(table, run, key.task);
  const index = indexOf(key.task);
  if (index === undefined || !head || !list) throw new Refusal('UnknownTask', `This run has no item "${key.task}".`);
  const item = itemDocument(run, head, index, await getListValue(table, list, index), stored);
  if (item.state !== 'upstream_failed') return item;
  const around = new Map((await listTasksAround(table, run, key.task)).map((task) => [task.task, task]));
  return { ...item, keptBackBy: failedUpstream(run, key.task, (id) => stateAmong(run, around, id)) };
}
