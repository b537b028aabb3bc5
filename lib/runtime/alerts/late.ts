import { lateAlert } from '../../model/alerts/alert.js';
import { dueAtOf, overdueTick, type WatchedDag, withLateTick } from '../../model/alerts/late.js';
import { withPages } from '../../model/alerts/pages.js';
import { forEach } from '../../model/each.js';
import type { DagState } from '../../model/format/dag-state.js';
import { periodAt } from '../../model/run/calendar.js';
import { putCopies } from '../../store/alerts.js';
import { ignoreConflict, wonRace } from '../../store/conflicts.js';
import { listQueued, putDagState } from '../../store/dags.js';
import { findPeriod } from '../../store/periods.js';
import { getRun, putRun } from '../../store/runs.js';
import { listTasks } from '../../store/tasks.js';
import type { ControlContext } from '../context.js';
import { type DagSlots, readSlots } from '../run/dag-slots.js';
import { announce } from './announce.js';
import { copiesFor, stampOf } from './raise.js';

// A conflict here is not tried again: the run has moved on, and the next sweep looks anew.

const QUEUED_READ = 200;

export async function reportLateRuns(context: ControlContext, dag: WatchedDag): Promise<void> {
  const slots = await readSlots(context, dag);
  const { state } = slots;
  if (state.paused) return;
  await reportNeverStarted(context, dag, slots);
  const lanes = (['hand', 'schedule', 'event'] as const).filter((lane) =>
    lane === 'event' ? state.events : state.queued > 0,
  );
  const queued = await Promise.all(lanes.map((lane) => listQueued(context.table, dag.id, lane, QUEUED_READ)));
  const ids = [...state.active, ...queued.flat().map(({ runId }) => runId)];
  await forEach(ids, (runId) => reportIfLate(context, dag, state, runId));
}

/** Whatever starts the tick's run writes the dag's state too, so this cannot report a run that began meanwhile. */
async function reportNeverStarted(
  context: ControlContext,
  dag: WatchedDag,
  { state, stored }: DagSlots,
): Promise<void> {
  const { table } = context;
  // Storing the state is what records since when ticks have been expected.
  if (state.scheduledSince !== stored?.scheduledSince) {
    await table.commit([putDagState(state, stored)]).catch(ignoreConflict);
    return;
  }
  const tick = overdueTick(dag, state, context.now());
  if (!tick) return;
  const key = { dag: dag.id, runId: tick.logicalDate };
  if ((await findPeriod(table, dag, periodAt(dag, Date.parse(tick.logicalDate)))).run) return;
  const alerts = copiesFor(context, lateAlert(stampOf(context), key, tick.dueAt));
  const told = putDagState(withLateTick(state, key.runId), stored);
  if (await wonRace(table.commit([told, ...putCopies(alerts)]))) await announce(context, alerts);
}

async function reportIfLate(context: ControlContext, dag: WatchedDag, state: DagState, runId: string) {
  const { table } = context;
  const run = await getRun(table, { dag: dag.id, runId });
  const dueAt = run && dueAtOf(dag, state, run);
  if (!run || dueAt === undefined || context.now() < dueAt) return;
  const alerts = copiesFor(context, lateAlert(stampOf(context), run, dueAt, run, await listTasks(table, run)));
  const told = putRun(withPages({ ...run, toldLate: true }, alerts), run);
  if (await wonRace(table.commit([told, ...putCopies(alerts)]))) await announce(context, alerts);
}
