import { mayMakeTwin } from '../../model/backfill/dates.js';
import { graphOf } from '../../model/dag/graph.js';
import type { Dag } from '../../model/dag/manifest.js';
import { isHeld } from '../../model/events/loops.js';
import type { Execution } from '../../model/format/common.js';
import type { DagState } from '../../model/format/dag-state.js';
import type { RunRecord } from '../../model/format/run-record.js';
import type { Explanation } from '../../model/remedies.js';
import { type Lane, laneOf } from '../../model/run/lanes.js';
import { currentDagState, withRun } from '../../model/run/schedule.js';
import { getActiveBackfill, type StoredBackfill, touchBackfill } from '../../store/backfills.js';
import type { Change } from '../../store/changes.js';
import { retryOnConflict, WriteConflict } from '../../store/conflicts.js';
import { firstQueued, getDagState, putDagState, queueChanges, type StoredDagState } from '../../store/dags.js';
import { keyChanges } from '../../store/run-keys.js';
import { getRun, putRun, type StoredRun } from '../../store/runs.js';
import type { Context, ControlContext } from '../context.js';
import { launchRun, withLaunch } from './launch.js';

/** A dag's state, and the stored item that a change to it must replace. */
export interface DagSlots {
  state: DagState;
  stored: StoredDagState | undefined;
  /** The dag's active backfill, where a run may be made. */
  backfill?: StoredBackfill;
}

export async function readSlots(context: Context, dag: Dag): Promise<DagSlots> {
  const stored = await getDagState(context.table, dag.id);
  return { state: currentDagState(dag, stored, context.now()), stored };
}

/**
 * A tick under a new schedule and a backfill under the old one could each make a run for the same day, under two dates.
 * So whoever may make a run reads the dag's state, then its backfill, and only then looks for the day's run. The write
 * that makes the run also changes one of those two items, so the rival's write is a conflict.
 */
export async function withActiveBackfill(context: Context, slots: DagSlots): Promise<DagSlots> {
  return { ...slots, backfill: await getActiveBackfill(context.table, slots.state.dag) };
}

function runChanges(run: RunRecord, before: StoredRun | undefined, { state, stored }: DagSlots): Change[] {
  return [putRun(run, before), ...queueChanges(run, before), putDagState(withRun(state, run, before), stored)];
}

/** The changes that take a run outside a backfill to a new state, with its slot and its place in the queue. */
export async function slotChanges(context: Context, run: RunRecord, before: StoredRun): Promise<Change[]> {
  const stored = await getDagState(context.table, run.dag);
  return stored ? runChanges(run, before, { state: stored, stored }) : [putRun(run, before)];
}

/** The oldest queued run that may start. With `urgentOnly`, the runs that a backfill triggered do not count. */
async function oldestQueued(context: Context, state: DagState, urgentOnly = false): Promise<string | undefined> {
  const first = async (lane: Lane) => {
    const mayHaveRun = lane === 'event' ? state.events && !isHeld(state) : state.queued > 0;
    return mayHaveRun ? (await firstQueued(context.table, state.dag, lane))?.runId : undefined;
  };
  const lanes: Lane[] = state.paused ? ['hand'] : ['hand', 'schedule', 'event'];
  const urgent = await Promise.all(lanes.map(first));
  return urgent.sort()[0] ?? (urgentOnly ? undefined : first('backfill'));
}

/**
 * Whether an earlier run is queued for this one's slot. This run may be waiting for it, through a backfill's runs in
 * between.
 */
export async function holdsUpEarlierRun(context: Context, { dag, runId, backfill }: RunRecord): Promise<boolean> {
  const state = backfill ? undefined : await getDagState(context.table, dag);
  const oldest = state && (await oldestQueued(context, state));
  return oldest !== undefined && oldest < runId;
}

/** Stores a run that has been started: as running under `execution` if it may have a slot now, else as queued. */
export async function admit(
  context: Context,
  dag: Dag,
  slots: DagSlots,
  started: RunRecord,
  before: StoredRun | undefined,
  execution?: Execution,
): Promise<RunRecord> {
  const free = execution !== undefined && slots.state.active.length < dag.maxActiveRuns;
  const ahead = free ? await oldestQueued(context, slots.state, laneOf(started) !== 'backfill') : undefined;
  const run: RunRecord =
    free && (ahead === undefined || ahead >= started.runId) ? { ...started, state: 'running', execution } : started;
  const { backfill } = slots;
  const fence = !before && backfill && mayMakeTwin(backfill, run) ? [touchBackfill(backfill)] : [];
  const key = before ? [] : keyChanges(run);
  await context.table.commit([...runChanges(run, before, slots), ...fence, ...key]);
  return run;
}

/** Frees a run's slot until an earlier run is mended or, without a reason to wait, queues it for a slot again. */
export async function requeue(context: Context, before: StoredRun, waitsForPast: Explanation | undefined) {
  const run: StoredRun = { ...before, state: 'pending', waitsForPast, runningSince: undefined };
  return { ...run, rev: await context.table.commit(await slotChanges(context, run, before)) };
}

/** A run that has only ever been queued takes the dag as it is deployed when it gets a slot. */
function hasBegun({ execution, earlierStarts, retried }: RunRecord): boolean {
  return (execution ?? earlierStarts ?? retried) !== undefined;
}

/** Starts the oldest queued runs while there are slots. */
export async function dispatchQueue(context: ControlContext, dag: Dag): Promise<void> {
  for (;;) {
    const run = await retryOnConflict(async () => {
      const slots = await readSlots(context, dag);
      const free = slots.state.active.length < dag.maxActiveRuns;
      const runId = free ? await oldestQueued(context, slots.state) : undefined;
      if (runId === undefined) return undefined;
      const queued = await getRun(context.table, { dag: dag.id, runId });
      if (queued?.state !== 'pending') throw new WriteConflict('Another dispatcher has started the run.');
      const running = withLaunch(context, hasBegun(queued) ? queued : { ...queued, graph: graphOf(dag.tasks) });
      await context.table.commit(runChanges(running, queued, slots));
      return running;
    });
    if (!run) return;
    await launchRun(context, run);
  }
}
