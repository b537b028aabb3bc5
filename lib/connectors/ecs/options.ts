import * as z from 'zod';
import type { JsonObject } from '../../model/json.js';
import { strictKeys } from '../../model/parsing.js';
import { type ResourceKind, requestOption, resourceOption, textValues } from '../kit/aws-resource.js';

/** The options of `ecsTask`, with each construct replaced by text. */
export interface EcsOptions {
  cluster: string;
  taskDefinition: string;
  subnets?: string[];
  securityGroups?: string[];
  /**
   * Give the task a public address, without which it cannot pull its image from a public subnet.
   * @default false, unless Relatch picked the subnets and they are public
   */
  assignPublicIp?: boolean;
  /**
   * The container that gets `command` and `environment`, and whose exit code is the outcome.
   * @default the construct's default container, else the definition's only essential one
   */
  container?: string;
  /**
   * The container's command, one word to each element.
   * @default the definition's
   */
  command?: readonly (string | number)[];
  /**
   * Variables to add to the container's own. Anyone who may describe the task sees them, so they must hold no secret.
   * @default none
   */
  environment?: Record<string, string | number | boolean>;
  /**
   * More fields for `RunTask`, such as `overrides.cpu` or `capacityProviderStrategy`.
   * @default none
   */
  request?: JsonObject;
}

export const CLUSTER: ResourceKind = {
  service: 'ecs',
  prefix: 'cluster/',
  name: /^[\w-]{1,255}$/,
  page: /\/clusters\/([\w-]+)/,
  help: 'give an ECS cluster: the construct, its name or its ARN',
};

export const TASK_DEFINITION: ResourceKind = {
  service: 'ecs',
  prefix: 'task-definition/',
  name: /^[\w-]{1,255}(:\d+)?$/,
  page: /\/task-definitions\/([\w-]+)(?:\/(\d+))?/,
  help: 'give a task definition: the construct, FAMILY, FAMILY:REVISION or its ARN',
};

const ids = (what: string, example: string) =>
  z.array(z.string().trim().min(1), `give a list of ${what} or their ids, such as ['${example}']`).min(1).optional();

const NETWORK_FIELDS = ['networkConfiguration', 'launchType', 'capacityProviderStrategy'];

export const optionsSchema: z.ZodType<EcsOptions, EcsOptions> = strictKeys({
  cluster: resourceOption(CLUSTER),
  taskDefinition: resourceOption(TASK_DEFINITION),
  subnets: ids('subnets', 'subnet-0a1b2c3d'),
  securityGroups: ids('security groups', 'sg-0a1b2c3d'),
  assignPublicIp: z.boolean().optional(),
  container: z.string().trim().min(1).optional(),
  command: z
    .array(z.union([z.string(), z.number()]), "give a list of words, such as ['dbt', 'build'] or ['sh', '-c', '…']")
    .readonly()
    .optional(),
  environment: textValues.optional(),
  request: requestOption({
    cluster: 'use the option of that name',
    taskDefinition: 'use the option of that name',
    count: 'a task of a dag runs one ECS task',
    clientToken: 'Relatch sets it, so that a repeated request starts nothing',
    startedBy: 'Relatch sets it, to find the task again',
  }).optional(),
}).refine(({ subnets, request = {} }) => subnets || NETWORK_FIELDS.some((field) => field in request), {
  path: ['subnets'],
  error: 'a Fargate task needs them. Give subnets or their ids, or give the cluster as a construct that has a VPC',
});
