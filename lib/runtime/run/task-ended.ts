import { indexOf } from '../../model/dag/ids.js';
import { WorkFailed } from '../../model/errors.js';
import type { JobEnd } from '../../model/format/payloads.js';
import type { RunRecord } from '../../model/format/run-record.js';
import { isMapped } from '../../model/run/nodes.js';
import { followersOf } from '../../model/run/ready.js';
import { getRun } from '../../store/runs.js';
import type { ControlContext } from '../context.js';
import { recoverRun } from '../recovery/runs.js';
import { wakeForTask } from '../waiting/control-requests.js';
import { advanceRun } from './advance.js';
import { readHealth } from './launch.js';

/** The job machine's last step: advances the task's run, and then ends the execution as the task did. */
export async function endTaskExecution(context: ControlContext, ended: JobEnd): Promise<object> {
  await wakeForTask(context, ended.queues).catch((error: unknown) => context.report.warn('Wake lost', { error }));
  const read = await getRun(context.table, ended);
  if (read && (await hasUnheardStop(context, read, ended.task))) await recoverRun(context, read);
  else await advanceRun(context, ended, { read, tasks: [ended.task] });
  if (ended.hasFailed) throw new WorkFailed('Relatch.TaskFailed', ended.result);
  return ended.result;
}

/** In a long list, only one item in so many asks. */
const ITEMS_PER_QUESTION = 16;

/**
 * Whether a person has stopped the run's execution, and its event is late or lost. No further task must start then.
 * DescribeExecution has a small quota, so it is asked only if a task could follow, and a refusal holds nothing up.
 */
async function hasUnheardStop(context: ControlContext, run: RunRecord, task: string): Promise<boolean> {
  const index = indexOf(task);
  const mayStartMore =
    index === undefined
      ? isMapped(run, task) || followersOf(run, task).length > 0
      : index < ITEMS_PER_QUESTION || index % ITEMS_PER_QUESTION === 0;
  if (run.state !== 'running' || run.stop || !mayStartMore) return false;
  return (await readHealth(context, run.execution).catch(() => undefined)) === 'stopped';
}
