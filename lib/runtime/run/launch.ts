import { dagMachineName } from '../../model/format/api.js';
import { TAKEOVER } from '../../model/format/payloads.js';
import type { Execution, RunRecord } from '../../model/format/records.js';
import { type ExecutionHealth, healthOf } from '../../model/run/execution-health.js';
import type { ControlContext } from '../context.js';
import { executionName } from '../names.js';

/**
 * The run under an execution that does not exist yet. Its name is stored first, so after a crash anyone can start it,
 * and starting it twice starts it once.
 */
export function withLaunch(context: ControlContext, run: RunRecord): RunRecord {
  const name = `${run.logicalDate.replace(/[-:]/g, '')}-${context.uuid()}`;
  const arn = context.executions.arnOf(dagMachineName(context.deployment.name, run.dag), name);
  return { ...run, state: 'running', execution: { arn, redrive: 0, since: context.now(), launched: true } };
}

export async function launchRun(context: ControlContext, { execution, logicalDate }: RunRecord): Promise<void> {
  if (!execution) return;
  await context.executions.start(execution.arn, { date: logicalDate, handoff: executionName(execution.arn) });
}

export async function readHealth(context: ControlContext, execution: Execution | undefined): Promise<ExecutionHealth> {
  return execution ? healthOf(execution, await context.executions.describe(execution.arn), context.now()) : 'dead';
}

/** Stops an execution in the way that recovery reads as a takeover, which cancels no job. */
export function stopForTakeover(context: ControlContext, { arn }: Execution): Promise<void> {
  return context.executions.stop(arn, 'A new execution takes the run over.', TAKEOVER);
}
