import type { TaskSpec } from '../../model/dag/manifest.js';
import type { RunRecord, TaskRecord } from '../../model/format/records.js';
import { type Passage, pastGate, unmetRule, upstreamGate } from '../../model/job/gate.js';
import { runLine } from '../../model/job/lines.js';
import { hasTask, isSettled } from '../../model/run/ownership.js';
import { listRunsBefore } from '../../store/runs.js';
import type { Table } from '../../store/table.js';
import { getTask, getTasks } from '../../store/tasks.js';

export async function readGate(table: Table, run: RunRecord, task: TaskRecord, spec: TaskSpec): Promise<Passage> {
  const after = run.graph.find(({ id }) => id === task.task)?.after ?? [];
  // In a continued run, a task further up may be running again while the one between has stayed succeeded.
  const ids = [...spec.uses.tasks.filter((id) => !after.includes(id) && hasTask(run, id)), ...after];
  const records = await getTasks(table, run, ids);
  const upstream = records.slice(ids.length - after.length);
  // Not the record's: one that was made under an id that was no longer deployed has only the default settings.
  const { triggerRule, dependsOnPast } = spec.settings;
  const gate = after.length === 0 ? 'open' : upstreamGate(run, triggerRule, upstream);
  // All must end, so one is enough to be woken by. The last in the dag's order is the likeliest to end last.
  const awaited = ids.findLast((_, index) => !isSettled(run, records[index]));
  if (gate === 'wait' || (gate === 'open' && awaited !== undefined)) {
    return { reason: 'upstream', message: `The end of "${awaited}".`, line: runLine(run, awaited) };
  }
  if (gate === 'skipped') return { skippedBecause: unmetRule(triggerRule, upstream) };
  if (gate !== 'open' || !dependsOnPast || run.skip.includes(task.task)) return gate;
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
