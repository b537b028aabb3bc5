import { RemovalPolicy, Stack } from 'aws-cdk-lib';
import { AttributeType, BillingMode, type ITable, ProjectionType, Table } from 'aws-cdk-lib/aws-dynamodb';
import type { Grant, IGrantable, IPrincipal, Role } from 'aws-cdk-lib/aws-iam';
import type { IFunction, Function as LambdaFunction } from 'aws-cdk-lib/aws-lambda';
import type { ITopic } from 'aws-cdk-lib/aws-sns';
import { Construct } from 'constructs';
import type { Grant as TaskGrant } from '../model/dag/grants.js';
import { RUNNER_VARIABLE } from '../model/format/code.js';
import { OPEN_INDEX, RUNS_INDEX } from '../store/indexes.js';
import { grantRights, operatorRights, readerRights } from './access.js';
import { alertTopicOf, createAlarms } from './alarms.js';
import { allowCredentials, defaultSecretsGrant } from './credentials.js';
import { allowDestinations } from './destinations.js';
import { addEndRules } from './end-rules.js';
import { giveVariables, varVariables } from './environment.js';
import { EventRules } from './events/rules.js';
import { Functions } from './functions.js';
import { allowTasks, taskGrants } from './grants.js';
import { Machines } from './machines.js';
import { manifestOf } from './manifest.js';
import { checkNameIsFree, checkTemplateRoom, markResources } from './neighbours.js';
import { addPostgresFunction } from './postgres.js';
import { Fargate } from './programs/fargate.js';
import { homesOf } from './programs/homes.js';
import type { RelatchProps } from './props.js';
import { codeRole, needsRunner, Runner } from './runner.js';
import { Triggers } from './triggers.js';
import { allowValues, deployValues } from './values.js';
import { checkedWeb, HostedPage } from './web.js';
import { addWebhooks } from './webhooks.js';

/** Deploys dags. A right granted to it goes to the function that runs tasks, and so to your own connectors. */
export class Relatch extends Construct implements IGrantable {
  readonly grantPrincipal: IPrincipal;
  /** Subscribe to it to hear of failed runs and alarms. */
  readonly alertTopic: ITopic;
  private codeRole: Role | undefined;
  private readonly webhookFunction: LambdaFunction | undefined;
  private readonly eventsFunction: LambdaFunction | undefined;
  private readFunction: IFunction | undefined;
  private readonly parts: {
    name: string;
    table: ITable;
    functions: Functions;
    /** The rights that the dags' tasks need. */
    grants: TaskGrant[];
    /** Lets a role read what templates are filled with, and gives the variables for its function. */
    allowTemplates(role: Role): Record<string, string>;
  };

  constructor(scope: Construct, id: string, props: RelatchProps) {
    super(scope, id);
    const { credentials = {}, vars = {}, connectors = [], vpc, vpcSubnets, securityGroups, setRecursiveLoop } = props;
    const manifest = manifestOf(Stack.of(this), props);
    const { name } = manifest;
    const web = props.web === undefined ? undefined : checkedWeb(props.web);
    checkNameIsFree(this, name);
    this.alertTopic = alertTopicOf(this, props.alertTopic);

    const wiring = { manifest, table: createTable(this), alertTopic: this.alertTopic, setRecursiveLoop, connectors };
    const functions = new Functions(this, 'Functions', { ...wiring, vpc, vpcSubnets, securityGroups });
    const values = deployValues(functions, props.dags);
    const allowTemplates = (role: Role) => ({ ...varVariables(manifest, vars), ...allowValues(role, values) });
    this.grantPrincipal = functions.job.grantPrincipal;
    const templateVariables = allowTemplates(functions.jobRole);
    const ofTasks = taskGrants(Stack.of(this), name, props.dags, vars);
    const { runner, fargate } = this.addHomes({ ...props, name, table: wiring.table, job: functions.job }, ofTasks);
    const grants = [...ofTasks, ...(runner?.grants ?? []), ...(fargate?.grants ?? [])];
    this.parts = { name, table: wiring.table, functions, grants, allowTemplates };
    giveVariables(functions.job, {
      ...(runner && { [RUNNER_VARIABLE]: runner.name }),
      ...fargate?.variables,
      ...addPostgresFunction(functions, props.dags),
      ...allowCredentials(functions.jobRole, manifest, credentials, web),
      ...templateVariables,
    });
    allowTasks(functions.jobRole, name, [...grants, defaultSecretsGrant(Stack.of(this), manifest, credentials)]);

    allowDestinations(functions, manifest, credentials);

    const machines = new Machines(this, 'Machines', manifest, functions);
    const triggers = new Triggers(this, 'Triggers', manifest, machines, functions);
    addEndRules(triggers, { dags: props.dags, grants, recovery: functions.recovery, codeBus: runner?.bus });
    if (manifest.dags.some(({ startOn }) => startOn)) {
      const { deadLetters } = triggers;
      this.eventsFunction = new EventRules(this, 'Events', { manifest, functions, machines, deadLetters }).function;
    }
    if (props.webhooks) this.webhookFunction = addWebhooks(functions);
    if (web)
      new HostedPage(this, 'Web', {
        name,
        web,
        credentials,
        functions,
        table: wiring.table,
        invoked: this.operatorFunctions(),
      });
    createAlarms(this, this.alertTopic, {
      deadLetters: triggers.deadLetters,
      functions,
      runsCode: runner !== undefined,
    });

    markResources(this, name);
    checkTemplateRoom(this);
  }

  /** A right granted to this goes to your own code: that of `runPython`, `runCode` and the like. */
  get code(): IGrantable {
    this.codeRole ??= codeRole(this);
    return this.codeRole;
  }

  /** Allows all that the command line and `relatch ui` do, and starting, stopping and redriving in the AWS console. */
  grantOperate(grantee: IGrantable): Grant {
    return grantRights(grantee, operatorRights(this.parts.name, this.parts.table, this.operatorFunctions()));
  }

  /** Allows `relatch ui` and the commands that only read, and no change. The first call adds a function that they ask. */
  grantRead(grantee: IGrantable): Grant {
    this.readFunction ??= this.addReadFunction();
    return grantRights(grantee, readerRights(this.parts.name, this.parts.table, [this.readFunction]));
  }

  private operatorFunctions(): LambdaFunction[] {
    const { control, job, recovery } = this.parts.functions;
    return [control, job, recovery, this.webhookFunction ?? [], this.eventsFunction ?? []].flat();
  }

  /** Adds what the user's own code runs in, if any task needs it. */
  private addHomes(props: RelatchProps & { name: string; table: ITable; job: LambdaFunction }, grants: TaskGrant[]) {
    const homes = homesOf(props.dags);
    const onLambda = homes.filter(({ kind }) => kind === 'lambda');
    const onFargate = homes.filter(({ kind }) => kind !== 'lambda');
    if (!needsRunner(props.dags) && homes.length === 0) return {};
    const role = codeRole(this);
    this.codeRole = role;
    allowTasks(role, props.name, grants, ['code']);
    return {
      runner: needsRunner(props.dags) ? new Runner(this, 'Runner', { ...props, role, homes: onLambda }) : undefined,
      fargate: onFargate.length > 0 ? new Fargate(this, 'Fargate', { ...props, role, homes: onFargate }) : undefined,
    };
  }

  private addReadFunction(): IFunction {
    const { name, functions, grants, allowTemplates } = this.parts;
    const { read, role } = functions.addReader();
    giveVariables(read, allowTemplates(role));
    allowTasks(role, name, grants, ['logs']);
    markResources(this, name);
    checkTemplateRoom(this);
    return read;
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
