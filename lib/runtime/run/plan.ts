import type { Dag } from '../../model/dag/manifest.js';
import type { StartInput } from '../../model/format/inputs.js';
import type { StartPlan } from '../../model/format/plans.js';
import { planOfRetry, planOfStart } from '../../model/run/plan.js';
import type { StartRequest } from '../../model/run/run.js';
import { formatInstant } from '../../model/time/time.js';
import { findRunId } from '../../store/run-dates.js';
import { type FoundTarget, findRunToStart, findStartTarget } from '../../store/start-targets.js';
import { listTasks, listTasksAround } from '../../store/tasks.js';
import { requireRun } from '../../store/views.js';
import type { Context } from '../context.js';

// What a start or a `retry` would do. Nothing here writes.

export async function previewRetry(context: Context, dag: Dag, date: string, task: string): Promise<StartPlan> {
  const runId = await findRunId(context.table, dag, date, 'existing');
  const run = await requireRun(context.table, { dag: dag.id, runId });
  return planOfRetry(dag, run, await listTasksAround(context.table, run, task), task, context.now());
}

export async function previewStart(context: Context, dag: Dag, input: StartInput): Promise<StartPlan> {
  const asked = await readTarget(context, dag, input, context.now());
  const target = await findStartTarget(context.table, dag, { ...asked, execution: 'planned', startIds: [] });
  return readPlan(context, dag, target, input);
}

/** What a start's input says of its run. */
export async function readTarget({ table }: Context, dag: Dag, { date, key, at }: StartInput, now: number) {
  const runId = date === undefined ? undefined : await findRunToStart(table, dag, date, key);
  return { runId, key, at: at ?? formatInstant(now) };
}

export async function readPlan(
  context: Context,
  dag: Dag,
  { run, ...target }: FoundTarget,
  request: StartRequest,
): Promise<StartPlan> {
  const tasks = run ? await listTasks(context.table, run) : [];
  return planOfStart(dag, target, { run, tasks }, request, context.now());
}
