import type { Dag } from '../../model/dag/manifest.js';
import { afterEvent } from '../../model/events/loops.js';
import type { Occasion } from '../../model/events/occasions.js';
import type { EventOutcome } from '../../model/format/events.js';
import { calendarOf } from '../../model/run/calendar.js';
import { keyedRunId } from '../../model/run/ids.js';
import { startedRun } from '../../model/run/run.js';
import { formatInstant } from '../../model/time/time.js';
import { retryOnConflict } from '../../store/conflicts.js';
import { nextEventOrder, putDagState, queueChanges } from '../../store/dags.js';
import { getTakenEvent, putTakenEvent, storeBody } from '../../store/events.js';
import { getRunIdOfKey, keyChanges } from '../../store/run-keys.js';
import { putRun } from '../../store/runs.js';
import type { ControlContext } from '../context.js';
import { dispatchQueue, readSlots } from '../run/dag-slots.js';

/** Gives an occasion its run, unless it has one, and starts that if the dag has a free slot. */
export async function takeOccasion(
  context: ControlContext,
  dag: Dag,
  occasion: Occasion,
  happenedAt: number,
): Promise<EventOutcome> {
  const { table } = context;
  const outcome = await retryOnConflict(async () => {
    // A person or a trigger may have given the key a run already.
    const runId =
      (await getTakenEvent(table, dag.id, occasion.id))?.runId ?? (await getRunIdOfKey(table, dag.id, occasion.key));
    if (runId !== undefined) return { runId, isNew: false };
    await noteEvent(context, dag, happenedAt);
    return { runId: await queueRun(context, dag, occasion, happenedAt), isNew: true };
  });
  // Also after a duplicate, which may be Lambda's retry of an invocation that died just here.
  await dispatchQueue(context, dag);
  return outcome;
}

/** It comes before the run, because dispatchers and the sweeper look for events' runs only once the dag's state says so. */
async function noteEvent(context: ControlContext, dag: Dag, happenedAt: number): Promise<void> {
  const { state, stored } = await readSlots(context, dag);
  const events = afterEvent(state, dag.maxActiveRuns, happenedAt, context.now());
  if (events === stored?.events) return;
  await context.table.commit([putDagState({ ...state, events }, stored)]);
}

/** The write touches nothing that another event's does, so a burst has no conflicts. */
async function queueRun(
  context: ControlContext,
  dag: Dag,
  { id, key, body }: Occasion,
  happenedAt: number,
): Promise<string> {
  const { table } = context;
  const logicalDate = formatInstant(happenedAt);
  const target = { runId: keyedRunId(logicalDate, key), logicalDate, key, calendar: calendarOf(dag, logicalDate) };
  const start = {
    id,
    by: 'event',
    at: context.now(),
    order: await nextEventOrder(table, dag.id, context.now()),
  } as const;
  const run = { ...startedRun(dag, target, undefined, {}, start), eventId: id };
  const taken = putTakenEvent(run, id, await storeBody(table, body));
  await table.commit([putRun(run, undefined), taken, ...keyChanges(run), ...queueChanges(run, undefined)]);
  context.report.info('Event taken', { dag: dag.id, runId: run.runId });
  return run.runId;
}
