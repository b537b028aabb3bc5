import { dagMachineName } from '../../model/format/api.js';
import type { Execution } from '../../model/format/common.js';
import { machineName, REPLACED } from '../../model/format/payloads.js';
import type { RunRecord } from '../../model/format/run-record.js';
import type { TaskRecord } from '../../model/format/task-record.js';
import { executionNameFor } from '../../model/run/ids.js';
import { type ExecutionHealth, healthOf } from '../../model/run/restarts.js';
import type { ControlContext } from '../context.js';
import { executionName } from '../names.js';

// An execution's name is stored before it is started. After a crash anyone can then start it, and starting it twice
// starts it once.

export function withLaunch(context: ControlContext, run: RunRecord, deaths?: number): RunRecord {
  const name = executionNameFor([], run.runId, context.uuid());
  const arn = context.executions.arnOf(dagMachineName(context.deployment.name, run.dag), name);
  return { ...run, state: 'running', execution: { arn, redrive: 0, since: context.now(), launched: true, deaths } };
}

export async function launchRun(context: ControlContext, { execution, runId }: RunRecord): Promise<void> {
  if (!execution) return;
  await context.executions.start(execution.arn, { run: runId, handoff: executionName(execution.arn) });
}

export async function readHealth(context: ControlContext, execution: Execution | undefined): Promise<ExecutionHealth> {
  return execution ? healthOf(execution, await context.executions.describe(execution.arn), context.now()) : 'dead';
}

export function withTaskLaunch(context: ControlContext, task: TaskRecord, deaths: number): TaskRecord {
  const name = executionNameFor([task.dag, task.task], task.runId, context.uuid());
  const execution = context.executions.arnOf(machineName(context.deployment.name, 'job'), name);
  return { ...task, execution, launch: { since: context.now(), deaths } };
}

export function launchTask(context: ControlContext, { execution = '', dag, runId, task }: TaskRecord) {
  return context.executions.start(execution, { dag, runId, task });
}

/** For an execution that its task no longer names. It would end at its next step, but that may be a day away. */
export async function stopTaskExecution(context: ControlContext, { execution, launch }: TaskRecord): Promise<void> {
  if (execution === undefined || !launch) return;
  await context.executions
    .stop(execution, 'The task has ended, or has another execution.', REPLACED)
    .catch((error: unknown) => context.report.warn('Execution not stopped', { execution, error }));
}
