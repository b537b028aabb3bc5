import type { DeployedStack } from '../../client/deployed-stack.js';
import { errorInfo } from '../../model/errors.js';
import { runName, typedRunId } from '../../model/run/ids.js';
import { idsWithin } from '../../store/run-dates.js';
import { getRun, listAllRuns, listRunsBefore } from '../../store/runs.js';
import { requireRun } from '../../store/views.js';
import { pageBound } from './listings.js';

// How the page's grid moves through a dag's runs. A page is named by its `before`.

/** The `before` of the next newer page; null if that is the latest page. */
export async function readNewerPage(
  { dag, limit, before }: { dag: string; limit: number; before: string },
  stack: DeployedStack,
): Promise<string | null> {
  const from = pageBound(before, (await stack.findDagOrRemoved(dag)).timeZone);
  const runs = await stack.read((table) => listAllRuns(table, dag, { from, limit: limit + 1 }));
  return runs[limit]?.runId ?? null;
}

/** The run that a typed date or id means, or the first of several. If it has none, the last run before it. */
export async function findRunOfDate(named: { dag: string; date: string }, stack: DeployedStack) {
  const { dag, date } = named;
  // This knows a day's run by the zone in which it was made. It refuses a day that has several.
  const meant = await stack.findRun(named).catch((error: unknown) => {
    if (errorInfo(error).name !== 'InvalidDate') throw error;
  });
  const zoned = await stack.findDagOrRemoved(dag);
  return stack.read(async (table) => {
    const own = meant && (await (typedRunId(date) ? requireRun : getRun)(table, meant));
    const first = own ?? (await listAllRuns(table, dag, { ...idsWithin(date, zoned), limit: 1 }))[0];
    const run = first ?? (await listRunsBefore(table, dag, 1, idsWithin(date, zoned).from))[0];
    return { run: run && { ...runName(run), key: run.key ?? null }, found: first !== undefined };
  });
}
