import type { TaskKey } from '../../model/format/common.js';
import type { PoolSlot } from '../../model/format/pools.js';
import type { RunRecord } from '../../model/format/run-record.js';
import type { TaskRecord } from '../../model/format/task-record.js';
import type { Waiting } from '../../model/format/waiting.js';
import { liveJob, withMemo } from '../../model/job/attempts.js';
import {
  blockedBy,
  blockerIn,
  freePoolSlots,
  holdersToCheck,
  poolHolderOf,
  withoutPoolSlot,
} from '../../model/job/pools.js';
import { backOffSeconds } from '../../model/job/time-limits.js';
import type { Transition } from '../../model/job/transition.js';
import { PARK_SECONDS, parkSecondsOfFirst, poolQueue, waiterIn } from '../../model/job/wait-queues.js';
import { own } from '../../model/json.js';
import { remedy } from '../../model/remedies.js';
import { isSettled } from '../../model/run/tries.js';
import { SECOND } from '../../model/time/time.js';
import { ignoreConflict, wonRace } from '../../store/conflicts.js';
import { getTask } from '../../store/tasks.js';
import { hasWaitersAhead } from '../waiting/queues.js';
import { statusOf } from './follow.js';
import { settleForAnother } from './intents.js';
import { countedInPool, dropOutdatedCensus } from './pool-census.js';
import { save } from './save.js';
import type { JobContext } from './vendors.js';

/** A free slot for the task's next intent to take, if it is in a pool; or its wait for one. */
export async function findPoolSlot(
  context: JobContext,
  run: RunRecord,
  task: TaskRecord,
  waitingSince: number,
): Promise<{ poolSlot?: PoolSlot } | { transition: Transition }> {
  const { pool } = task.settings;
  const size = pool === undefined ? undefined : own(context.deployment.pools ?? {}, pool);
  if (pool === undefined || size === undefined) {
    await dropOutdatedCensus(context);
    return {};
  }
  const queue = poolQueue(pool);
  const holders = await countedInPool(context, pool);
  const free = freePoolSlots(size, holders);
  const isBehind = await hasWaitersAhead(context.table, waiterIn(queue, run, task.task), Math.max(free.length, 1));
  // At random, so that tasks which come at the same moment seldom conflict over one slot.
  const index = free[Math.floor(context.random() * free.length)];
  if (!isBehind && index !== undefined) return { poolSlot: { pool, index } };

  const waited = (context.now() - waitingSince) / SECOND;
  const blocker = blockerIn(run, holders);
  const isStuck = blocker !== undefined && isSettled(run, await getTask(context.table, blocker));
  const asked = isStuck ? [blocker] : isBehind ? [] : holdersToCheck(holders, waited, context.random());
  const freed = await Promise.all(asked.map((holder) => checkPoolHolder(context, holder)));
  if (freed.includes(true)) return { transition: { task } };
  if (isStuck) return { transition: { task: blockedBy(task, blocker) } };

  const message = `A slot in pool "${pool}", which has ${size}.`;
  const remedies = [remedy('To see who holds them', 'listPools')];
  const waiting: Waiting = { reason: 'pool', message, remedies, queue };
  const transition = {
    task: { ...task, resourceBusy: undefined, outage: undefined },
    wait: backOffSeconds(waitingSince, context.now()),
  };
  // No wake comes at the end of a job whose task has ended, or whose slot is in another pool.
  const mustPoll = asked.some(({ followed }) => !followed) || (!isBehind && holders.some((each) => each.pool !== pool));
  if (mustPoll) return { transition: { ...transition, waiting } };
  return { transition: { ...transition, waiting, parkSeconds: isBehind ? PARK_SECONDS : parkSecondsOfFirst(waited) } };
}

/** Frees a task's slot if its job is now known to have ended, and says whether it did. It never submits. */
export async function checkPoolHolder(context: JobContext, key: TaskKey): Promise<boolean> {
  const task = await getTask(context.table, key);
  if (!task || !poolHolderOf(task)) return false;
  if (task.intent) {
    const settled = await settleForAnother(context, task, task.intent);
    return settled !== undefined && !poolHolderOf(settled);
  }
  const job = liveJob(task);
  const asked = job && (await statusOf(context, job));
  if (!asked) return false;
  if ('failure' in asked) {
    const { dag, runId } = key;
    context.report.warn('Pool slot still held', { dag, runId, task: key.task, error: asked.failure.error });
    return false;
  }
  const status = asked.answer;
  // A stalled job does no work, and nobody is left to resume it.
  if (status.state !== 'active' || status.stalled) return wonRace(save(context, withoutPoolSlot(task), task));
  await save(context, withMemo(task, status.memo), task).catch(ignoreConflict);
  return false;
}
