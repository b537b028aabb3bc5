import { END_EVENTS } from '../../connectors/registry.js';
import { dagMachineName } from '../../model/format/api.js';
import { jobInputSchema, machineName, WRONG_PROTOCOL } from '../../model/format/payloads.js';
import { jobEndQueue } from '../../model/job/wait-queues.js';
import { listOpenBackfills } from '../../store/backfills.js';
import { listOpenRuns } from '../../store/runs.js';
import type { ControlContext } from '../context.js';
import { advanceRun } from '../run/advance.js';
import { recoverBackfill } from './backfills.js';
import { recoverRun } from './runs.js';

/** An event tells that an execution of Relatch's own has died, or that a task's job has ended. */
export async function onEvent(context: ControlContext, source: string, detail: Record<string, unknown>): Promise<void> {
  const job = END_EVENTS.find((event) => event.source === source)?.jobIn(detail);
  if (typeof job !== 'string') return;
  const { name } = context.deployment;
  const machine = source === 'aws.states' ? (job.split(':')[6] ?? '') : '';
  const isOfTask = machine === machineName(name, 'job');
  if (isOfTask || machine.startsWith(dagMachineName(name, '')) || machine === machineName(name, 'backfill')) {
    // Until the deployment has updated the machine, a new execution would be refused too, and its event would start the
    // next at once. So this is left to the sweeper.
    if (detail.error === WRONG_PROTOCOL) return;
    return isOfTask ? onTaskExecutionEnded(context, detail) : onExecutionEnded(context, job);
  }
  const queue = jobEndQueue(source, job);
  if (queue) await context.wake([queue]);
}

/** Relatch's own errors are no deaths: the task has failed and advanced its run, or has been given another execution. */
async function onTaskExecutionEnded(context: ControlContext, { error, input }: Record<string, unknown>): Promise<void> {
  if (String(error).startsWith('Relatch.') || typeof input !== 'string') return;
  const task = jobInputSchema.safeParse(JSON.parse(input)).data;
  if (task) await advanceRun(context, task, { tasks: [task.task] });
}

/** For a run's or a backfill's execution. An event may be late or doubled, so it only says where to look. */
async function onExecutionEnded(context: ControlContext, arn: string): Promise<void> {
  const [backfills, runs] = await Promise.all([listOpenBackfills(context.table), listOpenRuns(context.table)]);
  for (const backfill of backfills) if (backfill.owner === arn) await recoverBackfill(context, backfill);
  for (const run of runs) if (run.execution === arn) await recoverRun(context, run);
}
