import type { TaskRecord } from '../../model/format/task-record.js';
import type { Json } from '../../model/json.js';
import { errorMessagesOf, valuesQuotedBy } from '../../model/redaction.js';
import { getUpstream } from '../../store/outputs.js';
import { getRun } from '../../store/runs.js';
import type { Context } from '../context.js';

/** Notes which values from other tasks the task's errors quote, so that they can be cut before they leave the table. */
export async function withQuotedValues(context: Context, task: TaskRecord, before: TaskRecord | undefined) {
  const messages = errorMessagesOf(task);
  const isNew = messages !== '' && messages !== (before && errorMessagesOf(before));
  const quoted = valuesQuotedBy(task, [before?.quotedValues ?? [], isNew ? await handedTo(context, task) : []]);
  return { ...task, quotedValues: quoted.length > 0 ? quoted : undefined };
}

/** The outputs that its templates read, and the params of a triggered run, which may come from outputs too. */
async function handedTo({ deployment, table }: Context, task: TaskRecord): Promise<Json> {
  const dag = deployment.dag(task.dag);
  const upstream = await getUpstream(table, task, dag?.tasks.find(({ id }) => id === task.task)?.uses.tasks ?? []);
  const run = Object.keys(dag?.params ?? {}).length > 0 ? await getRun(table, task) : undefined;
  return [upstream.map((each) => each.output ?? null), run?.start.origin ? run.params : null];
}
