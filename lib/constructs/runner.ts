import { copyFileSync } from 'node:fs';
import { join } from 'node:path';
import { Duration, Stack, Stage } from 'aws-cdk-lib';
import type { ITable } from 'aws-cdk-lib/aws-dynamodb';
import { EventBus, type IEventBus } from 'aws-cdk-lib/aws-events';
import { type IRole, PolicyStatement, Role, ServicePrincipal } from 'aws-cdk-lib/aws-iam';
import { Architecture, Code, type FunctionProps, Function as LambdaFunction, Runtime } from 'aws-cdk-lib/aws-lambda';
import { EventBridgeDestination } from 'aws-cdk-lib/aws-lambda-destinations';
import type { LogGroup } from 'aws-cdk-lib/aws-logs';
import { Construct } from 'constructs';
import { builtFile } from '../built-files.js';
import { runnerEnded } from '../connectors/code/event.js';
import type { Grant } from '../model/dag/grants.js';
import type { Dag } from '../model/dag/manifest.js';
import { within } from '../model/errors.js';
import { functionName } from '../model/format/api.js';
import { DELIVERY_TIME, LAMBDA_TIMEOUT, LAUNCHER_FILE } from '../model/format/code.js';
import { homeName } from '../model/format/launch.js';
import { assetFolder, copyClients, handlerFolder } from './code.js';
import { bundleEntries } from './entries.js';
import { acknowledge } from './findings.js';
import { allowVpc, logGroupIn } from './functions.js';
import { claimsStatement, type NamedHome, roleOf } from './programs/homes.js';
import { copyLauncher, copyProject } from './programs/projects.js';
import { installForLambda } from './programs/python-packages.js';
import type { RelatchProps } from './props.js';

export function needsRunner(dags: readonly Dag[]): boolean {
  return dags.some(({ tasks }) => tasks.some(({ connector }) => runnerEnded.connectors.includes(connector)));
}

export function codeRole(scope: Construct): Role {
  return new Role(scope, 'CodeRole', { assumedBy: new ServicePrincipal('lambda.amazonaws.com') });
}

interface RunnerProps extends Pick<RelatchProps, 'dags' | 'code' | 'vpc' | 'vpcSubnets'> {
  name: string;
  table: ITable;
  role: Role;
  /** Those of the `runPython` tasks that run on Lambda. */
  homes: NamedHome[];
  /** The function that hands it work. */
  job: LambdaFunction;
}

/** The runner and the entry's process each take about 60 MB. */
const LEAST_MEMORY_MB = 256;

/**
 * The functions that run the user's code: the runner, for `runCode` and `lambdaInvoke` tasks, and one for each Python
 * file that runs on Lambda. Their role reaches no secret, and no record but its claims.
 */
export class Runner extends Construct {
  readonly name: string;
  /** Where Lambda tells of the code's end. Its event holds the code's input, which the default bus would show to any rule. */
  readonly bus: IEventBus;
  /** For the job function. */
  readonly grants: Grant[];
  private readonly logGroup: LogGroup;

  constructor(
    scope: Construct,
    id: string,
    private readonly props: RunnerProps,
  ) {
    super(scope, id);
    const { name, dags, homes, code = {}, role, job } = props;
    this.name = functionName(name, 'code');
    this.bus = new EventBus(this, 'Bus', { eventBusName: `${this.name}-ends` });
    this.logGroup = logGroupIn(this);
    for (const each of new Set([role, ...homes.map((home) => roleOf(home, role))])) this.allowRunning(each);

    const folder = handlerFolder(this, 'code');
    copyFileSync(builtFile('lambdas', LAUNCHER_FILE), join(folder, LAUNCHER_FILE));
    copyClients(folder, 'code');
    bundleEntries(dags, folder);
    const runner = this.function('Function', {
      functionName: this.name,
      runtime: Runtime.NODEJS_24_X,
      handler: 'index.handler',
      code: Code.fromAsset(folder),
      memorySize: Math.max(code.memoryMb ?? 1024, LEAST_MEMORY_MB),
      environment: code.environment,
      role,
    });
    job.addToRolePolicy(new PolicyStatement({ actions: ['lambda:InvokeFunction'], resources: [runner.functionArn] }));
    const resources = homes.map((home) => within(home.subject, () => this.pythonFunction(home)).functionArn);
    this.grants = [
      { actions: ['lambda:InvokeFunction'], resources, longestArn: 140 },
      { to: 'logs', actions: ['logs:GetLogEvents'], resources: [this.logGroup.logGroupArn] },
    ];
    acknowledge(this, 'L1', 'A release of Relatch chooses the runtimes on which its launchers are tested.');
  }

  private allowRunning(role: IRole): void {
    this.logGroup.grantWrite(role);
    role.addToPrincipalPolicy(claimsStatement(this.props.table));
    if (this.props.vpc) allowVpc(role);
  }

  private pythonFunction(home: NamedHome): LambdaFunction {
    const { id, project = '.', entry = '', memoryGb = 1 } = home;
    const folder = assetFolder(this, id);
    copyLauncher(folder);
    copyProject(project, join(folder, 'project'), Stage.of(this)?.outdir ?? '.');
    // The embedded engine installs them for this machine, at each attempt.
    if (Stack.of(this).bundlingRequired) installForLambda(project, entry, join(folder, 'packages'));
    return this.function(id, {
      functionName: homeName(this.name, id),
      runtime: Runtime.PYTHON_3_13,
      handler: 'cloud.on_lambda',
      code: Code.fromAsset(folder),
      memorySize: Math.max(Math.ceil(memoryGb * 1024), LEAST_MEMORY_MB),
      role: roleOf(home, this.props.role),
    });
  }

  private function(id: string, own: FunctionProps): LambdaFunction {
    const { vpc, vpcSubnets, table, job } = this.props;
    return new LambdaFunction(this, id, {
      ...own,
      architecture: Architecture.ARM_64,
      timeout: Duration.millis(LAMBDA_TIMEOUT),
      environment: { ...own.environment, RELATCH_TABLE: table.tableName },
      // A second delivery would find the attempt claimed. Relatch itself replaces a request that is never delivered.
      retryAttempts: 0,
      maxEventAge: Duration.millis(DELIVERY_TIME),
      onSuccess: new EventBridgeDestination(this.bus),
      logGroup: this.logGroup,
      ...(vpc && { vpc, vpcSubnets, securityGroups: job.connections.securityGroups }),
    });
  }
}
