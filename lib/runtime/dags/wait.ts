import type { Dag } from '../../model/dag/manifest.js';
import { waitForDagSchema } from '../../model/dag/other-dags.js';
import { errorInfo, Refusal } from '../../model/errors.js';
import type { TaskRecord } from '../../model/format/task-record.js';
import { notYet } from '../../model/job/sensors.js';
import type { Transition } from '../../model/job/transition.js';
import { runEndQueue } from '../../model/job/wait-queues.js';
import type { JsonObject } from '../../model/json.js';
import { parseOrRefuse } from '../../model/parsing.js';
import {
  type AwaitedStatus,
  awaitedDate,
  statusOfAwaitedRun,
  statusOfMissingRun,
  underSchedule,
} from '../../model/run/awaited.js';
import { calendarOf, type Period, periodAt, periodOfRun } from '../../model/run/calendar.js';
import { dateOfRun } from '../../model/run/ids.js';
import { getLatestBackfill } from '../../store/backfills.js';
import { findIdsInRun } from '../../store/former-ids.js';
import { findPeriod, readPeriods } from '../../store/periods.js';
import { findDate } from '../../store/run-dates.js';
import { getTask } from '../../store/tasks.js';
import type { Context } from '../context.js';
import { readSlots } from '../run/dag-slots.js';

/** One check of a `waitForDag` task. */
export async function checkAwaitedDag(
  context: Context,
  task: TaskRecord,
  fillOptions: () => Promise<JsonObject>,
): Promise<Transition> {
  try {
    return await check(context, task, await fillOptions());
  } catch (error) {
    if (error instanceof Refusal) return { task: { ...task, state: 'failed', error: errorInfo(error) } };
    throw error;
  }
}

async function check(context: Context, entered: TaskRecord, filled: JsonObject): Promise<Transition> {
  const options = parseOrRefuse(waitForDagSchema, filled, 'InvalidInput', 'With its templates filled in');
  const dag = context.deployment.requireDag(options.dag);
  const awaited = await awaitedPeriod(context, dag, entered, options.date);
  const { logicalDate, status, id } = await readAwaited(context, dag, awaited, options.task);
  if (dag.id === entered.dag && logicalDate === entered.runId && options.task === undefined) {
    throw new Refusal('InvalidDate', `Its date comes to ${logicalDate}, so it would wait for its own run.`);
  }

  const since = entered.sensor?.since ?? context.now();
  const sensor = { since, logicalDate: awaited.logicalDate, calendar: awaited.calendar };
  const task = { ...entered, sensor, output: { dag: dag.id, runId: logicalDate, logicalDate } };
  if (status.is === 'there') return { task: { ...task, state: 'succeeded' } };
  if (status.is === 'never') return { task: { ...task, state: 'failed', error: status.error } };
  const queue = runEndQueue({ dag: dag.id, runId: logicalDate }, id);
  return notYet(task, { reason: 'dag', ...status.why, queue }, options, context.now());
}

/** The task keeps to the period that it first worked out, whatever is deployed while it waits. */
async function awaitedPeriod({ table }: Context, dag: Dag, task: TaskRecord, date?: string): Promise<Period> {
  const { logicalDate, calendar } = task.sensor ?? {};
  if (logicalDate !== undefined) return { logicalDate, calendar: calendar ?? calendarOf(dag, logicalDate) };
  if (date !== undefined) return findDate(table, dag, date, 'period');
  const ownDate = dateOfRun(task.runId);
  const latest = periodAt(dag, Date.parse(awaitedDate(dag, ownDate)));
  // Without a tick it waits for the run at its own instant, whichever day that run stands for.
  if (!latest.calendar.isTick) return { ...latest, calendar: { ...latest.calendar, isDaily: false } };
  // An earlier schedule may have had a later tick.
  const runs = await readPeriods(table, dag, latest, ownDate);
  const later = runs.latestTickRun(Date.parse(latest.logicalDate), Date.parse(ownDate));
  return later ? periodOfRun(later, dag) : latest;
}

/** `id` is the awaited task's in that run, which may be from before a rename. */
async function readAwaited(
  context: Context,
  dag: Dag,
  awaited: Period,
  task: string | undefined,
): Promise<{ logicalDate: string; status: AwaitedStatus; id?: string }> {
  const { table } = context;
  let { run } = await findPeriod(table, dag, awaited);
  if (!run) {
    const [{ state }, backfill] = await Promise.all([readSlots(context, dag), getLatestBackfill(table, dag.id)]);
    // The schedule may make this run at any moment, in a write that also moves it past the date. If the run were read
    // first, this could see no run and a schedule that has passed the date, and fail the task.
    const period = underSchedule(dag, awaited);
    run = (await findPeriod(table, dag, period)).run;
    const status = statusOfMissingRun(dag, state, backfill, period, context.now());
    if (!run) return { logicalDate: period.logicalDate, status, id: task };
  }
  const { logicalDate } = run;
  if (task === undefined) return { logicalDate, status: statusOfAwaitedRun(run) };
  const [id = task] = await findIdsInRun(table, run, dag, [task]);
  return {
    logicalDate,
    status: statusOfAwaitedRun(run, { id, record: await getTask(table, { ...run, task: id }) }),
    id,
  };
}
