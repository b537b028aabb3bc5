import type { DeployedStack } from '../../client/deployed-stack.js';
import { typedRunId } from '../../model/run/ids.js';
import { resolveRange } from '../../model/time/dates.js';
import { formatInstant, LAST_INSTANT, SECOND } from '../../model/time/time.js';
import { listAllRuns } from '../../store/runs.js';
import { pageBound, readRunsPage } from './listings.js';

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

/** The `before` of the page that ends with a typed date, the last run on it, and whether that run is of the date. */
export async function findPageOfDate({ dag, date }: { dag: string; date: string }, stack: DeployedStack) {
  if (typedRunId(date)) {
    return { before: undefined, run: await stack.readRun(await stack.findRun({ dag, date })), found: true };
  }
  const { from, to } = resolveRange(date, date, (await stack.findDagOrRemoved(dag)).timeZone);
  const before = formatInstant(Math.min(to + SECOND, LAST_INSTANT));
  const [run] = (await stack.read((table) => readRunsPage(table, dag, 1, before))).runs;
  return { before, run, found: run !== undefined && Date.parse(run.logicalDate) >= from };
}
