import { Duration, RemovalPolicy } from 'aws-cdk-lib';
import type { ITable } from 'aws-cdk-lib/aws-dynamodb';
import { type IRole, ManagedPolicy, PolicyStatement, Role, ServicePrincipal } from 'aws-cdk-lib/aws-iam';
import {
  Architecture,
  type FunctionProps,
  Function as LambdaFunction,
  RecursiveLoop,
  Runtime,
} from 'aws-cdk-lib/aws-lambda';
import { LogGroup, RetentionDays } from 'aws-cdk-lib/aws-logs';
import type { ITopic } from 'aws-cdk-lib/aws-sns';
import type { IQueue } from 'aws-cdk-lib/aws-sqs';
import { Construct } from 'constructs';
import type { Manifest } from '../model/dag/manifest.js';
import { dagMachineName, type FunctionRole, functionName } from '../model/format/api.js';
import { machineName } from '../model/format/payloads.js';
import { OPEN_INDEX } from '../store/indexes.js';
import { executionsArn, machineArn } from './arns.js';
import { handlerCode } from './code.js';
import { STEP_SECONDS } from './definitions.js';
import { acknowledge } from './findings.js';

export interface FunctionsProps extends Pick<FunctionProps, 'vpc' | 'vpcSubnets' | 'securityGroups'> {
  manifest: Manifest;
  table: ITable;
  alertTopic: ITopic;
  connectors: readonly (string | URL)[];
  setRecursiveLoop?: boolean;
}

const TABLE_ACTIONS = ['GetItem', 'Query', 'PutItem', 'DeleteItem', 'ConditionCheckItem'];

export function logGroupIn(scope: Construct): LogGroup {
  return new LogGroup(scope, 'Logs', { retention: RetentionDays.THREE_MONTHS, removalPolicy: RemovalPolicy.DESTROY });
}

export function allowVpc(role: IRole): void {
  const policy = 'service-role/AWSLambdaVPCAccessExecutionRole';
  role.addManagedPolicy(ManagedPolicy.fromAwsManagedPolicyName(policy));
  const finding = `IAM4[Policy::arn:<AWS::Partition>:iam::aws:policy/${policy}]`;
  acknowledge(role, finding, 'Lambda needs these rights to manage its network interfaces in the VPC.');
}

function updateAfter(later: LambdaFunction, first: LambdaFunction): void {
  later.node.defaultChild?.node.addDependency(first.node.defaultChild ?? first);
}

/** Only the job function talks to vendors, so only it has their secrets and the VPC. */
export class Functions extends Construct {
  readonly job: LambdaFunction;
  readonly jobRole: Role;
  /** The control function's and the recovery function's. */
  readonly controlRole: Role;
  readonly control: LambdaFunction;
  readonly recovery: LambdaFunction;
  private readonly logs: LogGroup;
  /** What the functions that start and advance runs have in common. */
  private readonly ofControl: Partial<FunctionProps>;

  constructor(
    scope: Construct,
    id: string,
    private readonly props: FunctionsProps,
  ) {
    super(scope, id);
    const { manifest, table, alertTopic, connectors, vpc, vpcSubnets, securityGroups } = props;
    this.logs = logGroupIn(this);

    this.jobRole = this.role('JobRole');
    if (vpc) allowVpc(this.jobRole);
    const code = handlerCode(this, 'job', manifest, connectors);
    this.job = this.function('Job', 'job', { role: this.jobRole, code, vpc, vpcSubnets, securityGroups });

    const role = this.role('ControlRole');
    this.controlRole = role;
    const listOpenWork = { actions: ['dynamodb:Query'], resources: [`${table.tableArn}/index/${OPEN_INDEX}`] };
    role.addToPolicy(new PolicyStatement(listOpenWork));
    // For the census of the jobs that count toward each pool.
    if (manifest.poolLayout) this.jobRole.addToPolicy(new PolicyStatement(listOpenWork));
    this.allowExecutions(role);
    alertTopic.grantPublish(role);
    const environment = { RELATCH_TOPIC: alertTopic.topicArn, RELATCH_MACHINES: machineArn(this, '') };
    // The step that ends a run starts the next, and Lambda cuts off such a chain if it takes it for a loop.
    const recursiveLoop = props.setRecursiveLoop === false ? undefined : RecursiveLoop.ALLOW;
    this.ofControl = { role, environment, recursiveLoop };
    this.control = this.function('Control', 'control', this.ofControl);
    this.recovery = this.function('Recovery', 'recovery', { ...this.ofControl, timeout: Duration.minutes(4) });
    // An earlier release's recovery function would take the refusals of its executions for crashes, and fail their runs.
    updateAfter(this.control, this.recovery);
    // The job function asks things of the control function, so it must never be of the later release.
    updateAfter(this.job, this.control);

    acknowledge(
      role,
      'IAM5',
      "This Relatch's own dag machines and their executions, task tokens, and the alert topic's key.",
    );
    acknowledge(this, 'L1', 'The handlers are tested on Node.js 24, so a release of Relatch chooses their runtime.');
  }

  /** Adds the function that gives events their runs. An event on which it keeps failing goes to the queue. */
  addEventTaker(deadLetterQueue: IQueue): LambdaFunction {
    return this.function('Events', 'events', { ...this.ofControl, deadLetterQueue });
  }

  /** Adds the function that answers readers. Its role cannot write, whatever it is sent. */
  addReader(): { read: LambdaFunction; role: Role } {
    const role = this.role('ReadRole', ['GetItem', 'Query']);
    const code = handlerCode(this, 'read', this.props.manifest, this.props.connectors);
    const environment = { RELATCH_MACHINES: machineArn(this, '') };
    return { read: this.function('Read', 'read', { role, code, environment }), role };
  }

  /** Adds the function that vendors call. Of the table, its role reaches only these partitions. */
  addWebhook(partitions: string[]): { webhook: LambdaFunction; role: Role } {
    const conditions = { 'ForAllValues:StringLike': { 'dynamodb:LeadingKeys': partitions } };
    const role = this.role('WebhookRole', ['GetItem', 'Query', 'PutItem'], conditions);
    const code = handlerCode(this, 'webhook', this.props.manifest, this.props.connectors);
    return { webhook: this.function('Webhook', 'webhook', { role, code, timeout: Duration.seconds(10) }), role };
  }

  /** Adds the function that serves the hosted page. Its role has only the log so far. */
  addPage(props: Partial<FunctionProps>): { page: LambdaFunction; role: Role } {
    const role = this.role('WebRole', []);
    return { page: this.function('Web', 'web', { role, ...props }), role };
  }

  /** Adds a function that the job function calls, in the same network. Its role reaches nothing but the log. */
  addHelper(id: string, handler: FunctionRole, props: Partial<FunctionProps>): LambdaFunction {
    const { vpc, vpcSubnets } = this.props;
    const role = this.role(`${id}Role`, []);
    if (vpc) allowVpc(role);
    const network = vpc && { vpc, vpcSubnets, securityGroups: this.job.connections.securityGroups };
    const helper = this.function(id, handler, { role, ...network, ...props });
    this.jobRole.addToPolicy(
      new PolicyStatement({ actions: ['lambda:InvokeFunction'], resources: [helper.functionArn] }),
    );
    return helper;
  }

  private role(id: string, tableActions = TABLE_ACTIONS, conditions?: Record<string, unknown>): Role {
    const role = new Role(this, id, { assumedBy: new ServicePrincipal('lambda.amazonaws.com') });
    this.logs.grantWrite(role);
    if (tableActions.length === 0) return role;
    const actions = tableActions.map((action) => `dynamodb:${action}`);
    role.addToPolicy(new PolicyStatement({ actions, resources: [this.props.table.tableArn], conditions }));
    return role;
  }

  private allowExecutions(role: Role): void {
    const { name } = this.props.manifest;
    const [dags, backfill, job] = [dagMachineName(name, '*'), machineName(name, 'backfill'), machineName(name, 'job')];
    const grants = {
      'states:StartExecution': [dags, backfill, job].map((machine) => machineArn(this, machine)),
      'states:DescribeExecution': [dags, backfill, job].map((machine) => executionsArn(this, machine)),
      'states:ListExecutions': [machineArn(this, dags)],
      'states:StopExecution': [dags, job].map((machine) => executionsArn(this, machine)),
      // IAM lists no resource type for it. The token, which only this Relatch's table holds, is the key.
      'states:SendTaskSuccess': ['*'],
    };
    for (const [action, resources] of Object.entries(grants)) {
      role.addToPolicy(new PolicyStatement({ actions: [action], resources }));
    }
  }

  private function(id: string, handler: FunctionRole, props: Partial<FunctionProps>): LambdaFunction {
    const { manifest, table } = this.props;
    return new LambdaFunction(this, id, {
      functionName: functionName(manifest.name, handler),
      runtime: Runtime.NODEJS_24_X,
      architecture: Architecture.ARM_64,
      handler: 'index.handler',
      // Room to parse the largest vendor reply, and to list the largest backfill.
      memorySize: 512,
      timeout: Duration.seconds(STEP_SECONDS),
      logGroup: this.logs,
      ...props,
      code: props.code ?? handlerCode(this, handler, manifest),
      environment: { RELATCH_TABLE: table.tableName, ...props.environment },
    });
  }
}
