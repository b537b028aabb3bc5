import { forEach } from '../../model/each.js';
import type { RunKey } from '../../model/format/common.js';
import type { WaitQueue } from '../../model/format/waiting.js';
import { runOfQueue } from '../../model/job/wait-queues.js';
import { getRun } from '../../store/runs.js';
import { announceStored } from '../alerts/announce.js';
import type { ControlContext } from '../context.js';
import { advanceRun } from '../run/advance.js';
import { readHealth } from '../run/launch.js';
import { reviveAndDispatch } from '../run/start.js';
import { wakeQueues } from './wake.js';

/** Wakes waiting tasks and starts queued runs for the job function, which may have no route to Step Functions. */
export async function wakeForTask(context: ControlContext, queues: readonly WaitQueue[]): Promise<void> {
  const isDispatch = ({ kind }: WaitQueue) => kind === 'dispatch';
  await context.wake(queues.filter((queue) => !isDispatch(queue)));
  await forEach(queues.filter(isDispatch), (queue) => dispatchRun(context, runOfQueue(queue)));
}

/** The control function's `wake`. It also sends the alerts that are requested among the queues. */
export async function wakeAndAnnounce(context: ControlContext, queues: readonly WaitQueue[]): Promise<void> {
  const isAlert = ({ kind }: WaitQueue) => kind === 'alert';
  await wakeQueues(
    context,
    queues.filter((queue) => !isAlert(queue)),
  );
  await forEach(queues.filter(isAlert), ({ name }) => announceStored(context, name));
}

async function dispatchRun(context: ControlContext, key: RunKey): Promise<void> {
  const run = await getRun(context.table, key);
  const dag = context.deployment.dag(key.dag);
  if (dag && run?.state === 'pending') await reviveAndDispatch(context, dag);
  if (!run?.stop) return;
  if (run.execution && (await readHealth(context, run.execution)) === 'alive') {
    await context.executions.stop(run.execution.arn, 'The task that triggered the run was cancelled.');
  }
  await advanceRun(context, run);
}
