import { nodeIdOf } from '../../model/dag/ids.js';
import { forEach } from '../../model/each.js';
import type { RunKey, TaskKey } from '../../model/format/common.js';
import type { PoolCensus, PoolHolder } from '../../model/format/pools.js';
import { mayHaveJob } from '../../model/job/attempts.js';
import {
  isCensusDue,
  isCensusFinal,
  lacksPoolSlot,
  occupantsOf,
  poolHolderOf,
  withPoolSlot,
} from '../../model/job/pools.js';
import { getActiveBackfill } from '../../store/backfills.js';
import { ignoreConflict, retryOnConflict } from '../../store/conflicts.js';
import { getDagState } from '../../store/dags.js';
import { getCensus, listHolders, listUnfollowedHolders, putCensus, removeCensus } from '../../store/pools.js';
import type { Table } from '../../store/table.js';
import { getTask, listTasksAndItems } from '../../store/tasks.js';
import type { Deployed, WakingContext } from '../context.js';
import { save } from './save.js';

// A deployment may rename a pool, or put a task into one, while the task's job runs. The pool would then look emptier
// than it is. So before any slot is given out under a new layout of the pools, a census finds each such job. One with
// no slot is given one, even beyond the pool's size. One with a slot in another pool keeps it, and counts in both. No
// slot is ever moved, since a function of the last deployment may still be running, and would move it back.

/** What this container need not read again. Each deployment has containers of its own. */
const finalCensus = new WeakMap<Deployed, PoolCensus>();
const hasSeenLayout = new WeakSet<Deployed>();

function poolOf(deployment: Deployed, { dag, task }: TaskKey): string | undefined {
  const spec = deployment
    .dag(dag)
    ?.tasks.find(({ id, renamedFrom = [] }) => [id, ...renamedFrom].includes(nodeIdOf(task)));
  return spec?.kind.is === 'job' ? spec.settings.pool : undefined;
}

export async function countedInPool(context: WakingContext, pool: string): Promise<PoolHolder[]> {
  const { moves } = await currentCensus(context);
  const formerPools = moves.flatMap(({ from, to }) => (to === pool ? from : []));
  const holders = await listHolders(context.table, pool, ...formerPools);
  return occupantsOf(pool, holders, (task) => poolOf(context.deployment, task));
}

/**
 * For a job outside all pools. If a deployment removes the pools and the next one brings them back, the old census
 * would still stand, though it lacks the jobs that were started in between.
 */
export async function dropOutdatedCensus({ table, deployment }: WakingContext): Promise<void> {
  if (hasSeenLayout.has(deployment)) return;
  await retryOnConflict(async () => {
    const stored = await getCensus(table);
    if (stored && stored.layout !== deployment.poolLayout) await table.commit([removeCensus(stored)]);
  });
  hasSeenLayout.add(deployment);
}

async function currentCensus(context: WakingContext): Promise<PoolCensus> {
  const { table, deployment } = context;
  const known = finalCensus.get(deployment);
  if (known) return known;
  const { poolLayout: layout = '' } = deployment;
  const stored = await getCensus(table);
  const same = stored?.layout === layout ? stored : undefined;
  const takenAt = context.now();
  if (same && !isCensusDue(same, takenAt)) {
    if (isCensusFinal(same)) finalCensus.set(deployment, same);
    return same;
  }
  const [pools, moves] = [Object.keys(deployment.pools ?? {}), await giveSlotsToRunningJobs(context)];
  const census = { layout, since: same?.since ?? takenAt, takenAt, pools, moves };
  // After a conflict, another invocation has taken the same census.
  await table.commit([putCensus(census, stored)]).catch(ignoreConflict);
  return census;
}

/** The index of open runs lags, and would miss one that began just before the deployment. */
async function listRunningRuns(table: Table, dag: string): Promise<RunKey[]> {
  const [state, backfill] = await Promise.all([getDagState(table, dag), getActiveBackfill(table, dag)]);
  const ids = [...(state?.active ?? []), ...(backfill?.active ?? []).map(({ logicalDate }) => logicalDate)];
  return ids.map((runId) => ({ dag, runId }));
}

async function giveSlotsToRunningJobs(context: WakingContext): Promise<PoolCensus['moves']> {
  const { table, deployment } = context;
  const keys: TaskKey[] = [...(await listUnfollowedHolders(table))];
  const pooled = deployment.dags().filter(({ tasks }) => tasks.some(({ settings }) => settings.pool));
  const runs: RunKey[] = [];
  await forEach(pooled, async ({ id }) => runs.push(...(await listRunningRuns(table, id))));
  await forEach(runs, async (run) => {
    const tasks = await listTasksAndItems(table, run, mayHaveJob);
    keys.push(...tasks.filter((task) => lacksPoolSlot(task, poolOf(deployment, task))));
  });

  const moves = new Map<string, PoolCensus['moves'][number]>();
  // One by one, because they would all conflict over the lowest free number.
  for (const key of keys) {
    await retryOnConflict(async () => {
      const [task, to] = [await getTask(table, key), poolOf(deployment, key)];
      if (!task || to === undefined || !lacksPoolSlot(task, to)) return;
      const from = poolHolderOf(task)?.pool;
      if (from !== undefined) {
        moves.set(`${from} ${to}`, { from, to });
      } else {
        await save(context, withPoolSlot(task, to, await listHolders(table, to)), task);
      }
    });
  }
  return [...moves.values()];
}
