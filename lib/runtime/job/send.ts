import type { Intent } from '../../model/format/attempt.js';
import type { NoAnswer, Submitted } from '../../model/job/answers.js';
import { liveJob } from '../../model/job/attempts.js';
import { onSubmitted } from '../../model/job/sending.js';
import type { Transition } from '../../model/job/transition.js';
import { ignoreConflict, retryOnConflict, WriteConflict } from '../../store/conflicts.js';
import type { StoredTask } from '../../store/tasks.js';
import { getTask } from '../../store/tasks.js';
import { claimedByAnother } from './intents.js';
import { noteAnswer } from './known-addresses.js';
import { save } from './save.js';
import type { JobContext } from './vendors.js';
import { askVendor } from './vendors.js';

const TOO_SLOW: NoAnswer = {
  error: { name: 'SendAbandoned', message: 'The request could not be sent in the time that it had won.' },
  persistence: 'passing',
  noEffect: true,
};

type Sent = Transition & { task: StoredTask };

/** Submits the job of an intent that this invocation has just stored, and stores the reply. */
export async function send(context: JobContext, task: StoredTask, intent: Intent): Promise<Sent> {
  const asked = await askVendor(context, intent, async (connector, call): Promise<Submitted | NoAnswer> => {
    // After `sendBy`, others may conclude that this submit was never made, and start the job themselves.
    if (context.now() > intent.sendBy) return TOO_SLOW;
    return connector.submit(intent.request, { ...call, resend: intent.resent });
  });
  const sent = await storeReply(context, task, intent, 'failure' in asked ? asked.failure : asked.answer);
  if (liveJob(sent.task) || sent.task.intent?.accepted) await noteWorkingUrl(context, intent);
  return sent;
}

/** The reply may hold the only copy of the job's id. So after a conflict it is applied to the record as that then is. */
function storeReply(
  context: JobContext,
  read: StoredTask,
  intent: Intent,
  answer: Submitted | NoAnswer,
): Promise<Sent> {
  let [task, reply] = [read, answer];
  return retryOnConflict(async () => {
    const transition = onSubmitted(task, intent, reply, context.now());
    const saved = await save(context, transition.task, task).catch(ignoreConflict);
    if (saved) return { ...transition, task: saved };

    const latest = await getTask(context.table, task);
    // A deployment has renamed the task. The execution under its new id finds the intent, and looks this submit up.
    if (!latest) return { task: { ...task, execution: undefined } };
    task = latest;
    if ('kind' in reply && reply.kind === 'started' && (await claimedByAnother(context, intent, reply.job))) {
      const message = `The vendor answered with job ${reply.job.id}, which belongs to another task.`;
      reply = { kind: 'busy', action: 'wait', error: { name: 'ConnectionBusy', message } };
    }
    throw new WriteConflict('The task or the claim on its job has changed.');
  });
}

async function noteWorkingUrl(context: JobContext, { credentials, secretId: id }: Intent): Promise<void> {
  if (credentials === undefined) return;
  await context.secrets
    .get(credentials, { id })
    .then((secret) => noteAnswer(context, secret))
    .catch((error: unknown) => context.report.warn('Address not noted', { credentials, error }));
}
