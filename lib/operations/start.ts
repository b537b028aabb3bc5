import type { ExecutionStatus } from '../client/aws.js';
import type { DeployedStack } from '../client/deployed-stack.js';
import { DeploymentFault, functionError } from '../client/errors.js';
import { poll } from '../client/poll.js';
import { checkTaskId } from '../model/dag/manifest.js';
import { resolveParams } from '../model/dag/params.js';
import { isRefusalName } from '../model/errors.js';
import { dagMachineName } from '../model/format/api.js';
import type { RunKey } from '../model/format/common.js';
import type { RunRequest } from '../model/format/inputs.js';
import { parseStartInput } from '../model/format/inputs.js';
import type { RunRecord } from '../model/format/run-record.js';
import type { RunDocument } from '../model/run/documents.js';
import { dateOfRun } from '../model/run/ids.js';
import { startIdsOf } from '../model/run/ownership.js';
import { formatInstant } from '../model/time/time.js';
import type { DateUse } from '../store/run-dates.js';
import { findRunToStart, findStartTarget, type StartTarget } from '../store/start-targets.js';
import type { CallOptions } from './operation.js';

// A run is started through its dag's state machine, as the console does it, so that it has an execution to follow and stop.

/**
 * A checked request to start a run. Sending `input` and `requestId` twice starts one execution. Without a date, another
 * start may yet take `runId`, so go by the document that `startRun` gives.
 */
export interface RunStart extends RunKey {
  logicalDate: string;
  machineArn: string;
  executionName: string;
  executionArn: string;
  input: RunRequest;
  requestId: string;
  target: StartTarget;
}

/** `use` is how a bare date is read; see `findRunId`. */
export async function planStart(
  stack: DeployedStack,
  { dag: dagId, requestId, ...request }: RunRequest & { dag: string; requestId: string },
  use: DateUse = 'start',
): Promise<RunStart> {
  const [deployment, dag] = [await stack.describe(), await stack.findDag(dagId)];
  const { date, key, params, rerun, rerunFrom, plan, at = formatInstant(Date.now()) } = parseStartInput(request);
  resolveParams(dag, params);
  if (rerunFrom !== undefined) checkTaskId(dag.id, dag.tasks, rerunFrom);
  const named =
    date === undefined ? undefined : await stack.read((table) => findRunToStart(table, dag, date, key, use));
  const machineArn = deployment.machineArnPrefix + dagMachineName(deployment.name, dag.id);
  const executionName = `${dateOfRun(named ?? at).replaceAll(':', '')}-${requestId}`;
  const executionArn = `${machineArn.replace(':stateMachine:', ':execution:')}:${executionName}`;
  const target = {
    runId: named,
    key,
    at,
    execution: executionArn,
    startIds: startIdsOf({ arn: executionArn, redrive: 0 }),
  };
  const { runId, logicalDate } = await stack.read((table) => findStartTarget(table, dag, target));
  const input = { date: named, key, at: named === undefined ? at : undefined, params, rerun, rerunFrom, plan };
  return { dag: dag.id, runId, logicalDate, machineArn, executionName, executionArn, input, requestId, target };
}

/** Starts the execution, and waits until it has taken the run, queued it or been refused. */
export async function startRun(
  stack: DeployedStack,
  start: RunStart,
  { by, ...waiting }: CallOptions,
): Promise<RunDocument> {
  const dag = await stack.findDag(start.dag);
  const askedBy = by && { by, execution: start.executionName };
  await stack.aws.startExecution(start.machineArn, start.executionName, { ...start.input, askedBy });
  return poll(async () => {
    const execution = await stack.aws.describeExecution(start.executionArn);
    const { run, runId } = await stack.read((table) => findStartTarget(table, dag, start.target));
    return isAccepted(start, execution, run) ? stack.readRun({ dag: dag.id, runId }) : undefined;
  }, waiting);
}

/** Whether a start has taken effect. Throws if it never will. `run` must be read after `execution`. */
export function isAccepted(start: RunStart, execution: ExecutionStatus | undefined, run: RunRecord | undefined) {
  if (run?.execution?.arn === start.executionArn) return true;
  if (!execution || execution.status === 'RUNNING') return false;
  const { status, error = status, cause = '' } = execution;
  if (isRefusalName(error)) throw functionError(start.machineArn, cause);
  if (status === 'SUCCEEDED' || error === 'RunFailed') return true;
  // The execution died or was stopped. A run from before it must not pass for its result.
  if (run && run.start.at >= execution.startedAt) return true;
  throw new DeploymentFault(
    'StartFailed',
    `The execution ${start.executionArn} ended with ${error} before it had started the run. ${cause}`.trim(),
  );
}
