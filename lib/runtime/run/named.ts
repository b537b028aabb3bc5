import type { RunKey } from '../../model/format/common.js';
import { findRunId } from '../../store/run-dates.js';
import { findRemovedDag } from '../../store/views.js';
import type { Context } from '../context.js';

/** The run that a person means by a date or an id, also in a dag that a deployment has removed. */
export async function findNamedRun(
  { table, deployment }: Context,
  { dag: id, date }: { dag: string; date: string },
): Promise<RunKey> {
  const dag = deployment.dag(id) ?? (await findRemovedDag(table, id)) ?? deployment.requireDag(id);
  return { dag: id, runId: await findRunId(table, dag, date, 'existing') };
}
