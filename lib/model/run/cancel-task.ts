import { settingsSchema } from '../dag/task.js';
import { Refusal } from '../errors.js';
import type { RunRecord } from '../format/run-record.js';
import type { TaskRecord } from '../format/task-record.js';
import { mayHaveJobs } from '../job/attempts.js';
import { enteredTask } from '../job/entry.js';
import { remedy } from '../remedies.js';
import { checkNotStopping, checkTaskInRun } from './requests.js';
import { taskStateIn } from './run.js';
import { isOver } from './states.js';

/** A person's cancel of one task. A task with no job ends at once. One that may have a job ends when that is known to be over. */
export function cancelledTask(run: RunRecord, taskId: string, stored: TaskRecord | undefined, now: number): TaskRecord {
  checkTaskInRun(run, taskId);
  checkNotStopping(run);
  // A record of an earlier start is cancelled as it is: entering a task that is not durable would forget its job.
  const settings = stored?.settings ?? settingsSchema.parse({});
  const task = enteredTask(run, taskId, stored, { ...settings, durable: true }, now);
  if (isOver(run.state) || isOver(task.state)) {
    const state = taskStateIn(run, stored);
    const remedies = mayHaveJobs(task) ? [remedy('To cancel the job that it left', 'cancelRun', run)] : undefined;
    throw new Refusal('NothingToCancel', `Task "${taskId}" has already ended as ${state}.`, { remedies });
  }
  const cancel = { reason: 'stop', since: now, ofTask: true } as const;
  if (mayHaveJobs(task)) return { ...task, settings, state: 'running', cancel, launch: undefined };
  return { ...task, settings, state: 'cancelled', cancel, waiting: undefined };
}
