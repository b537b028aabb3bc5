import { RemovalPolicy, Stack } from 'aws-cdk-lib';
import { AttributeType, BillingMode, type ITable, ProjectionType, Table } from 'aws-cdk-lib/aws-dynamodb';
import type { Grant, IGrantable, IPrincipal, Role } from 'aws-cdk-lib/aws-iam';
import type { ITopic } from 'aws-cdk-lib/aws-sns';
import { Construct } from 'constructs';
import { RUNNER_VARIABLE } from '../model/format/code.js';
import { OPEN_INDEX, RUNS_INDEX } from '../store/format.js';
import { grantRights, operatorRights, readerRights } from './access.js';
import { alertTopicOf, createAlarms } from './alarms.js';
import { allowCredentials } from './credentials.js';
import { giveVariables, varVariables } from './environment.js';
import { Functions } from './functions.js';
import { allowTasks } from './grants.js';
import { Machines } from './machines.js';
import { manifestOf } from './manifest.js';
import { checkNameIsFree, checkTemplateRoom, markResources } from './neighbours.js';
import type { RelatchProps } from './props.js';
import { codeRole, needsRunner, Runner } from './runner.js';
import { Triggers } from './triggers.js';
import { deployValues } from './values.js';
import { warnOfTemplates } from './warnings.js';

/** Deploys dags. A right granted to it goes to the function that runs tasks, and so to your own connectors. */
export class Relatch extends Construct implements IGrantable {
  readonly grantPrincipal: IPrincipal;
  /** Subscribe to it to hear of failed runs and alarms. */
  readonly alertTopic: ITopic;
  private codeRole: Role | undefined;
  private readonly parts: { name: string; table: ITable; functions: Functions };

  constructor(scope: Construct, id: string, props: RelatchProps) {
    super(scope, id);
    const { credentials = {}, vars = {}, connectors = [], vpc, vpcSubnets, securityGroups, setRecursiveLoop } = props;
    const manifest = manifestOf(Stack.of(this), props);
    const { name } = manifest;
    checkNameIsFree(this, name);
    warnOfTemplates(this, manifest.dags);
    this.alertTopic = alertTopicOf(this, props.alertTopic);

    const wiring = { manifest, table: createTable(this), alertTopic: this.alertTopic, setRecursiveLoop, connectors };
    const functions = new Functions(this, 'Functions', { ...wiring, vpc, vpcSubnets, securityGroups });
    this.parts = { name, table: wiring.table, functions };
    this.grantPrincipal = functions.job.grantPrincipal;
    if (needsRunner(props.dags)) this.codeRole = codeRole(this);
    const role = this.codeRole;
    const runner =
      role && new Runner(this, 'Runner', { ...props, name, table: wiring.table, role, job: functions.job });
    giveVariables(functions.job, {
      ...(runner && { [RUNNER_VARIABLE]: runner.name }),
      ...allowCredentials(functions.jobRole, name, credentials),
      ...varVariables(manifest, vars),
      ...deployValues(functions.jobRole, props.dags),
    });
    allowTasks(functions.jobRole, name, props.dags, vars);

    const machines = new Machines(this, 'Machines', manifest, functions);
    const triggers = new Triggers(this, 'Triggers', manifest, machines, functions);
    createAlarms(this, this.alertTopic, triggers.deadLetters, functions.recovery);

    markResources(this, name);
    checkTemplateRoom(this);
  }

  /** A right granted to this goes to the code of `runCode` tasks. */
  get code(): IGrantable {
    this.codeRole ??= codeRole(this);
    return this.codeRole;
  }

  /** Allows all that the command line and `relatch ui` do, and starting, stopping and redriving in the AWS console. */
  grantOperate(grantee: IGrantable): Grant {
    const { name, table, functions } = this.parts;
    return grantRights(grantee, operatorRights(name, table, [functions.control, functions.job, functions.recovery]));
  }

  /** Allows `relatch ui` and the commands that only read, and no change. The first call adds a function that they ask. */
  grantRead(grantee: IGrantable): Grant {
    const { name, table, functions } = this.parts;
    const grant = grantRights(grantee, readerRights(name, table, [functions.reader()]));
    markResources(this, name);
    checkTemplateRoom(this);
    return grant;
  }
}

function createTable(scope: Construct): ITable {
  const text = (name: string) => ({ name, type: AttributeType.STRING });
  const table = new Table(scope, 'Table', {
    partitionKey: text('pk'),
    sortKey: text('sk'),
    billingMode: BillingMode.PAY_PER_REQUEST,
    pointInTimeRecoverySpecification: { pointInTimeRecoveryEnabled: true },
    removalPolicy: RemovalPolicy.RETAIN,
  });
  table.addGlobalSecondaryIndex({
    indexName: OPEN_INDEX,
    partitionKey: text('open'),
    sortKey: text('sk'),
    projectionType: ProjectionType.INCLUDE,
    nonKeyAttributes: ['owner'],
  });
  table.addGlobalSecondaryIndex({
    indexName: RUNS_INDEX,
    partitionKey: text('dagAndState'),
    sortKey: text('startKey'),
    projectionType: ProjectionType.KEYS_ONLY,
  });
  return table;
}
