import type { RunTaskResponse } from '@aws-sdk/client-ecs';
import * as z from 'zod';
import { errorInfo } from '../../model/errors.js';
import type { LogPlace } from '../../model/format/logs.js';
import { MINUTE } from '../../model/time/time.js';
import { defineConnector, type JobRef, type Submitted } from '../connector.js';
import { ConnectorError } from '../connector-error.js';
import { consoleUrl, oddReply } from '../kit/aws.js';
import { checkEach } from '../kit/check.js';
import { EcsApi, ecsFailure, isTurnedAway } from './api.js';
import { tellsOfNoRoom } from './no-room.js';
import { type EcsOptions, optionsSchema } from './options.js';
import { outcomeOf } from './outcome.js';
import { type EcsRequest, requestFor } from './request.js';

/** A token lives until an hour after its task has stopped, which may have been at once. After that it starts a new task. */
const TOKEN_MS = 50 * MINUTE;
/** ECS's reads are eventually consistent, and it advises waiting this long. */
const LAG_MS = 5 * MINUTE;

const REJECTIONS = new Map([
  ['ClusterNotFoundException', 'UnknownCluster'],
  ['InvalidParameterException', 'JobRejected'],
  ['ClientException', 'JobRejected'],
  ['PlatformUnknownException', 'JobRejected'],
  ['PlatformTaskDefinitionIncompatibilityException', 'JobRejected'],
  ['UnsupportedFeatureException', 'JobRejected'],
  ['BlockedException', 'JobRejected'],
]);

const conflictSchema = z.object({ name: z.literal('ConflictException'), resourceIds: z.array(z.string()) });

/** Runs one ECS task. The attempt's key is its client token, and ends its `startedBy`. */
export const ecsConnector = defineConnector<EcsOptions, EcsRequest>({
  name: 'ecs',
  sampleOutput: { exitCode: 0 },
  options: optionsSchema,

  async prepare(options, { key, signal }) {
    const definition = await new EcsApi(options.cluster, signal).definition(options.taskDefinition);
    return { kind: 'ready', request: requestFor(options, definition, key) };
  },

  async submit({ run, log }, { resend, since, signal, now }) {
    const api = new EcsApi(run.cluster, signal);
    const earlier = resend ? await taskOf(api, run.startedBy) : undefined;
    if (earlier) return { kind: 'started', job: refOf(earlier, log), existing: true };
    const unseen = 'ECS shows no task of this attempt, but it forgets a task an hour after it has stopped.';
    if (resend && now() - since > TOKEN_MS) return { kind: 'lost', message: unseen };

    try {
      return submitted(await api.run(run), log);
    } catch (error) {
      const [existing] = conflictSchema.safeParse(error).data?.resourceIds ?? [];
      if (existing) return { kind: 'started', job: refOf(existing, log), existing: true };
      const { name, message } = errorInfo(error);
      const rejection = REJECTIONS.get(name);
      if (!rejection) throw ecsFailure(error);
      const said = `ECS did not run ${run.taskDefinition}: ${message}`;
      if (isTurnedAway(error)) return { kind: 'busy', action: 'wait', error: { name: 'NoCapacity', message: said } };
      if (!resend) return { kind: 'rejected', error: { name: rejection, message: said } };
      // The first send may have started a task all the same, as when a deployment has since replaced the definition.
      if (now() - since < LAG_MS) throw new ConnectorError(rejection, said);
      return { kind: 'lost', message: `${said} An earlier request had no reply. ${unseen}` };
    }
  },

  async status({ id, request, memo }, { signal, now }) {
    const task = await new EcsApi(request.run.cluster, signal).describe(id);
    if (task) return outcomeOf(task, request);
    const missingSince = typeof memo === 'number' ? memo : now();
    if (now() - missingSince < LAG_MS) return { state: 'active', memo: missingSince };
    return { state: 'lost', message: `ECS no longer has task ${id}. It forgets a task an hour after it has stopped.` };
  },

  cancel: ({ id, request }, { signal }) => new EcsApi(request.run.cluster, signal).stop(id),

  async check({ signal }, tasks) {
    const distinct = new Map(tasks.map((task) => [[task.cluster, task.taskDefinition, task.container].join(), task]));
    await checkEach(distinct.values(), async (options) => {
      const api = new EcsApi(options.cluster, signal);
      await api.list('relatch-check');
      requestFor(options, await api.definition(options.taskDefinition), 'relatch-check');
    });
  },
});

/** Finding none proves nothing: the task may be too new to show, or forgotten. */
async function taskOf(api: EcsApi, startedBy: string): Promise<string | undefined> {
  const [running] = await api.list(startedBy);
  if (running) return running;
  // Should ECS ignore one of the two filters, this is a stranger's task.
  const [stopped] = await api.list(startedBy, 'STOPPED');
  return stopped && (await api.describe(stopped))?.startedBy === startedBy ? stopped : undefined;
}

/** A 200 may hold `failures` in place of a task. A resend would only repeat them, so a next try needs a new token. */
function submitted({ tasks: [task] = [], failures = [] }: RunTaskResponse, log?: LogPlace): Submitted {
  if (task?.taskArn) return { kind: 'started', job: refOf(task.taskArn, log) };
  if (failures.length === 0) throw oddReply('ECS', 'a task or a failure');
  const reasons = failures.map(({ reason, detail }) => [reason, detail].filter(Boolean).join(': '));
  const message = `ECS started no task: ${reasons.join('; ')}`;
  return reasons.every(tellsOfNoRoom)
    ? { kind: 'busy', action: 'wait', keyIsSpent: true, error: { name: 'NoCapacity', message } }
    : { kind: 'rejected', error: { name: 'JobRejected', message } };
}

function refOf(id: string, log?: LogPlace): JobRef {
  const [, region, cluster, task] = /^arn:[^:]+:ecs:([^:]+):\d+:task\/([\w-]+)\/([\w-]+)$/.exec(id) ?? [];
  const url = task && consoleUrl(`ecs/v2/clusters/${cluster}/tasks/${task}`, region);
  return { id, url, log: log && { ...log, stream: log.stream + task } };
}
