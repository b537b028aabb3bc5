import type { Connector } from '../../connectors/connector.js';
import type { Intent } from '../../model/format/attempt.js';
import type { TaskRecord } from '../../model/format/task-record.js';
import type { JobRef } from '../../model/job/answers.js';
import { onNoAnswer } from '../../model/job/rule.js';
import {
  type Absence,
  adopted,
  lastShowingAt,
  onNotFound,
  planKeyedResend,
  withdrawn,
} from '../../model/job/sending.js';
import type { Transition } from '../../model/job/transition.js';
import { ignoreConflict } from '../../store/conflicts.js';
import { getClaim, getLockHolder } from '../../store/resource-locks.js';
import { getTask, isClaimSince, type StoredTask } from '../../store/tasks.js';
import { save } from './save.js';
import { type Asked, askVendor, type JobContext } from './vendors.js';

/**
 * Finds out what became of a submit whose reply was lost. That depends on the vendor:
 * - It starts one job for each key. The same request is sent again.
 * - It lists jobs by a tag. It is searched, and nothing is sent until the first submit can no longer show up.
 * - It has neither. It is searched likewise, for any newer job on the resource. `store/resource-locks.ts` says why that
 *   job is this task's.
 */
export async function settleIntent(context: JobContext, task: TaskRecord, intent: Intent): Promise<Transition> {
  const connector = await context.connector(intent.connector);
  if (connector && isResendSafe(connector, intent)) return planKeyedResend(task, intent, context.uuid(), context.now());

  const asked = await lookUp(context, intent);
  if ('failure' in asked) return onNoAnswer(task, asked.failure, context.now());
  const { job } = asked.answer;
  if (!job) return onNotFound(task, intent, asked.answer, context.uuid(), context.now());
  // This task has given up the lock. If another task holds it now, an unclaimed job may be one that it has just
  // started.
  if (intent.resourceLock !== undefined && !intent.holdsLock && !(await wasLockFree(context, intent.resourceLock)))
    return { task, wait: 5 };
  return { task: adopted(task, intent, job) };
}

function isResendSafe(connector: Connector, { request }: Intent): boolean {
  return !connector.find || connector.isKeyed?.(request) === true;
}

interface Search extends Absence {
  job?: JobRef;
}

async function lookUp(context: JobContext, intent: Intent): Promise<Asked<Search>> {
  const connector = await context.connector(intent.connector);
  const absenceIsProof = context.now() > lastShowingAt(intent, connector?.lagSeconds);
  const asked = await askVendor(context, intent, async (connector, call) => connector.find?.(intent.request, call));
  if ('failure' in asked) return asked;
  for (const job of asked.answer ?? []) {
    if (!(await claimedByAnother(context, intent, job))) return { answer: { job, absenceIsProof } };
  }
  // After a deployment, the connector may have no `find` any more, and then nothing was searched.
  const found = asked.answer;
  return { answer: { absenceIsProof: absenceIsProof && found !== undefined, isOvertaken: Boolean(found?.length) } };
}

/** Whether another task owns a job that the vendor shows as newer than the intent. */
export async function claimedByAnother({ table }: JobContext, { resourceLock, key, since }: Intent, job: JobRef) {
  const claim = resourceLock === undefined ? undefined : await getClaim(table, resourceLock, job.id);
  return claim !== undefined && claim.key !== key && (await isClaimSince(table, claim, since));
}

/**
 * Whether nobody held the lock when asked. If somebody did, its execution may have died, so this also searches for that
 * holder's job and writes the holder's record, which frees the lock for the caller's next step.
 */
export async function wasLockFree(context: JobContext, resourceLock: string): Promise<boolean> {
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
  if (context.now() <= intent.sendBy || !connector || isResendSafe(connector, intent)) return undefined;
  const asked = await lookUp(context, intent);
  if ('failure' in asked) return undefined;
  const { job, absenceIsProof } = asked.answer;
  if (!job) return absenceIsProof ? save(context, withdrawn(holder), holder).catch(ignoreConflict) : undefined;
  const { resourceLock, holdsLock } = intent;
  const mayBeAnothers = resourceLock !== undefined && !holdsLock && (await getLockHolder(context.table, resourceLock));
  return mayBeAnothers ? undefined : save(context, adopted(holder, intent, job), holder).catch(ignoreConflict);
}
