import type { TaskSpec } from '../../model/dag/manifest.js';
import type { RunRecord, TaskRecord } from '../../model/format/records.js';
import { type Gate, pastGate, upstreamGate } from '../../model/job/gate.js';
import { hasTask } from '../../model/run/ownership.js';
import { listRunsBefore } from '../../store/runs.js';
import type { Table } from '../../store/table.js';
import { getTask, getTasks } from '../../store/tasks.js';

export async function readGate(table: Table, run: RunRecord, task: TaskRecord, spec: TaskSpec): Promise<Gate> {
  const after = run.graph.find(({ id }) => id === task.task)?.after ?? [];
  const gate =
    after.length === 0 ? 'open' : upstreamGate(run, task.settings.triggerRule, await getTasks(table, run, after));
  if (gate !== 'open' || !task.settings.dependsOnPast || run.skip.includes(task.task)) return gate;

  const [previous] = await listRunsBefore(table, run.dag, 1, run.logicalDate);
  const pastId = [spec.id, ...(spec.renamedFrom ?? [])].find((id) => previous && hasTask(previous, id));
  if (!previous || pastId === undefined) return 'open';
  return pastGate(previous, await getTask(table, { ...previous, task: pastId }));
}
