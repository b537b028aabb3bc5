import type { TaskSpec } from '../../model/dag/manifest.js';
import type { RunRecord, TaskRecord, Waiting } from '../../model/format/records.js';
import { type Gate, pastGate, upstreamGate } from '../../model/job/gate.js';
import { runLine } from '../../model/job/lines.js';
import { hasTask, isSettled } from '../../model/run/ownership.js';
import { listRunsBefore } from '../../store/runs.js';
import type { Table } from '../../store/table.js';
import { getTask, getTasks } from '../../store/tasks.js';

type Passage = Exclude<Gate, 'wait'> | Waiting;

export async function readGate(table: Table, run: RunRecord, task: TaskRecord, spec: TaskSpec): Promise<Passage> {
  const after = run.graph.find(({ id }) => id === task.task)?.after ?? [];
  const upstream = await getTasks(table, run, after);
  const gate = after.length === 0 ? 'open' : upstreamGate(run, task.settings.triggerRule, upstream);
  if (gate === 'wait') {
    // All must end, so one is enough to be woken by. The last in the dag's order is the likeliest to end last.
    const awaited = after.findLast((_, index) => !isSettled(run, upstream[index]));
    return { reason: 'upstream', message: `The end of "${awaited}".`, line: runLine(run, awaited) };
  }
  if (gate !== 'open' || !task.settings.dependsOnPast || run.skip.includes(task.task)) return gate;
  return readPastGate(table, run, spec);
}

async function readPastGate(table: Table, run: RunRecord, spec: TaskSpec): Promise<Passage> {
  const [previous] = await listRunsBefore(table, run.dag, 1, run.logicalDate);
  const pastId = [spec.id, ...(spec.renamedFrom ?? [])].find((id) => previous && hasTask(previous, id));
  if (!previous || pastId === undefined) return 'open';
  const gate = pastGate(previous, await getTask(table, { ...previous, task: pastId }));
  if (gate !== 'wait') return gate;
  const message = `The end of "${pastId}" in the run of ${previous.logicalDate}, because of dependsOnPast.`;
  return { reason: 'previous_run', message, line: runLine(previous, pastId) };
}
