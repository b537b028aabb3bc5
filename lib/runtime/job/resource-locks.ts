import type { Prepared } from '../../connectors/connector.js';
import type { JobHandle } from '../../model/format/attempt.js';
import type { RunRecord } from '../../model/format/run-record.js';
import type { TaskRecord } from '../../model/format/task-record.js';
import { liveJob } from '../../model/job/attempts.js';
import { lastLanding } from '../../model/job/in-flight.js';
import { onBusy, waitBehindTasks } from '../../model/job/sending.js';
import type { Transition } from '../../model/job/transition.js';
import { lockQueue, waiterIn } from '../../model/job/wait-queues.js';
import { isActiveIn } from '../../model/run/tries.js';
import type { LockHolder } from '../../store/resource-locks.js';
import { getClaim, listRequestsInFlight } from '../../store/resource-locks.js';
import { getRun } from '../../store/runs.js';
import type { Table } from '../../store/table.js';
import { getTask } from '../../store/tasks.js';
import { hasWaitersAhead } from '../waiting/queues.js';
import { wasLockFree } from './intents.js';
import type { JobContext } from './vendors.js';

/** The task's wait, if its job needs a resource lock and other tasks are in its way. The intent's write takes the lock. */
export async function awaitResourceLock(
  context: JobContext,
  run: RunRecord,
  task: TaskRecord,
  handle: JobHandle,
  prepared: Prepared<unknown>,
): Promise<Transition | undefined> {
  const { table } = context;
  const { resourceLock } = handle;
  if (resourceLock === undefined) return undefined;
  const busy = (message: string) => ({ name: 'ConnectionBusy', message });
  // The vendor may have shown a job that another task has just started. That task either still holds the lock, or has
  // claimed the job in the write that freed it. Reading the lock first and the claim second cannot miss both.
  const isFree = await wasLockFree(context, resourceLock);
  const claim =
    isFree && prepared.kind === 'busy' && prepared.job && (await getClaim(table, resourceLock, prepared.job.id));
  // It needs no lock to attach to a stranger's job, or to fail because of it.
  if (isFree && prepared.kind === 'busy' && prepared.action !== 'wait' && !claim) return undefined;

  let error = prepared.kind === 'busy' ? prepared.error : undefined;
  if (!isFree) error = busy(`Another task is submitting to ${resourceLock}.`);
  if (await hasWaitersAhead(table, waiterIn(lockQueue(resourceLock), run, task.task), 1)) {
    return waitBehindTasks(
      task,
      handle,
      error ?? busy(`Other tasks are before it on ${resourceLock}.`),
      false,
      context.now(),
    );
  }
  if (error && claim && (await isFollowed(table, claim)))
    return waitBehindTasks(task, handle, error, true, context.now());
  if (!error && lastLanding(await listRequestsInFlight(table, resourceLock, context.now())) > 0) {
    error = busy(`An earlier cancel or submit on ${resourceLock} may still take effect.`);
  }
  return error && onBusy(task, handle, { action: 'wait', error }, context.now());
}

/** Whether the task that claimed a job will see it end, and wake the next waiter. */
async function isFollowed(table: Table, claim: LockHolder): Promise<boolean> {
  const [run, holder] = await Promise.all([getRun(table, claim), getTask(table, claim)]);
  if (!run || holder?.state !== 'running') return false;
  return isActiveIn(run, holder) && liveJob(holder)?.key === claim.key;
}
