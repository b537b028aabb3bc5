import { forEach } from '../../model/each.js';
import type { ControlContext } from '../context.js';
import type { Chore } from './chores.js';
import {
  alertOnLateRuns,
  alertOnLoops,
  checkUnfollowedJobs,
  indexRunsOfOldReleases,
  postQueuedAlerts,
  publishLostAlerts,
  recoverBackfills,
  recoverRuns,
  startLostTicks,
  startQueuedRuns,
  wakePoolWaiters,
} from './chores.js';
import type { RecoveryOptions } from './runs.js';

/** What the sweeper does every five minutes, in this order. The names appear in its log. */
const RECOVERY = {
  publishLostAlerts,
  postQueuedAlerts,
  alertOnLateRuns,
  alertOnLoops,
  recoverBackfills,
  checkUnfollowedJobs,
  wakePoolWaiters,
  startQueuedRuns,
  recoverRuns,
  indexRunsOfOldReleases,
};

export function sweep(context: ControlContext, options: RecoveryOptions): Promise<void> {
  return doChores(context, RECOVERY, options);
}

/** It has a schedule of its own, so that `relatch dev` can recover without starting scheduled jobs. */
export function sweepTicks(context: ControlContext): Promise<void> {
  return doChores(context, { startLostTicks }, {});
}

/** What fails is logged under its chore's name, and thrown once the rest is done, which raises the function's alarm. */
async function doChores(
  context: ControlContext,
  chores: Record<string, Chore>,
  options: RecoveryOptions,
): Promise<void> {
  const planned = Object.entries(chores).map(async ([chore, findWork]) => {
    const logFailure = (error: unknown): never => {
      context.report.warn('Chore failed', { chore, error });
      throw error;
    };
    const works = await findWork(context, options).catch((error: unknown) => [() => Promise.reject(error)]);
    return works.map((work) => () => work().catch(logFailure));
  });
  await forEach((await Promise.all(planned)).flat(), (work) => work());
}
