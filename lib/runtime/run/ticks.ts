import type { GraphNode } from '../../model/dag/graph.js';
import type { Dag } from '../../model/dag/manifest.js';
import type { Execution, RunRecord } from '../../model/format/records.js';
import { calendarOf } from '../../model/run/calendar.js';
import { startedRun } from '../../model/run/run.js';
import { missedTick } from '../../model/run/schedule.js';
import { formatInstant } from '../../model/time/time.js';
import { putDagState } from '../../store/dags.js';
import { getRun } from '../../store/runs.js';
import type { Context, ControlContext } from '../context.js';
import { admit, dispatchQueue, readSlots, type Slots } from './slots.js';

/** A long catch-up is queued a part at a time, by each tick and each sweep. */
const TICKS_AT_ONCE = 200;

/** Gives a tick its run, unless it has one, and moves the mark past it in the same write. Undefined after a lost race. */
export async function takeTick(
  context: Context,
  dag: Dag,
  { state, stored }: Slots,
  tick: number,
  owner?: { execution: Execution; graph: GraphNode[] },
): Promise<RunRecord | undefined> {
  const logicalDate = formatInstant(tick);
  const marked = { ...state, highWater: Math.max(state.highWater, tick) };
  const existing = await getRun(context.table, { dag: dag.id, logicalDate });
  if (existing) {
    if (marked.highWater === stored?.highWater) return existing;
    return (await context.table.commit([putDagState(marked, stored)])) ? existing : undefined;
  }
  const start = { id: context.uuid(), by: 'schedule' as const, at: context.now() };
  const run = startedRun(dag, logicalDate, undefined, {}, start, calendarOf(dag, logicalDate));
  const graph = owner?.graph ?? run.graph;
  return admit(context, dag, { state: marked, stored }, { ...run, graph }, undefined, owner?.execution);
}

/** Queues the ticks up to `until` that never arrived, oldest first, and starts what has a slot. */
export async function startMissedTicks(context: ControlContext, dag: Dag, until: number): Promise<void> {
  for (let round = 0; round < TICKS_AT_ONCE; round++) {
    const slots = await readSlots(context, dag);
    const { state, stored } = slots;
    const tick = missedTick(dag, state, until);
    if (tick !== undefined) {
      const run = await takeTick(context, dag, slots, tick);
      if (run) context.report.info('Missed tick', { dag: dag.id, logicalDate: run.logicalDate, state: run.state });
      continue;
    }
    // Storing the state is what records when a schedule was first deployed.
    if (state.schedule !== stored?.schedule || state.catchupFrom !== stored.catchupFrom) {
      await context.table.commit([putDagState(state, stored)]);
    }
    if (round === 0) return;
    break;
  }
  await dispatchQueue(context, dag);
}
