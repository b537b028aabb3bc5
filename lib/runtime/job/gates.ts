import type { RunRecord, TaskRecord } from '../../model/format/records.js';
import { type Gate, pastGate, upstreamGate } from '../../model/job/gate.js';
import { listRunsBefore } from '../../store/runs.js';
import type { Table } from '../../store/table.js';
import { getTask, getTasks } from '../../store/tasks.js';

export async function readGate(table: Table, run: RunRecord, task: TaskRecord): Promise<Gate> {
  const after = run.graph.find(({ id }) => id === task.task)?.after ?? [];
  const gate =
    after.length === 0 ? 'open' : upstreamGate(run, task.settings.triggerRule, await getTasks(table, run, after));
  if (gate !== 'open' || !task.settings.dependsOnPast || run.skip.includes(task.task)) return gate;

  const [previous] = await listRunsBefore(table, run.dag, 1, run.logicalDate);
  const past = previous && (await getTask(table, { ...previous, task: task.task }));
  return pastGate(task.task, previous, past);
}
