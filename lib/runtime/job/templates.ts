import { ConnectorError } from '../../connectors/connector-error.js';
import type { Dag, TaskSpec } from '../../model/dag/manifest.js';
import { errorInfo, Refusal } from '../../model/errors.js';
import type { RunRecord } from '../../model/format/run-record.js';
import type { TaskRecord } from '../../model/format/task-record.js';
import { capError } from '../../model/job/attempts.js';
import { calendarOf } from '../../model/run/calendar.js';
import { taskStateIn } from '../../model/run/run.js';
import { isSuperseded } from '../../model/run/tries.js';
import { whyUnmet } from '../../model/template/condition.js';
import type { TemplateValues } from '../../model/template/template.js';
import { getBackfill } from '../../store/backfills.js';
import { getUpstream } from '../../store/outputs.js';
import { readVars } from './vars.js';
import type { JobContext } from './vendors.js';

export async function applyCondition(
  context: JobContext,
  { dag, spec }: { dag: Dag; spec: TaskSpec },
  run: RunRecord,
  task: TaskRecord,
  when: string,
): Promise<TaskRecord> {
  const values = await templateValues(context, dag, spec, run);
  try {
    const skippedBecause = whyUnmet(when, { ...values, vars: await readVars(context, spec.uses.vars) });
    return skippedBecause === undefined
      ? { ...task, conditionMet: true }
      : { ...task, state: 'skipped', skippedBecause };
  } catch (error) {
    const isLasting = error instanceof Refusal || (error instanceof ConnectorError && error.persistence !== 'passing');
    if (!isLasting) throw error;
    return { ...task, state: 'failed', error: capError(errorInfo(error)) };
  }
}

/** What the task's templates are filled from, but for the vars, whose reading can fail. */
export async function templateValues(
  context: JobContext,
  dag: Dag,
  spec: TaskSpec,
  run: RunRecord,
): Promise<Omit<TemplateValues, 'vars'>> {
  const logicalDate = Date.parse(run.logicalDate);
  const upstream = (await getUpstream(context.table, run, spec.uses.tasks)).flatMap((task) => {
    if (isSuperseded(run, task)) return [];
    const jobId = task.attempt?.generation === task.tryId.generation ? task.attempt.jobId : undefined;
    return [[task.task, { state: taskStateIn(run, task), jobId, output: task.output }] as const];
  });
  const { timeZone, intervalStart, intervalEnd } =
    run.calendar ?? calendarOf((await planOf(context, run)) ?? dag, run.logicalDate);
  return {
    dagId: dag.id,
    taskId: spec.id,
    timeZone,
    logicalDate,
    intervalStart,
    intervalEnd,
    params: { ...dag.params, ...run.params, ...spec.params },
    tasks: Object.fromEntries(upstream),
  };
}

async function planOf({ table }: JobContext, { dag, backfill }: RunRecord) {
  return backfill && (await getBackfill(table, { dag, id: backfill.id }))?.plan;
}
