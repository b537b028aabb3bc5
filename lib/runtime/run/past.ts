import type { Dag, TaskSpec } from '../../model/dag/manifest.js';
import { findSpec } from '../../model/dag/manifest.js';
import type { RunRecord } from '../../model/format/run-record.js';
import { membersOf } from '../../model/run/nodes.js';
import type { Past } from '../../model/run/past.js';
import { waitForPast } from '../../model/run/past.js';
import { specFor } from '../../model/run/ready.js';
import { findIdsInRun } from '../../store/former-ids.js';
import { getPreviousRun } from '../../store/runs.js';
import { getTasks } from '../../store/tasks.js';
import type { ControlContext } from '../context.js';

// Reading the earlier runs on which `dependsOnPast` makes a task wait.

/** Those of the tasks that begin together with this one, itself included, that have `dependsOnPast`. */
export function orderedWith(run: RunRecord, dag: Dag | undefined, id: string): TaskSpec[] {
  return membersOf(run, id).flatMap((member) => {
    const spec = findSpec(dag, member);
    return spec?.settings.dependsOnPast && specFor(run, dag, member) ? spec : [];
  });
}

/** The first of these tasks that has not succeeded in the previous run. */
export async function readPast(
  { table, deployment }: ControlContext,
  run: RunRecord,
  specs: TaskSpec[],
): Promise<Past | undefined> {
  const previous = specs.length > 0 ? await getPreviousRun(table, run) : undefined;
  if (!previous) return undefined;
  const dag = deployment.requireDag(run.dag);
  const deployedIds = specs.map(({ id }) => id);
  const ids = await findIdsInRun(table, previous, dag, deployedIds);
  const tasks = await getTasks(table, previous, ids);
  return ids.map((id, place) => ({ run: previous, id, task: tasks[place] })).find((past) => waitForPast(run, past));
}

/** A longer chain is cut short, to keep an advance brief. The run at which it is cut names the one before it. */
const RUNS_TRACED = 200;

/** The earliest of the unbroken chain of runs before this one in which the task has not succeeded. */
export async function readBlocker(context: ControlContext, run: RunRecord, id: string): Promise<RunRecord | undefined> {
  const specs = orderedWith(run, context.deployment.dag(run.dag), id);
  let blocker: RunRecord | undefined;
  for (let traced = 0; traced < RUNS_TRACED; traced++) {
    const past = await readPast(context, blocker ?? run, specs);
    if (!past) break;
    blocker = past.run;
  }
  return blocker;
}
