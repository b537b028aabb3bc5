import { errorInfo } from '../../model/errors.js';
import { type CodeClaim, type CodeEnd, ENGINE_VARIABLE } from '../../model/format/code.js';
import {
  CLUSTER_VARIABLE,
  CONTAINER,
  CONTAINER_VARIABLES,
  homeName,
  type Launch,
  NETWORK_VARIABLE,
} from '../../model/format/launch.js';
import { getCodeClaim } from '../../store/code-claims.js';
import { putLaunch, withInputStored } from '../../store/code-inputs.js';
import { claimsTable } from '../code/clients.js';
import { giveUp } from '../code/on-lambda.js';
import { readSecrets } from '../code/secrets.js';
import { CANCELLED, notStarted, statusOfClaim } from '../code/status.js';
import type { AttemptCall, Job, JobStatus, PrepareCall, Prepared, Submitted } from '../connector.js';
import { ConnectorError, lasting } from '../connector-error.js';
import { EcsApi } from '../ecs/api.js';
import { ecsConnector } from '../ecs/connector.js';
import type { EcsOptions } from '../ecs/options.js';
import type { EcsRequest } from '../ecs/request.js';
import type { ProgramOptions } from './options.js';
import { fargateSize } from './sizes.js';

// A task on Relatch's own cluster. ECS's connector starts, finds and stops it. The launcher in it stores a claim before
// the code begins, and then the code's end. That outlasts the hour for which ECS shows a stopped task.

export interface LaunchRequest extends EcsRequest {
  launch: Launch;
}

type Call = AttemptCall<undefined>;

/** CloudFormation replaces a task definition and the job function one after the other, so for a while they may not fit. */
const DEPLOYING = { name: 'CodeNotStarted', message: 'A deployment is replacing the task definition of this task.' };

export async function prepareTask(
  options: ProgramOptions,
  container: Pick<EcsOptions, 'command' | 'environment'>,
  call: PrepareCall<undefined>,
): Promise<EcsRequest> {
  const [cluster, network] = [process.env[CLUSTER_VARIABLE], process.env[NETWORK_VARIABLE]];
  if (!cluster || !network || !options.home) throw lasting('CodeNotStarted', 'The stack has no cluster for this task.');
  // ECS would find a secret missing only after a minute, and would say so less clearly.
  await readSecrets(options.secrets, call.readSecret);
  const [subnets, securityGroups, isPublic] = network.split(' ').map((ids) => ids.split(','));
  const whose = { [CONTAINER_VARIABLES.task]: `${call.for?.dag} ${call.for?.runId} ${call.for?.task}` };
  const { request } = await ecsConnector
    .prepare(
      {
        cluster,
        taskDefinition: homeName(cluster, options.home),
        subnets,
        securityGroups,
        assignPublicIp: isPublic !== undefined,
        container: CONTAINER,
        command: container.command,
        environment: { ...container.environment, ...whose },
        request: { overrides: { ...fargateSize(options) } },
      },
      call,
    )
    .catch((error: unknown) => {
      throw errorInfo(error).name === 'UnknownTaskDefinition'
        ? new ConnectorError(DEPLOYING.name, DEPLOYING.message)
        : error;
    });
  return request;
}

/** Whether ECS has dropped the task definition, or has a newer revision of it, since the request was made. */
async function isReplaced({ run: { cluster, taskDefinition = '' } }: EcsRequest, { signal }: Call): Promise<boolean> {
  const family = taskDefinition.replace(/^.*\/|:\d+$/g, '');
  const present = await new EcsApi(cluster, signal).definition(family).catch(() => undefined);
  return present?.taskDefinitionArn !== taskDefinition;
}

export async function submitTask(request: EcsRequest, call: Call & { resend: boolean }): Promise<Submitted> {
  const reply = await ecsConnector.submit(request, call);
  if (reply.kind === 'rejected' && (await isReplaced(request, call)))
    return { kind: 'busy', action: 'wait', error: DEPLOYING };
  // The console has no page for a task of the embedded engine.
  return reply.kind === 'started' && process.env[ENGINE_VARIABLE]
    ? { ...reply, job: { ...reply.job, url: undefined } }
    : reply;
}

export async function prepareLaunch(
  options: ProgramOptions,
  launch: Launch,
  call: PrepareCall<undefined>,
): Promise<Prepared<LaunchRequest>> {
  const task = await prepareTask(options, { environment: { [CONTAINER_VARIABLES.key]: call.key } }, call);
  return { kind: 'ready', request: { ...task, launch: await withInputStored(claimsTable(), launch) } };
}

export async function submitLaunch(request: LaunchRequest, call: Call & { resend: boolean }): Promise<Submitted> {
  await putLaunch(claimsTable(), request.launch);
  const reply = await submitTask(request, call);
  // ECS cannot say whether an earlier send started a task. The claim can, so the job goes by its key.
  return reply.kind === 'lost' ? { kind: 'started', job: { id: call.key }, existing: true } : reply;
}

export async function statusOfLaunch(job: Job<LaunchRequest>, call: Call): Promise<JobStatus> {
  const { key } = job.request.launch;
  const early = await getCodeClaim(claimsTable(), key);
  if (early?.end) return endOf(early, call);
  const task: JobStatus = job.id === key ? { state: 'lost', message: '' } : await ecsConnector.status(job, call);
  if (task.state === 'active') return task;
  // The launcher may have stored its claim, or its end, since the first read.
  const claim = (await giveUp(key, endBeforeClaim(task), call.now())) ?? (await getCodeClaim(claimsTable(), key));
  return claim?.end ? endOf(claim, call) : death(task);
}

const endOf = (claim: CodeClaim, { now }: Call) => statusOfClaim(claim, CANCELLED.error, now());

type Over = Exclude<JobStatus, { state: 'active' }>;

/** For a task that is over, and whose launcher never claimed the attempt. */
function endBeforeClaim(task: Over): CodeEnd {
  if (task.state === 'cancelled') return CANCELLED;
  if (task.state !== 'failed') return notStarted('ECS has no task of this attempt, and none began the code.');
  if ('neverBegan' in task) return { state: 'failed', neverBegan: true, error: task.error };
  const needs = 'It needs a way out to the internet, and an image that has python3.';
  return {
    state: 'failed',
    error: { name: 'CodeNotStarted', message: `The code did not begin. ${task.error.message} ${needs}` },
  };
}

/** For a task that is over, and whose launcher began the code but stored no end. */
function death(task: Over): JobStatus {
  if (task.state === 'cancelled') return { state: 'cancelled', error: task.error, endedAt: task.endedAt };
  // The launcher exits with 0 only after it has stored the end.
  const said = task.state === 'failed' ? task.error.message : 'ECS no longer says why.';
  const error = said.includes('OutOfMemory')
    ? { name: 'OutOfMemory', message: `The task ran out of memory. Give it more memoryGb. ${said}` }
    : { name: 'CodeDied', message: `The task ended while the code ran, which may have done its work. ${said}` };
  return { state: 'failed', error, endedAt: task.state === 'lost' ? undefined : task.endedAt };
}
