import { digestOf } from '../model/digest.js';
import { Refusal } from '../model/errors.js';
import type { RunKey } from '../model/format/common.js';
import type { RunRecord } from '../model/format/run-record.js';
import type { TaskRecord } from '../model/format/task-record.js';
import type { JsonObject } from '../model/json.js';
import { jsonBytes } from '../model/json.js';
import { LIMITS } from '../model/limits.js';
import { listOf } from '../model/run/items.js';
import { isSuperseded } from '../model/run/tries.js';
import { getParts, putParts } from './parts.js';
import { Recent } from './recent.js';
import type { Table } from './table.js';
import type { StoredTask } from './tasks.js';
import { eachItem, getTasks } from './tasks.js';

// The outputs that are too large for their task's record. Each is named by its content.

const keyOf = (id: string) => ({ pk: `output#${id}`, sk: 'part' });

type ItemOutputs = (JsonObject | null)[];

/** Every item of a mapped task may read the same large output, which would make its cost grow with the list. */
const recentOutputs = new Recent<JsonObject>(2);
const recentItemOutputs = new Recent<ItemOutputs>(2);

export async function putWholeOutput(table: Table, output: JsonObject): Promise<TaskRecord['wholeOutput']> {
  const id = digestOf(output);
  return { id, parts: await putParts(table, keyOf(id), output) };
}

/** The task with all of its output, for reading only. */
export async function withWholeOutput<Task extends TaskRecord>(table: Table, task: Task): Promise<Task> {
  if (!task.wholeOutput || !task.output) return task;
  const { id, parts } = task.wholeOutput;
  // Only `putWholeOutput` writes these items.
  const output = await recentOutputs.get(id, () => getParts(table, keyOf(id), parts) as Promise<JsonObject>);
  return { ...task, output, wholeOutput: undefined };
}

/** Those of the named tasks that have a record, each with all of its output. */
export async function getUpstream(table: Table, run: RunKey, ids: readonly string[]): Promise<StoredTask[]> {
  const tasks = await getTasks(table, run, ids);
  return Promise.all(tasks.flatMap((task) => (task ? withWholeOutput(table, task) : [])));
}

/** The outputs of a mapped task that has ended, in the order of its list. Undefined if it has no list. */
export async function getItemOutputs(table: Table, run: RunRecord, head: StoredTask): Promise<ItemOutputs | undefined> {
  const list = listOf(run, head);
  if (!list) return undefined;
  return recentItemOutputs.get(`${head.rev} ${head.task}`, async () => {
    const outputs: ItemOutputs = [];
    let [bytes, succeeded] = [0, 0];
    for await (const { stored } of eachItem(table, head, list.size)) {
      const item = stored?.item?.list === list.id && !isSuperseded(run, stored) ? stored : undefined;
      outputs.push((item && (await withWholeOutput(table, item)).output) ?? null);
      bytes += jsonBytes(outputs.at(-1));
      if (bytes > LIMITS.outputBytes) {
        throw new Refusal(
          'LimitExceeded',
          `The outputs of "${head.task}" are over the limit of ${LIMITS.outputBytes} bytes.`,
        );
      }
      if (item?.state === 'succeeded') succeeded++;
    }
    // A rename moves the items one by one, and a list that lacked some would pass for whole. The step is taken again.
    if (succeeded < (head.items?.counts?.succeeded ?? 0)) throw new Error(`The items of "${head.task}" are changing.`);
    return outputs;
  });
}
