import { readFileSync } from 'node:fs';
import { Stack, Stage } from 'aws-cdk-lib';
import type { ITable } from 'aws-cdk-lib/aws-dynamodb';
import { CfnCluster, CfnTaskDefinition } from 'aws-cdk-lib/aws-ecs';
import { type IRole, Policy, PolicyDocument, PolicyStatement, Role, ServicePrincipal } from 'aws-cdk-lib/aws-iam';
import type { Function as LambdaFunction } from 'aws-cdk-lib/aws-lambda';
import type { LogGroup } from 'aws-cdk-lib/aws-logs';
import { Asset } from 'aws-cdk-lib/aws-s3-assets';
import { Construct } from 'constructs';
import { builtFile } from '../../built-files.js';
import { secretField, secretName } from '../../connectors/code/secrets.js';
import { fargateSize } from '../../connectors/programs/sizes.js';
import type { Grant } from '../../model/dag/grants.js';
import { digestOf } from '../../model/digest.js';
import { within } from '../../model/errors.js';
import { functionName } from '../../model/format/api.js';
import {
  CLUSTER_VARIABLE,
  CONTAINER,
  CONTAINER_VARIABLES,
  homeName,
  NETWORK_VARIABLE,
} from '../../model/format/launch.js';
import { assetFolder } from '../code.js';
import { allowSecretForEcs } from '../credentials.js';
import { acknowledge } from '../findings.js';
import { logGroupIn } from '../functions.js';
import type { RelatchProps } from '../props.js';
import { claimsStatement, type NamedHome, roleOf } from './homes.js';
import { givenNetwork, ownNetwork } from './network.js';
import { copyLauncher, copyProject } from './projects.js';

/** Not the slim one, which has no compiler for a requirement without a wheel, no git for dbt's packages and no curl. */
const PYTHON_IMAGE = 'public.ecr.aws/docker/library/python:3.13';
/** ECS's longest, which dbt may need to cancel its queries. */
const STOP_SECONDS = 120;
const ECS = 'ecs-tasks.amazonaws.com';

interface FargateProps extends Pick<RelatchProps, 'vpc' | 'vpcSubnets' | 'credentials'> {
  name: string;
  homes: NamedHome[];
  table: ITable;
  /** The role of the tasks that name none. */
  role: Role;
  job: LambdaFunction;
}

/** The cluster, the network and the task definitions of the tasks that run on Fargate. */
export class Fargate extends Construct {
  /** For the job function. */
  readonly variables: Record<string, string>;
  readonly grants: Grant[];
  private readonly cluster: string;
  private readonly logs: LogGroup;
  /** ECS pulls images, writes logs and reads secrets under this role. The code in a task cannot use it. */
  private readonly executionRole: Role;
  private readonly assets = new Map<string, Asset>();
  private readonly policies = new Map<IRole, Policy>();

  constructor(
    scope: Construct,
    id: string,
    private readonly props: FargateProps,
  ) {
    super(scope, id);
    const { name, homes, role, vpc, vpcSubnets, job } = props;
    this.cluster = functionName(name, 'code');
    const cluster = new CfnCluster(this, 'Cluster', { clusterName: this.cluster });
    const network = vpc ? givenNetwork(vpc, vpcSubnets, job.connections.securityGroups) : ownNetwork(this);
    const words = [network.subnets.join(), network.securityGroups.join(), ...(network.isPublic ? ['public'] : [])];
    this.variables = { [CLUSTER_VARIABLE]: cluster.ref, [NETWORK_VARIABLE]: words.join(' ') };

    this.logs = logGroupIn(this);
    this.executionRole = new Role(this, 'ExecutionRole', { assumedBy: new ServicePrincipal(ECS) });
    this.logs.grantWrite(this.executionRole);
    if (homes.some(({ image }) => image)) this.allowPulling();
    role.assumeRolePolicy?.addStatements(
      new PolicyStatement({ actions: ['sts:AssumeRole'], principals: [new ServicePrincipal(ECS)] }),
    );
    for (const home of homes) within(home.subject, () => this.define(home));
    this.grants = this.rightsToRun([...new Set(homes.map((home) => roleOf(home, role)))]);
    // Otherwise it could start a task whose definition, rights or route a deployment has not made yet.
    job.node.defaultChild?.node.addDependency(this);

    acknowledge(cluster, 'ECS4', 'Container Insights would cost money, and each task has its own log.');
    acknowledge(this, 'ECS2', "The variables name Relatch's table and assets. Secrets are passed as secrets.");
  }

  private define(home: NamedHome): void {
    const { credentials = {}, name } = this.props;
    const role = roleOf(home, this.props.role);
    const launched = home.kind === 'fargate' ? this.launcherVariables(home, role) : undefined;
    const variables = { ...launched, [CONTAINER_VARIABLES.secrets]: JSON.stringify(home.secrets) };
    const secrets = Object.entries(home.secrets).map(([variable, reference]) => {
      const arn = allowSecretForEcs(this.executionRole, name, secretName(reference), credentials);
      const field = secretField(reference);
      return { name: variable, valueFrom: field ? `${arn}:${field}::` : arn };
    });
    const logging = {
      'awslogs-group': this.logs.logGroupName,
      'awslogs-region': Stack.of(this).region,
      'awslogs-stream-prefix': 'relatch',
      // ECS's default drops lines when its buffer is full.
      mode: 'blocking',
    };
    new CfnTaskDefinition(this, home.id, {
      family: homeName(this.cluster, home.id),
      requiresCompatibilities: ['FARGATE'],
      networkMode: 'awsvpc',
      ...fargateSize({}),
      taskRoleArn: role.roleArn,
      executionRoleArn: this.executionRole.roleArn,
      containerDefinitions: [
        {
          name: CONTAINER,
          image: home.image ?? PYTHON_IMAGE,
          essential: true,
          ...(launched && {
            entryPoint: ['python3', '-I', '-c'],
            command: [readFileSync(builtFile('launcher', 'aws.py'), 'utf8')],
          }),
          environment: Object.entries(variables).map(([name, value]) => ({ name, value })),
          secrets: secrets.length > 0 ? secrets : undefined,
          stopTimeout: STOP_SECONDS,
          linuxParameters: { initProcessEnabled: true },
          logConfiguration: { logDriver: 'awslogs', options: logging },
        },
      ],
    });
  }

  /** Tells the launcher where its files and its claim are, and lets the task's role reach them. */
  private launcherVariables({ project }: NamedHome, role: IRole): Record<string, string> {
    const launcher = this.asset('Launcher', copyLauncher);
    const outdir = Stage.of(this)?.outdir ?? '.';
    const shipped = project && this.asset(`Project${digestOf(project)}`, (to) => copyProject(project, to, outdir));
    const resources = [launcher, shipped || []]
      .flat()
      .map(({ bucket, s3ObjectKey }) => bucket.arnForObjects(s3ObjectKey));
    this.policyOf(role).addStatements(new PolicyStatement({ actions: ['s3:GetObject'], resources }));
    return {
      RELATCH_TABLE: this.props.table.tableName,
      RELATCH_ASSETS: launcher.s3BucketName,
      [CONTAINER_VARIABLES.launcher]: launcher.s3ObjectKey,
      ...(shipped && { [CONTAINER_VARIABLES.project]: shipped.s3ObjectKey }),
    };
  }

  /** A policy in this stack, so that a role from another stack does not come to depend on this one. */
  private policyOf(role: IRole): Policy {
    const statements = [claimsStatement(this.props.table)];
    const policy =
      this.policies.get(role) ??
      new Policy(this, `Launcher${role.node.addr}`, {
        roles: [role],
        statements,
        document: new PolicyDocument({ minimize: true }),
      });
    this.policies.set(role, policy);
    return policy;
  }

  private asset(id: string, fill: (folder: string) => void): Asset {
    const made = this.assets.get(id);
    if (made) return made;
    const path = assetFolder(this, id);
    fill(path);
    const asset = new Asset(this, id, { path });
    this.assets.set(id, asset);
    return asset;
  }

  private allowPulling(): void {
    const actions = ['GetAuthorizationToken', 'BatchCheckLayerAvailability', 'BatchGetImage', 'GetDownloadUrlForLayer'];
    const statements = [new PolicyStatement({ actions: actions.map((action) => `ecr:${action}`), resources: ['*'] })];
    const policy = new Policy(this, 'Pull', { roles: [this.executionRole], statements });
    acknowledge(
      policy,
      'IAM5',
      "An image's repository may be known only at deployment. Only ECS itself has this role.",
    );
  }

  private rightsToRun(taskRoles: IRole[]): Grant[] {
    const arn = (path: string) => Stack.of(this).formatArn({ service: 'ecs', resource: path });
    const onCluster = { ArnEquals: { 'ecs:cluster': arn(`cluster/${this.cluster}`) } };
    return [
      {
        actions: ['ecs:RunTask'],
        resources: [arn(`task-definition/${homeName(this.cluster, '*')}`)],
        conditions: onCluster,
      },
      { actions: ['ecs:DescribeTasks', 'ecs:StopTask'], resources: [arn(`task/${this.cluster}/*`)] },
      { actions: ['ecs:DescribeTaskDefinition'], resources: ['*'] },
      { actions: ['ecs:ListTasks'], resources: ['*'], conditions: onCluster },
      {
        actions: ['iam:PassRole'],
        resources: [this.executionRole, ...taskRoles].map(({ roleArn }) => roleArn),
        conditions: { StringEquals: { 'iam:PassedToService': ECS } },
      },
      { to: 'logs', actions: ['logs:GetLogEvents'], resources: [this.logs.logGroupArn] },
    ];
  }
}
