import type { RunTaskCommandInput, TaskDefinition } from '@aws-sdk/client-ecs';
import type { LogPlace } from '../../model/format/logs.js';
import { lasting } from '../connector-error.js';
import { STARTED_BY_PREFIX } from './event.js';
import type { EcsOptions } from './options.js';

export interface EcsRequest {
  run: RunTaskCommandInput & { cluster: string; startedBy: string };
  /** The container whose exit code is the outcome. */
  container: string;
  /** The other containers whose end stops the task. */
  essential: string[];
  /** Where the container's lines go, if to CloudWatch. The stream's name lacks its end, which is the task's id. */
  log?: LogPlace;
}

/** ECS's limit on `overrides`, as JSON. */
const OVERRIDES_LENGTH = 8192;

/** It names the definition's revision, so that a resend after a deployment is still the same request. */
export function requestFor(options: EcsOptions, definition: TaskDefinition, key: string): EcsRequest {
  // ECS itself checks the fields that a user adds.
  const more = (options.request ?? {}) as Partial<RunTaskCommandInput>;
  const essential = (definition.containerDefinitions ?? []).filter((each) => each.essential !== false);
  const container = options.container ?? onlyContainer(essential);
  const overrides = { ...more.overrides, containerOverrides: containerOverrides(options, container, more) };
  const { length } = JSON.stringify(overrides);
  if (length > OVERRIDES_LENGTH) {
    const size = `${length} characters; ECS's limit is ${OVERRIDES_LENGTH}`;
    throw lasting('LimitExceeded', `command, environment and other overrides come to ${size}.`);
  }
  return {
    run: {
      ...(!more.capacityProviderStrategy && { launchType: 'FARGATE' }),
      ...more,
      networkConfiguration: networkOf(options, more),
      overrides,
      cluster: options.cluster,
      taskDefinition: definition.taskDefinitionArn,
      clientToken: key,
      startedBy: STARTED_BY_PREFIX + key,
    },
    container,
    essential: essential.flatMap(({ name }) => (name && name !== container ? [name] : [])),
    log: logOf(definition, container),
  };
}

function logOf({ containerDefinitions = [] }: TaskDefinition, container: string): LogPlace | undefined {
  const { logDriver, options = {} } =
    containerDefinitions.find(({ name }) => name === container)?.logConfiguration ?? {};
  const { 'awslogs-group': group, 'awslogs-stream-prefix': prefix, 'awslogs-region': region } = options;
  return logDriver === 'awslogs' && group && prefix ? { group, stream: `${prefix}/${container}/`, region } : undefined;
}

function onlyContainer(essential: TaskDefinition['containerDefinitions'] = []): string {
  const names = essential.flatMap(({ name, firelensConfiguration }) => (name && !firelensConfiguration ? [name] : []));
  const [only] = names;
  if (only && names.length === 1) return only;
  throw lasting('InvalidOptions', `container: say which one's exit code is the outcome: ${names.join(' or ')}.`);
}

/** The container is always named, so that ECS refuses one that the definition lacks. */
function containerOverrides(
  { command, environment = {} }: EcsOptions,
  name: string,
  more: Partial<RunTaskCommandInput>,
) {
  const given = more.overrides?.containerOverrides ?? [];
  const own = given.find((each) => each.name === name);
  const variables = [
    ...(own?.environment ?? []).filter((each) => !Object.hasOwn(environment, each.name ?? '')),
    ...Object.entries(environment).map(([variable, value]) => ({ name: variable, value: String(value) })),
  ];
  return [
    {
      ...own,
      name,
      ...(command && { command: command.map(String) }),
      ...(variables.length > 0 && { environment: variables }),
    },
    ...given.filter((each) => each !== own),
  ];
}

function networkOf({ subnets, securityGroups, assignPublicIp }: EcsOptions, more: Partial<RunTaskCommandInput>) {
  const given = more.networkConfiguration?.awsvpcConfiguration;
  if (!subnets && !given) return undefined;
  return {
    awsvpcConfiguration: {
      subnets,
      securityGroups,
      assignPublicIp: assignPublicIp ? ('ENABLED' as const) : undefined,
      ...given,
    },
  };
}
