import { forEach } from '../../model/each.js';
import { MINUTE } from '../../model/time/time.js';
import { ignoreConflict } from '../../store/conflicts.js';
import { getIndexProgress, type IndexProgress, putIndexProgress } from '../../store/run-index.js';
import { indexingChanges } from '../../store/runs.js';
import type { Context } from '../context.js';

type DagProgress = IndexProgress['dags'][number];

const PAGE = 500;
const WORKING_TIME = MINUTE;
/**
 * During a deployment, a function of format 1 may still make and end a run after the first pass. So one more follows,
 * once no such function can be left.
 */
const SECOND_PASS_AFTER = 60 * MINUTE;

function isDue({ passes: [first, second] }: DagProgress, now: number): boolean {
  return first === undefined || (second === undefined && now - first >= SECOND_PASS_AFTER);
}

/** Puts the runs that an earlier release stored into the index of runs, as far as a minute's work goes. */
export async function indexOldRuns(context: Context, dags: string[]): Promise<void> {
  const until = context.now() + WORKING_TIME;
  const stored = await getIndexProgress(context.table);
  const all = new Map(stored?.dags.map((progress) => [progress.dag, progress]));
  const due = dags.map((dag) => all.get(dag) ?? { dag, passes: [] }).filter((each) => isDue(each, context.now()));
  if (due.length === 0) return;
  for (const progress of due) all.set(progress.dag, await advance(context, progress, until));
  // If another call has stored its progress meanwhile, the next one reads some pages again.
  await context.table.commit([putIndexProgress({ dags: [...all.values()] }, stored)]).catch(ignoreConflict);
}

async function advance(context: Context, { dag, passes, after }: DagProgress, until: number): Promise<DagProgress> {
  while (context.now() < until) {
    const { changes, last } = await indexingChanges(context.table, dag, { after, limit: PAGE });
    // After a conflict, either this release has written the run, and so indexed it, or the second pass will.
    await forEach(changes, (change) => context.table.commit([change]).catch(ignoreConflict));
    if (last === undefined) return { dag, passes: [...passes, context.now()] };
    after = last;
  }
  return { dag, passes, after };
}
