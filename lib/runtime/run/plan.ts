import type { Dag } from '../../model/dag/manifest.js';
import { Refusal } from '../../model/errors.js';
import { parseDagInput } from '../../model/format/console-inputs.js';
import type { StartPlan } from '../../model/format/plans.js';
import type { RunRecord } from '../../model/format/records.js';
import { planOfRetry, planOfStart } from '../../model/run/plan.js';
import type { StartRequest } from '../../model/run/run.js';
import { formatInstant } from '../../model/time/time.js';
import { findLogicalDate, otherRunWarning } from '../../store/run-dates.js';
import { getRun } from '../../store/runs.js';
import { listTasks } from '../../store/tasks.js';
import { requireRun } from '../../store/views.js';
import type { Context } from '../context.js';

/** What a dag machine's input would do. It writes nothing. */
export async function previewStart(context: Context, dag: Dag, given: unknown): Promise<StartPlan> {
  const input = parseDagInput(given);
  if (input.action === 'retry') {
    const logicalDate = await findLogicalDate(context.table, dag, input.date, { existing: true });
    const run = await requireRun(context.table, { dag: dag.id, logicalDate });
    return planOfRetry(dag, run, await listTasks(context.table, run), input.task, context.now());
  }
  if (input.action !== undefined) throw new Refusal('InvalidInput', 'Bad input: only a start or a retry has a plan.');
  const logicalDate =
    input.date === undefined ? formatInstant(context.now()) : await findLogicalDate(context.table, dag, input.date);
  const plan = await readPlan(
    context,
    dag,
    logicalDate,
    await getRun(context.table, { dag: dag.id, logicalDate }),
    input,
  );
  const warning = await otherRunWarning(context.table, dag, input.date, logicalDate);
  return warning ? { ...plan, warnings: [...plan.warnings, warning] } : plan;
}

export async function readPlan(
  context: Context,
  dag: Dag,
  logicalDate: string,
  run: RunRecord | undefined,
  request: StartRequest,
): Promise<StartPlan> {
  const tasks = run ? await listTasks(context.table, run) : [];
  return planOfStart(dag, logicalDate, { run, tasks }, request, context.now());
}
