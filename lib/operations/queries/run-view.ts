import type { DeployedStack } from '../../client/deployed-stack.js';
import { deadlineOf } from '../../model/alerts/late.js';
import type { RunRecord } from '../../model/format/run-record.js';
import { isOver } from '../../model/run/states.js';
import { instantOrNull } from '../../model/time/time.js';
import { getDagState } from '../../store/dags.js';
import { requireRun } from '../../store/views.js';

export async function readRunWithGraph(named: { dag: string; date: string }, stack: DeployedStack) {
  const key = await stack.findRun(named);
  const run = await stack.read((table) => requireRun(table, key));
  const [document, dueAt] = await Promise.all([stack.viewRun(run), readDeadline(run, stack)]);
  return { ...document, graph: run.graph, dueAt: instantOrNull(dueAt) };
}

/** From when an open run is late, as the overview counts it. */
async function readDeadline(run: RunRecord, stack: DeployedStack): Promise<number | undefined> {
  const { lateAfterSeconds, ...dag } = await stack.findDagOrRemoved(run.dag);
  if (lateAfterSeconds === undefined || isOver(run.state)) return undefined;
  const state = await stack.read((table) => getDagState(table, run.dag));
  return state && !state.paused ? deadlineOf({ ...dag, lateAfterSeconds }, state, run) : undefined;
}
