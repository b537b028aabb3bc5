import { ConnectorError } from '../../connectors/connector-error.js';
import { groupOf, indexOf } from '../../model/dag/ids.js';
import type { Dag, TaskSpec } from '../../model/dag/manifest.js';
import { errorInfo, Refusal } from '../../model/errors.js';
import type { RunKey } from '../../model/format/common.js';
import type { RunRecord } from '../../model/format/run-record.js';
import type { TaskRecord } from '../../model/format/task-record.js';
import { capError } from '../../model/job/attempts.js';
import { calendarOf } from '../../model/run/calendar.js';
import { dateOfRun } from '../../model/run/ids.js';
import { nextTick } from '../../model/run/schedule.js';
import { whyUnmet } from '../../model/template/condition.js';
import type { TemplateValues } from '../../model/template/template.js';
import type { Uses } from '../../model/template/uses.js';
import { getBackfill } from '../../store/backfills.js';
import { getEventOfRun } from '../../store/events.js';
import { getLastSuccess } from '../../store/runs.js';
import type { Context } from '../context.js';
import { upstreamValues } from './upstream.js';
import { readVars } from './vars.js';
import type { JobContext } from './vendors.js';

/** Gives the task as `decide` leaves it, or as failed if a template cannot be filled. */
export async function failIfUnfillable(task: TaskRecord, decide: () => Promise<TaskRecord>): Promise<TaskRecord> {
  try {
    return await decide();
  } catch (error) {
    const isLasting = error instanceof Refusal || (error instanceof ConnectorError && error.persistence !== 'passing');
    if (!isLasting) throw error;
    return { ...task, state: 'failed', error: capError(errorInfo(error)) };
  }
}

/** One task of one run, as the deployed dag has it. */
export interface TaskInRun {
  dag: Dag;
  spec: TaskSpec;
  run: RunRecord;
  task: TaskRecord;
}

export function applyConditions(context: JobContext, given: TaskInRun): Promise<TaskRecord> {
  const { spec, task } = given;
  return failIfUnfillable(task, async () => {
    const values = { ...(await templateValues(context, given)), vars: await readVars(context, spec.uses.vars) };
    const skippedBecause = whyUnmet(spec.conditions ?? [], values);
    return skippedBecause === undefined
      ? { ...task, conditionMet: true }
      : { ...task, state: 'skipped', skippedBecause };
  });
}

/** What the task's templates are filled from, but for the vars, whose reading can fail. */
export async function templateValues(
  context: JobContext,
  { dag, spec, run, task }: TaskInRun,
  uses = spec.uses,
): Promise<Omit<TemplateValues, 'vars'>> {
  const { timeZone, intervalStart, intervalEnd } =
    run.calendar ?? calendarOf((await planOf(context, run)) ?? dag, run.logicalDate);
  return {
    dagId: dag.id,
    taskId: spec.id,
    runId: run.runId,
    group: groupOf(spec.id),
    timeZone,
    logicalDate: Date.parse(run.logicalDate),
    intervalStart,
    intervalEnd,
    ...(await standingOf(context, dag, run, uses)),
    params: { ...dag.params, ...run.params, ...spec.params },
    event: uses.event && (await getEventOfRun(context.table, run)),
    item: task.item?.value,
    index: indexOf(task.task),
    tasks: await upstreamValues(context, run, task.task, uses),
  };
}

/** Where a run stands among the others of its dag, as far as the templates ask. */
export async function standingOf(context: Pick<Context, 'table' | 'now'>, dag: Dag, run: RunKey, uses: Uses) {
  const later = uses.isLatest && nextTick(dag, Date.parse(dateOfRun(run.runId)));
  return {
    isLatest: uses.isLatest && (later ?? Number.POSITIVE_INFINITY) > context.now(),
    lastSuccess: uses.lastSuccess && (await getLastSuccess(context.table, run))?.logicalDate,
  };
}

async function planOf({ table }: JobContext, { dag, backfill }: RunRecord) {
  return backfill && (await getBackfill(table, { dag, id: backfill.id }))?.plan;
}
