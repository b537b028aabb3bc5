import type { Dag } from '../../model/dag/manifest.js';
import { waitForDagSchema } from '../../model/dag/other-dags.js';
import { Refusal } from '../../model/errors.js';
import type { TaskRecord } from '../../model/format/records.js';
import { runLine } from '../../model/job/lines.js';
import type { Move } from '../../model/job/move.js';
import { notYet } from '../../model/job/not-yet.js';
import type { JsonObject } from '../../model/json.js';
import { parseOrRefuse } from '../../model/parsing.js';
import { awaitedDate, idInRun, type Sighting, sightMissingRun, sightRun } from '../../model/run/awaited.js';
import { getLatestBackfill } from '../../store/backfills.js';
import { findLogicalDate } from '../../store/run-dates.js';
import { getRun } from '../../store/runs.js';
import { getTask } from '../../store/tasks.js';
import type { Context } from '../context.js';
import { readSlots } from '../run/slots.js';

/** One look of a `waitForDag` task, whose options have their templates filled in. Throws a `Refusal` for a bad one. */
export async function lookAtDag(context: Context, entered: TaskRecord, filled: JsonObject): Promise<Move> {
  const options = parseOrRefuse(waitForDagSchema, filled, 'InvalidInput', 'With its templates filled in');
  const dag = context.deployment.requireDag(options.dag);
  const logicalDate =
    entered.watch?.logicalDate ??
    (options.date === undefined
      ? awaitedDate(dag, entered.logicalDate)
      : await findLogicalDate(context.table, dag, options.date));
  if (dag.id === entered.dag && logicalDate === entered.logicalDate && options.task === undefined) {
    throw new Refusal('InvalidDate', `Its date comes to ${logicalDate}, so it would wait for its own run.`);
  }

  const watch = { since: entered.watch?.since ?? context.now(), logicalDate };
  const task = { ...entered, watch, output: { dag: dag.id, logicalDate } };
  const { seen, id } = await sight(context, dag, logicalDate, options.task);
  if (seen.is === 'there') return { task: { ...task, state: 'succeeded' } };
  if (seen.is === 'never') return { task: { ...task, state: 'failed', error: seen.error } };
  const line = runLine({ dag: dag.id, logicalDate }, id);
  return notYet(task, { reason: 'dag', message: seen.why, line }, options, context.now());
}

/** `id` is the awaited task's in that run, which may be from before a rename. */
async function sight(
  context: Context,
  dag: Dag,
  logicalDate: string,
  task: string | undefined,
): Promise<{ seen: Sighting; id?: string }> {
  const { table } = context;
  const key = { dag: dag.id, logicalDate };
  let run = await getRun(table, key);
  if (!run) {
    const [{ state }, backfill] = await Promise.all([readSlots(context, dag), getLatestBackfill(table, dag.id)]);
    // The write that makes a run also moves the schedule or the backfill past its date, so the run is read last.
    run = await getRun(table, key);
    if (!run) return { seen: sightMissingRun(dag, state, backfill, logicalDate, context.now()), id: task };
  }
  if (task === undefined) return { seen: sightRun(run) };
  const id = idInRun(run, dag, task) ?? task;
  return { seen: sightRun(run, { id, record: await getTask(table, { ...key, task: id }) }), id };
}
