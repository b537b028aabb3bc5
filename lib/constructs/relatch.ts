import { RemovalPolicy, Stack } from 'aws-cdk-lib';
import { AttributeType, BillingMode, type ITable, ProjectionType, Table } from 'aws-cdk-lib/aws-dynamodb';
import type { ISecurityGroup, IVpc, SubnetSelection } from 'aws-cdk-lib/aws-ec2';
import type { IGrantable, IPrincipal } from 'aws-cdk-lib/aws-iam';
import type { ISecret } from 'aws-cdk-lib/aws-secretsmanager';
import type { ITopic } from 'aws-cdk-lib/aws-sns';
import { Construct } from 'constructs';
import type { Dag } from '../model/dag/manifest.js';
import { OPEN_INDEX } from '../store/format.js';
import { alertTopicOf, createAlarms } from './alarms.js';
import { allowCredentials } from './credentials.js';
import { giveVariables, varVariables } from './environment.js';
import { Functions } from './functions.js';
import { Machines } from './machines.js';
import { manifestOf } from './manifest.js';
import { checkNameIsFree, checkTemplateRoom, markResources } from './neighbours.js';
import { Triggers } from './triggers.js';
import { allowUserMachines } from './user-machines.js';

export interface RelatchProps {
  /** The dags to deploy. */
  dags: readonly Dag[];
  /**
   * Starts the names of the state machines, functions and secrets. Unique in an account and region.
   * @default 'relatch'
   */
  name?: string;
  /**
   * Existing secrets, by the name that tasks use: each a secret, or its name or ARN. A secret object's
   * encryption key is granted too; for any other key, call `key.grantDecrypt(relatch)`.
   * @default the secret `<name>/credentials/<NAME>`
   */
  credentials?: Record<string, ISecret | string>;
  /**
   * Values for `{{ vars.NAME }}`, which may be known only at deployment. They are not secret.
   * @default none
   */
  vars?: Record<string, string>;
  /**
   * The files whose default exports are your own connectors.
   * @default none
   */
  connectors?: readonly (string | URL)[];
  /**
   * Gets a message for each failed run, and the alarms.
   * @default a new topic
   */
  alertTopic?: ITopic;
  /**
   * Hold the schedule of each new dag until `resume`.
   * @default false
   */
  startPaused?: boolean;
  /**
   * The network from which vendors are called. It must also reach DynamoDB and Secrets Manager.
   * @default no VPC
   */
  vpc?: IVpc;
  /**
   * The subnets to use in `vpc`.
   * @default its private subnets
   */
  vpcSubnets?: SubnetSelection;
  /**
   * The security groups to use in `vpc`.
   * @default a new one that allows all outbound traffic
   */
  securityGroups?: ISecurityGroup[];
}

/** Deploys dags. A right granted to it goes to the function that runs tasks, and so to your own connectors. */
export class Relatch extends Construct implements IGrantable {
  readonly grantPrincipal: IPrincipal;
  /** Subscribe to it to hear of failed runs and alarms. */
  readonly alertTopic: ITopic;

  constructor(scope: Construct, id: string, props: RelatchProps) {
    super(scope, id);
    const { credentials = {}, vars = {}, connectors = [], vpc, vpcSubnets, securityGroups } = props;
    const manifest = manifestOf(Stack.of(this), props);
    const { name } = manifest;
    checkNameIsFree(this, name);
    this.alertTopic = alertTopicOf(this, props.alertTopic);

    const wiring = { manifest, table: createTable(this), alertTopic: this.alertTopic, connectors };
    const functions = new Functions(this, 'Functions', { ...wiring, vpc, vpcSubnets, securityGroups });
    this.grantPrincipal = functions.job.grantPrincipal;
    giveVariables(functions.job, {
      ...allowCredentials(functions.jobRole, name, credentials),
      ...varVariables(manifest, vars),
    });
    allowUserMachines(functions.jobRole, manifest, vars);

    const machines = new Machines(this, 'Machines', manifest, functions);
    const triggers = new Triggers(this, 'Triggers', manifest, machines, functions);
    createAlarms(this, this.alertTopic, triggers.deadLetters, functions.recovery);

    markResources(this, name);
    checkTemplateRoom(this);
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
  return table;
}
