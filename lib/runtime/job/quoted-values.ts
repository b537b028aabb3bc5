import { findSpec } from '../../model/dag/manifest.js';
import { Refusal } from '../../model/errors.js';
import type { TaskRecord } from '../../model/format/task-record.js';
import type { Json } from '../../model/json.js';
import { errorMessagesOf, valuesQuotedBy } from '../../model/redaction.js';
import { getEventOfRun } from '../../store/events.js';
import { getRun } from '../../store/runs.js';
import type { Context } from '../context.js';
import { upstreamValues } from './upstream.js';

/** Notes which values from other tasks the task's errors quote, so that they can be cut before they leave the table. */
export async function withQuotedValues(context: Context, task: TaskRecord, before: TaskRecord | undefined) {
  const messages = errorMessagesOf(task);
  const isNew = messages !== '' && messages !== (before && errorMessagesOf(before));
  const quoted = valuesQuotedBy(task, [before?.quotedValues ?? [], isNew ? await handedTo(context, task) : []]);
  return { ...task, quotedValues: quoted.length > 0 ? quoted : undefined };
}

/** Its item, the event and the outputs that its templates read, and the params of a triggered run, which may come from outputs too. */
async function handedTo(context: Context, task: TaskRecord): Promise<Json> {
  const dag = context.deployment.dag(task.dag);
  const uses = task.items ? undefined : findSpec(dag, task.task)?.uses;
  const mayHaveValues = Boolean(uses?.tasks.length || uses?.event) || Object.keys(dag?.params ?? {}).length > 0;
  const run = mayHaveValues ? await getRun(context.table, task) : undefined;
  const read = run && uses && (await upstreamValues(context, run, task.task, uses).catch(ignoreRefusal));
  const outputs = Object.values(read ?? {}).map(({ output, outputs }) => output ?? outputs ?? null);
  const event = run && uses?.event && (await getEventOfRun(context.table, run));
  return [task.item?.value ?? null, event ?? null, outputs, run?.start.origin ? run.params : null];
}

/** What was too large to read has been handed to nobody. */
function ignoreRefusal(error: unknown): undefined {
  if (error instanceof Refusal) return undefined;
  throw error;
}
