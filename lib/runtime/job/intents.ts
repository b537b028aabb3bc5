import type { Intent } from '../../model/format/attempt.js';
import type { TaskRecord } from '../../model/format/task-record.js';
import type { JobRef } from '../../model/job/answers.js';
import { onNoAnswer } from '../../model/job/rule.js';
import { adopted, onNotFound, resend, tooLateAt, withdrawn } from '../../model/job/sending.js';
import type { Transition } from '../../model/job/transition.js';
import { ignoreConflict } from '../../store/conflicts.js';
import { getClaim, getLockHolder } from '../../store/resource-locks.js';
import { getTask, isClaimSince, type StoredTask } from '../../store/tasks.js';
import { save } from './save.js';
import { type Asked, askVendor, type JobContext } from './vendors.js';

/**
 * Finds out what became of a submit whose reply was lost. If the vendor starts one job for each key, the same request
 * is sent again. Otherwise the vendor is searched, and nothing is sent until the first submit can no longer show up.
 */
export async function settleIntent(context: JobContext, task: TaskRecord, intent: Intent): Promise<Transition> {
  const connector = await context.connector(intent.connector);
  if (connector && (!connector.find || connector.isKeyed?.(intent.request))) {
    return resend(task, intent, context.uuid(), context.now());
  }

  const asked = await lookUp(context, intent);
  if ('failure' in asked) return onNoAnswer(task, asked.failure, context.now());
  const { job, tooLate } = asked.answer;
  if (!job) return onNotFound(task, intent, tooLate, context.uuid(), context.now());
  // This task has given up the lock. If another task holds it now, an unclaimed job may be one that it has just
  // started.
  if (intent.resourceLock !== undefined && !intent.holdsLock && !(await isLockFree(context, intent.resourceLock)))
    return { task, wait: 5 };
  return { task: adopted(task, intent, job) };
}

async function lookUp(context: JobContext, intent: Intent): Promise<Asked<{ job?: JobRef; tooLate: boolean }>> {
  const connector = await context.connector(intent.connector);
  const tooLate = context.now() > tooLateAt(intent, connector?.lagSeconds);
  const asked = await askVendor(context, intent, async (connector, call) => connector.find?.(intent.request, call));
  if ('failure' in asked) return asked;
  for (const job of asked.answer ?? []) {
    if (!(await claimedByAnother(context, intent, job))) return { answer: { job, tooLate } };
  }
  return { answer: { tooLate: tooLate && asked.answer !== undefined } };
}

/** Whether another task owns a job that the vendor shows as newer than the intent. */
export async function claimedByAnother({ table }: JobContext, { resourceLock, key, since }: Intent, job: JobRef) {
  const claim = resourceLock === undefined ? undefined : await getClaim(table, resourceLock, job.id);
  return claim !== undefined && claim.key !== key && (await isClaimSince(table, claim, since));
}

/**
 * Whether nobody holds the lock. The holder's execution may have died, so this settles its intent if that is overdue.
 */
export async function isLockFree(context: JobContext, resourceLock: string): Promise<boolean> {
  const held = await getLockHolder(context.table, resourceLock);
  if (!held) return true;
  const holder = await getTask(context.table, held);
  const intent = holder?.intent;
  if (holder && intent?.key === held.key) await settleForAnother(context, holder, intent);
  // The lock may be free by now. But the caller listed the vendor's jobs before the holder's job could show among them,
  // and going on from that list it would submit beside that job.
  return false;
}

/**
 * Searches for the job of another task's intent, and gives that task as stored if this settled it. A submit with an
 * idempotency key can be looked up only by sending it again, which is for the task's own execution to do.
 */
export async function settleForAnother(context: JobContext, holder: StoredTask, intent: Intent) {
  const connector = await context.connector(intent.connector);
  if (context.now() <= intent.sendBy || !connector?.find || connector.isKeyed?.(intent.request)) return undefined;
  const asked = await lookUp(context, intent);
  if ('failure' in asked) return undefined;
  const { job, tooLate } = asked.answer;
  if (!job) return tooLate ? save(context, withdrawn(holder), holder).catch(ignoreConflict) : undefined;
  const { resourceLock, holdsLock } = intent;
  const mayBeAnothers = resourceLock !== undefined && !holdsLock && (await getLockHolder(context.table, resourceLock));
  return mayBeAnothers ? undefined : save(context, adopted(holder, intent, job), holder).catch(ignoreConflict);
}
