import { checkTaskId, findDag } from '../model/dag/manifest.js';
import { resolveParams } from '../model/dag/params.js';
import { isRefusalName } from '../model/errors.js';
import { type Deployment, dagMachineName } from '../model/format/api.js';
import { parseDagInput } from '../model/format/console-inputs.js';
import type { RunKey, RunRecord } from '../model/format/records.js';
import type { StartRequest } from '../model/run/run.js';
import { resolveDate } from '../model/time/dates.js';
import { formatInstant } from '../model/time/time.js';
import type { ExecutionStatus } from './aws.js';
import { DeploymentFault, functionError } from './errors.js';

export interface RunRequest extends StartRequest {
  /** As a person types it. Default: the present instant. */
  date?: string;
  /** The `digest` of a preview. The start is refused with `PlanChanged` if that no longer holds. Default: none. */
  plan?: string;
}

/** A checked request to start a run. Sending it twice starts one execution. */
export interface RunStart extends RunKey {
  machineArn: string;
  executionName: string;
  executionArn: string;
  input: RunRequest;
}

export function planStart(
  deployment: Deployment,
  dagId: string,
  request: RunRequest,
  now: number,
  requestId: string,
): RunStart {
  const dag = findDag(deployment.dags, dagId);
  const { date, params, rerun, rerunFrom, plan } = request;
  parseDagInput({ date, params, rerun, rerunFrom });
  resolveParams(dag, params);
  if (rerunFrom !== undefined) checkTaskId(dag.id, dag.tasks, rerunFrom);
  const logicalDate = formatInstant(date === undefined ? now : resolveDate(date, dag));
  const machineArn = deployment.machineArnPrefix + dagMachineName(deployment.name, dag.id);
  const executionName = `${logicalDate.replaceAll(':', '')}-${requestId}`;
  return {
    dag: dag.id,
    logicalDate,
    machineArn,
    executionName,
    executionArn: `${machineArn.replace(':stateMachine:', ':execution:')}:${executionName}`,
    input: { date: logicalDate, params, rerun, rerunFrom, plan },
  };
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
