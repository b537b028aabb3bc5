import { nodeIdOf } from '../../model/dag/ids.js';
import type { TaskKey, TaskState } from '../../model/format/common.js';
import type { ItemDocument } from '../../model/run/documents.js';
import type { Table } from '../../store/table.js';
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
