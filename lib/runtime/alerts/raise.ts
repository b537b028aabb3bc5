import { failureAlert, recoveryAlert, type Stamp, taskAlert, taskEvent } from '../../model/alerts/alert.js';
import { pagersToResolve, withPages } from '../../model/alerts/pages.js';
import { type Audience, audienceOf, type Copies, copiesOf, isPager, NO_COPIES } from '../../model/alerts/routing.js';
import type { Alert } from '../../model/format/alerts.js';
import type { RunRecord } from '../../model/format/run-record.js';
import type { TaskRecord } from '../../model/format/task-record.js';
import { areItemsLeftAlone } from '../../model/run/tries.js';
import { getDagState } from '../../store/dags.js';
import { getRun } from '../../store/runs.js';
import type { Context } from '../context.js';

// Each of these gives a record as it is to be stored, and the alerts that must be part of the same write.

export function stampOf(context: Context): Stamp {
  return { name: context.deployment.name, id: context.uuid(), program: context.program, pageUrl: context.pageUrl };
}

export function audienceFor({ deployment }: Context, dag: string): Audience {
  return audienceOf(deployment, deployment.dag(dag));
}

export function copiesFor(context: Context, alert: Alert | undefined): Copies {
  return alert ? copiesOf(alert, audienceFor(context, alert.dag), context.now()) : NO_COPIES;
}

export async function raiseForTask(context: Context, task: TaskRecord, before: TaskRecord | undefined) {
  const event = taskEvent(task, before);
  const isWanted = event && audienceFor(context, task.dag).alertOn.includes(event);
  const run = isWanted && (await getRun(context.table, task));
  const isNews = run && !(task.items?.counts && areItemsLeftAlone(run, task.task));
  const alerts = isNews ? copiesFor(context, taskAlert(stampOf(context), event, run, task, context.now())) : NO_COPIES;
  // A step goes on from its own copy of the task, which lacks what an earlier save of that step noted here.
  return { task: withPages({ ...task, paged: before?.paged, pagers: before?.pagers }, alerts), alerts };
}

/** For a run that has just closed. */
export async function raiseForEnd(context: Context, run: RunRecord, before: RunRecord, tasks: readonly TaskRecord[]) {
  if (run.state === 'succeeded') return raiseForSuccess(context, run, before, tasks);
  const failure = failureAlert(stampOf(context), run, before, tasks);
  // Whoever cancels a run has dealt with it, and no success will follow. But a job whose end is unknown still needs a person.
  if (run.state === 'cancelled' && !failure) return withPagesResolved(context, run, tasks, NO_COPIES);
  const alerts = copiesFor(context, failure);
  return { run: withPages(run, alerts), alerts };
}

/** For a run that a mark has just changed. A mark tells of no failure, but may settle what a page was open for. */
export async function raiseForMark(context: Context, run: RunRecord, before: RunRecord, tasks: readonly TaskRecord[]) {
  if (run.state === 'succeeded' && before.state !== 'succeeded') return raiseForSuccess(context, run, before, tasks);
  const isSettled = run.state === 'cancelled' && !failureAlert(stampOf(context), run, before, tasks);
  return isSettled ? withPagesResolved(context, run, tasks, NO_COPIES) : { run, alerts: NO_COPIES };
}

/** Whoever dismisses a failure has dealt with it. */
export function raiseForDismissal(context: Context, run: RunRecord, tasks: readonly TaskRecord[]) {
  return withPagesResolved(context, run, tasks, NO_COPIES);
}

async function raiseForSuccess(context: Context, run: RunRecord, before: RunRecord, tasks: readonly TaskRecord[]) {
  const hadFailed = before.hadFailed || before.state === 'failed';
  const told = hadFailed ? copiesFor(context, recoveryAlert(stampOf(context), run)) : NO_COPIES;
  return withPagesResolved(context, { ...run, hadFailed: undefined }, tasks, told);
}

/** PagerDuty is told whatever `alertOn` says, and at once even if a backfill brought the end about. */
async function withPagesResolved(context: Context, run: RunRecord, tasks: readonly TaskRecord[], told: Copies) {
  const { deployment, table } = context;
  const { notify } = audienceFor(context, run.dag);
  // A tick that was reported as never started had no run to note that in.
  const lateTicks = notify.some(isPager) ? (await getDagState(table, run.dag))?.lateTicks : undefined;
  const records = [run, ...tasks, { paged: lateTicks?.includes(run.runId) }];
  const resolves = pagersToResolve(records, notify, deployment.destinations ?? []).map((to) => ({
    to,
    at: context.now(),
    alert: recoveryAlert(stampOf(context), run),
  }));
  const alerts: Copies = { ...told, queued: [...told.queued, ...resolves] };
  return { run: { ...run, paged: undefined, pagers: undefined }, alerts };
}
