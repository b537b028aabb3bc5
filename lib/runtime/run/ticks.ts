import type { Dag } from '../../model/dag/manifest.js';
import type { Execution } from '../../model/format/common.js';
import type { RunRecord } from '../../model/format/run-record.js';
import { periodAt } from '../../model/run/calendar.js';
import { runOfPeriod, startedRun } from '../../model/run/run.js';
import { missedTicks, withTickTaken } from '../../model/run/schedule.js';
import { ignoreConflict } from '../../store/conflicts.js';
import { putDagState } from '../../store/dags.js';
import { findPeriod } from '../../store/periods.js';
import type { Context, ControlContext } from '../context.js';
import { admit, type DagSlots, dispatchQueue, readSlots, withActiveBackfill } from './dag-slots.js';

/** A long catch-up is queued a part at a time, by each tick and each sweep. */
const TICKS_AT_ONCE = 200;

/** Gives a tick its run, unless its period has one, and moves the dag's `highWater` past it in the same write. */
export async function takeTick(
  context: Context,
  dag: Dag,
  slots: DagSlots,
  tick: number,
  execution?: Execution,
): Promise<RunRecord> {
  const { state, stored } = slots;
  const { run: existing, ...period } = await findPeriod(context.table, dag, periodAt(dag, tick), state.move);
  const marked = withTickTaken(state, tick, existing);
  if (existing) {
    if (marked !== stored) await context.table.commit([putDagState(marked, stored)]);
    return existing;
  }
  const start = { id: context.uuid(), by: 'schedule' as const, at: context.now() };
  const run = startedRun(dag, runOfPeriod(period), undefined, {}, start);
  return admit(context, dag, { ...slots, state: marked }, run, undefined, execution);
}

/** Queues the ticks up to `until` that never arrived, oldest first, and starts what has a slot. */
export async function startMissedTicks(context: ControlContext, dag: Dag, until: number): Promise<void> {
  for (let round = 0; round < TICKS_AT_ONCE; round++) {
    const slots = await readSlots(context, dag);
    const { state, stored } = slots;
    const [tick] = missedTicks(dag, state, until);
    if (tick !== undefined) {
      const run = await takeTick(context, dag, await withActiveBackfill(context, slots), tick).catch(ignoreConflict);
      if (run) context.report.info('Missed tick', { dag: dag.id, runId: run.runId, state: run.state });
      continue;
    }
    // Storing the state is what records when a schedule was first deployed.
    if (state.schedule !== stored?.schedule || state.catchupFrom !== stored.catchupFrom) {
      await context.table.commit([putDagState(state, stored)]).catch(ignoreConflict);
    }
    if (round === 0) return;
    break;
  }
  await dispatchQueue(context, dag);
}
