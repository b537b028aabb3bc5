import * as z from 'zod';
import { indexOf } from '../model/dag/ids.js';
import { digestOf } from '../model/digest.js';
import { forEach } from '../model/each.js';
import { jsonValue } from '../model/format/common.js';
import type { ItemList } from '../model/format/items.js';
import type { TaskRecord } from '../model/format/task-record.js';
import { type Json, jsonBytes } from '../model/json.js';
import { put } from './changes.js';
import { ignoreConflict } from './conflicts.js';
import { Recent } from './recent.js';
import type { Table } from './table.js';
import { indexKey } from './tasks.js';

// An expanded list, in chunks, so that reading one value costs the same however long the list is. A list is named by its
// content and stored before the record that refers to it, so its chunks need no transaction and never change.

const CHUNK_VALUES = 100;
const CHUNK_BYTES = 16_000;

const chunkSchema = z.object({ first: z.number(), values: z.array(jsonValue) });
type Chunk = z.output<typeof chunkSchema>;

const partitionOf = (id: string) => `list#${id}`;
const recent = new Recent<{ chunk?: Chunk }>(20);

export async function putList(table: Table, values: Json[], generation: number): Promise<ItemList> {
  const id = digestOf(values, generation);
  const chunks: Chunk[] = [];
  let bytes = 0;
  for (const [index, value] of values.entries()) {
    const last = chunks.at(-1);
    const fits = last && last.values.length < CHUNK_VALUES && bytes + jsonBytes(value) <= CHUNK_BYTES;
    bytes = (fits ? bytes : 0) + jsonBytes(value);
    if (fits) last.values.push(value);
    else chunks.push({ first: index, values: [value] });
  }
  const store = (chunk: Chunk) =>
    table.commit([put({ pk: partitionOf(id), sk: indexKey(chunk.first) }, chunk, undefined)]);
  await forEach(chunks, (chunk) => store(chunk).catch(ignoreConflict));
  return { id, size: values.length };
}

export async function getListValue(table: Table, { id }: ItemList, index: number): Promise<Json> {
  const last = await recent.get(id, async () => ({}));
  const valueIn = (chunk: Chunk | undefined) => chunk?.values[index - chunk.first];
  const known = valueIn(last.chunk);
  if (known !== undefined) return known;
  const [chunk] = await table.list(chunkSchema, partitionOf(id), { to: indexKey(index), backwards: true, limit: 1 });
  last.chunk = chunk;
  const value = valueIn(chunk);
  if (value === undefined) throw new Error(`The table has lost item ${index} of ${partitionOf(id)}.`);
  return value;
}

/** An item's record with its value in this list. */
export async function withListValue(table: Table, item: TaskRecord, list: ItemList | undefined): Promise<TaskRecord> {
  const index = indexOf(item.task);
  if (!list || index === undefined || item.item?.list === list.id) return item;
  return { ...item, item: { list: list.id, value: await getListValue(table, list, index) } };
}
