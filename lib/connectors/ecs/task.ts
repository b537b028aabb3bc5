import { Fn } from 'aws-cdk-lib';
import { type ISecurityGroup, type ISubnet, type IVpc, SecurityGroup } from 'aws-cdk-lib/aws-ec2';
import { CfnTaskDefinition, type ICluster, type ITaskDefinition, type TaskDefinition } from 'aws-cdk-lib/aws-ecs';
import type { Grant, GrantScope } from '../../model/dag/grants.js';
import type { TaskFactory } from '../connector.js';
import { awsTask, granted, isConstruct, type Refer, referenceIn } from '../kit/aws-task.js';
import { ecsConnector } from './connector.js';
import { CLUSTER, type EcsOptions, TASK_DEFINITION } from './options.js';

export interface EcsTaskOptions extends Omit<EcsOptions, 'cluster' | 'taskDefinition' | 'subnets' | 'securityGroups'> {
  /** The cluster: the construct, its name or its ARN. */
  cluster: ICluster | string;
  /**
   * The task definition: the construct, `FAMILY`, `FAMILY:REVISION` or its ARN. Without the construct, grant Relatch
   * `iam:PassRole` on its roles.
   */
  taskDefinition: ITaskDefinition | string;
  /**
   * Where the task may run: subnets, or their ids.
   * @default the private subnets of the cluster construct's VPC, else its public ones
   */
  subnets?: readonly (ISubnet | string)[];
  /**
   * The task's security groups, or their ids.
   * @default with a cluster construct, a new one that allows all outbound traffic; else the VPC's default group
   */
  securityGroups?: readonly (ISecurityGroup | string)[];
}

/** A role's name has at most 64 characters, and the name that CloudFormation makes up for a cluster about 100. */
const [ROLE_ARN_LENGTH, CLUSTER_ARN_LENGTH] = [128, 200];

/** Runs a container on Fargate. */
export const ecsTask: TaskFactory<EcsTaskOptions> = awsTask<EcsTaskOptions, EcsOptions>({
  ...ecsConnector,
  fromConstructs,
  grants,
});

function fromConstructs(given: EcsTaskOptions, refer: Refer): Record<string, unknown> {
  const { cluster, taskDefinition } = given;
  const { subnets, securityGroups, assignPublicIp } = withNetwork(given);
  const idsOf = <T extends ISubnet | ISecurityGroup>(
    list: readonly (T | string)[] | undefined,
    id: (one: T) => string,
  ) => (Array.isArray(list) ? list.map((one) => (isConstruct(one) ? refer(one, id(one)) : one)) : list);
  return {
    cluster: isConstruct(cluster) ? refer(cluster, cluster.clusterArn) : cluster,
    taskDefinition: definitionText(taskDefinition, refer),
    container: given.container ?? ownDefinition(given)?.defaultContainer?.containerName,
    subnets: idsOf(subnets, (subnet: ISubnet) => subnet.subnetId),
    securityGroups: idsOf(securityGroups, (group: ISecurityGroup) => group.securityGroupId),
    assignPublicIp,
  };
}

/** Each new image is a new revision, with a new ARN. So another stack names the family, which means its latest revision. */
function definitionText(given: ITaskDefinition | string, refer: Refer): unknown {
  const arn = isConstruct(given) ? given.taskDefinitionArn : given;
  const resource = typeof arn === 'string' ? referenceIn(arn)?.target : undefined;
  const owner = isConstruct(given) ? given : resource;
  const family = CfnTaskDefinition.isCfnTaskDefinition(resource) ? resource.family : undefined;
  return owner ? refer(owner, arn, { inOtherStacks: family }) : given;
}

/** A definition that this app makes, as opposed to one that it imports. */
function ownDefinition({ taskDefinition }: EcsTaskOptions): TaskDefinition | undefined {
  return isConstruct(taskDefinition) && 'family' in taskDefinition ? (taskDefinition as TaskDefinition) : undefined;
}

/** An imported construct throws when it is asked for an attribute that it was not given. */
function ifKnown<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}

function withNetwork(given: EcsTaskOptions): EcsTaskOptions {
  const { cluster, request } = given;
  const hasOwnNetwork = (ownDefinition(given)?.networkMode ?? 'awsvpc') === 'awsvpc' && !request?.networkConfiguration;
  const vpc = isConstruct(cluster) && hasOwnNetwork ? ifKnown(() => cluster.vpc) : undefined;
  if (!isConstruct(cluster) || !vpc) return given;
  const picked = given.subnets ? undefined : vpc.selectSubnets();
  return {
    ...given,
    subnets: given.subnets ?? picked?.subnets,
    assignPublicIp: given.assignPublicIp ?? picked?.hasPublic,
    securityGroups: given.securityGroups ?? [outboundGroup(cluster, vpc)],
  };
}

/** ECS would use the VPC's default group, from which the CDK removes every rule, so that no image could be pulled. */
function outboundGroup(cluster: ICluster, vpc: IVpc): ISecurityGroup {
  const made = cluster.node.tryFindChild('RelatchTasks');
  return made instanceof SecurityGroup ? made : new SecurityGroup(cluster, 'RelatchTasks', { vpc });
}

function logGroupsOf({ container }: EcsOptions, { partition, region, account }: GrantScope, given: EcsTaskOptions) {
  const group =
    container && ownDefinition(given)?.findContainer(container)?.logDriverConfig?.options?.['awslogs-group'];
  return group ? [`arn:${partition}:logs:${region}:${account}:log-group:${group}:*`] : [];
}

function grants(options: EcsOptions, scope: GrantScope, given: EcsTaskOptions): Grant[] {
  const cluster = granted(CLUSTER, 'cluster', options.cluster, scope);
  const definition = granted(TASK_DEFINITION, 'taskDefinition', options.taskDefinition, scope);
  // Every revision, because a stored request keeps the one with which it was made.
  const family = ownDefinition(given)?.family ?? Fn.select(0, Fn.split(':', definition.name));
  const tasks = { resources: [cluster.beside(`task/${cluster.name}/*`)], longestArn: CLUSTER_ARN_LENGTH };
  const isTagged = ['tags', 'propagateTags', 'enableECSManagedTags'].some((field) => options.request?.[field]);
  const { taskDefinition } = given;
  const roles = isConstruct(taskDefinition)
    ? [ifKnown(() => taskDefinition.taskRole), taskDefinition.executionRole]
    : [];
  return [
    { actions: ['ecs:RunTask'], resources: [cluster.beside(`task-definition/${family}:*`)] },
    { actions: ['ecs:DescribeTasks', 'ecs:StopTask', ...(isTagged ? ['ecs:TagResource'] : [])], ...tasks },
    { to: 'logs', actions: ['logs:GetLogEvents'], resources: logGroupsOf(options, scope, given) },
    // IAM cannot narrow these two by resource.
    { actions: ['ecs:DescribeTaskDefinition'], resources: ['*'] },
    {
      actions: ['ecs:ListTasks'],
      resources: ['*'],
      conditions: { ArnEquals: { 'ecs:cluster': cluster.arn } },
      longestArn: CLUSTER_ARN_LENGTH,
    },
    {
      actions: ['iam:PassRole'],
      resources: roles.flatMap((role) => role?.roleArn ?? []),
      conditions: { StringEquals: { 'iam:PassedToService': 'ecs-tasks.amazonaws.com' } },
      longestArn: ROLE_ARN_LENGTH,
    },
  ];
}
