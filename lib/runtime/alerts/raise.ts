import { failureAlert, recoveryAlert, type Stamp, taskAlert, taskEvent } from '../../model/alerts/alert.js';
import { isWatched } from '../../model/alerts/late.js';
import {
  type Audience,
  audienceOf,
  type Copies,
  copiesOf,
  NO_COPIES,
  pages,
  resolutions,
} from '../../model/alerts/routing.js';
import type { Alert } from '../../model/format/alerts.js';
import type { RunRecord, TaskRecord } from '../../model/format/records.js';
import { getDagState } from '../../store/dags.js';
import { getRun } from '../../store/runs.js';
import type { Context } from '../context.js';

// Each of these gives a record as it is to be stored, and the alerts that must be part of the same write.

export function stampOf(context: Context): Stamp {
  return { name: context.deployment.name, id: context.uuid() };
}

export function audienceFor({ deployment }: Context, dag: string): Audience {
  return audienceOf(deployment, deployment.dag(dag));
}

export function copiesFor(context: Context, alert: Alert | undefined): Copies {
  return alert ? copiesOf(alert, audienceFor(context, alert.dag), context.now()) : NO_COPIES;
}

/** Notes that the record's alerts open one in PagerDuty. */
export function withPages<T extends { paged?: boolean }>(record: T, alerts: Copies): T {
  return pages(alerts) ? { ...record, paged: true } : record;
}

export async function raiseForTask(context: Context, task: TaskRecord, before: TaskRecord | undefined) {
  const event = taskEvent(task, before);
  const isWanted = event && audienceFor(context, task.dag).alertOn.includes(event);
  const run = isWanted && (await getRun(context.table, task));
  const alerts = run ? copiesFor(context, taskAlert(stampOf(context), event, run, task, context.now())) : NO_COPIES;
  // A step goes on from its own copy of the task, which lacks what an earlier save of that step noted here.
  return { task: withPages({ ...task, paged: before?.paged }, alerts), alerts };
}

/** For a run that has just closed. */
export async function raiseForEnd(context: Context, run: RunRecord, before: RunRecord, tasks: readonly TaskRecord[]) {
  if (run.state === 'succeeded') return raiseForSuccess(context, run, before, tasks);
  const alerts = copiesFor(context, failureAlert(stampOf(context), run, before, tasks));
  return { run: withPages(run, alerts), alerts };
}

/** For a run that has just succeeded, by its tasks' work or by a mark. */
export async function raiseForSuccess(
  context: Context,
  run: RunRecord,
  before: RunRecord,
  tasks: readonly TaskRecord[],
) {
  const recovered = recoveryAlert(stampOf(context), run);
  const told = before.hadFailed || before.state === 'failed' ? copiesFor(context, recovered) : NO_COPIES;
  const resolves = resolutions(recovered, audienceFor(context, run.dag), context.now());
  const wasPaged =
    resolves.length > 0 && ([run, ...tasks].some(({ paged }) => paged) || (await wasLateTick(context, run)));
  const alerts: Copies = wasPaged ? { ...told, queued: [...told.queued, ...resolves] } : told;
  return { run: { ...run, hadFailed: undefined, paged: undefined }, alerts };
}

/** Whether it was reported as never started, when there was no run to note that in. */
async function wasLateTick({ deployment, table }: Context, run: RunRecord): Promise<boolean> {
  const dag = deployment.dag(run.dag);
  const state = dag && isWatched(dag) ? await getDagState(table, run.dag) : undefined;
  return state?.lateTicks?.includes(run.logicalDate) ?? false;
}
