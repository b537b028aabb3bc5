import { mkdtempSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { DescribeTableCommand, DynamoDBClient, ScanCommand } from '@aws-sdk/client-dynamodb';
import { DescribeClustersCommand, ECSClient, ListTaskDefinitionsCommand } from '@aws-sdk/client-ecs';
import { GetFunctionConfigurationCommand, LambdaClient } from '@aws-sdk/client-lambda';
import { CreateSecretCommand, SecretsManagerClient } from '@aws-sdk/client-secrets-manager';
import {
  DescribeExecutionCommand,
  ListExecutionsCommand,
  ListStateMachinesCommand,
  paginateListStateMachines,
  SFNClient,
  StartExecutionCommand,
} from '@aws-sdk/client-sfn';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { PROTOCOL } from '../../lib/model/format/payloads.js';
import { LIMITS } from '../../lib/model/limits.js';
import { AirbyteStandIn } from '../../lib/testing/airbyte/stand-in.js';
import { DatabricksStandIn } from '../../lib/testing/databricks/stand-in.js';
import { SnowflakeStandIn } from '../../lib/testing/snowflake/stand-in.js';
import { resourcesOf } from '../support/apps.js';
import { judge, run, startMoto } from './judges.js';

const { endpoint, port } = await startMoto();
const folder = mkdtempSync(join(tmpdir(), 'relatch-deploy-'));
afterAll(() => rmSync(folder, { recursive: true, force: true }));
const out = join(folder, 'cdk.out');
const templateFile = (stack) => join(out, `${stack}.template.json`);
const readJson = (file) => JSON.parse(readFileSync(file, 'utf8'));

const env = {
  ...process.env,
  AWS_ENDPOINT_URL: endpoint,
  AWS_ENDPOINT_URL_S3_FOR_CLOUDFORMATION: `http://localhost:${port}`,
  CDK_HOME: folder,
};
const cdk = (args, more = {}) =>
  run('node_modules/.bin/cdk', [...args, '--no-notices', '--no-lookups'], { env: { ...env, ...more } });

const APP = ['--app', 'node --import tsx test/deploy/app.ts', '--output', out];

beforeAll(() => cdk(['synth', '--quiet', ...APP], { CDK_VALIDATION: 'true' }));

test("the CDK's own validator finds nothing in Relatch's resources", () => {
  const { pluginReports } = readJson(join(out, 'validation-report.json'));
  const violations = pluginReports.flatMap(({ violations }) => violations).map((each) => JSON.stringify(each));
  expect(violations.filter((text) => text.includes('/Relatch/'))).toEqual([]);
  expect(violations.filter((text) => text.includes('Spoiled'))).not.toEqual([]);
});

async function lint(...files) {
  // W3005 is a DependsOn that a reference already implies, which the CDK writes for every function.
  const args = ['--format', 'json', '--ignore-checks', 'W3005', '--template', ...files];
  const main = 'from cfnlint.runner import main; main()';
  const { stdout } = await run(judge('python'), ['-c', main, ...args]).catch((error) => error);
  return JSON.parse(stdout).map(({ Rule, Location, Message }) => `${Rule.Id} ${Location.Path?.join('/')} ${Message}`);
}

/** cfn-lint checks a state machine's definition only if it stands in the template. */
function withDefinitionsInline(stack) {
  const template = readJson(templateFile(stack));
  for (const { Properties } of resourcesOf(template, 'StepFunctions::StateMachine')) {
    if (!Properties.DefinitionS3Location) continue;
    Properties.DefinitionString = readFileSync(join(out, `asset.${Properties.DefinitionS3Location.Key}`), 'utf8');
    delete Properties.DefinitionS3Location;
  }
  const file = join(folder, `${stack}-inline.json`);
  writeFileSync(file, JSON.stringify(template));
  return file;
}

test("cfn-lint finds nothing in Relatch's stacks", async () => {
  const templates = ['Plain', 'Shared', 'Full', 'Programs', 'Hosted', 'Spoiled'].map(templateFile);
  const findings = await lint(...templates, ...['Plain', 'Full'].map(withDefinitionsInline));
  expect(findings).toEqual([expect.stringContaining('Spoiled/Properties/DelaySeconds')]);
});

describe('after cdk bootstrap and cdk deploy', () => {
  const lambda = new LambdaClient({ endpoint });
  const configurationOf = (FunctionName) => lambda.send(new GetFunctionConfigurationCommand({ FunctionName }));

  beforeAll(async () => {
    await cdk(['bootstrap', 'aws://123456789012/us-east-1', '--app', out]);
    await cdk(['deploy', '--all', ...APP, '--context', 'moto=true', '--require-approval', 'never']);
  });

  test('the table, the functions and the machines exist, under the names that the client looks for', async () => {
    const sfn = new SFNClient({ endpoint });
    const { stateMachines } = await sfn.send(new ListStateMachinesCommand({}));
    const ours = stateMachines.filter(({ name }) => /^(relatch|full)-/.test(name));
    expect(ours.map(({ name }) => name).sort()).toEqual([
      ...['backfill', 'dag-orders', 'dag-own', 'dag-uploads', 'job'].map((name) => `full-${name}`),
      ...['backfill', 'dag-orders', 'dag-tangle', 'job'].map((name) => `relatch-${name}`),
    ]);
    const { stateMachineArn } = ours.find(({ name }) => name === 'relatch-job');

    const { Variables } = (await configurationOf('relatch-control')).Environment;
    expect(`${Variables.RELATCH_MACHINES}relatch-job`).toBe(stateMachineArn);
    const described = new DescribeTableCommand({ TableName: Variables.RELATCH_TABLE });
    const { Table } = await new DynamoDBClient({ endpoint }).send(described);
    expect(Table.GlobalSecondaryIndexes).toMatchObject([{ IndexName: 'open' }, { IndexName: 'runs' }]);
  });

  test("the job function's variables lead to a cluster, subnets and task definitions that exist", async () => {
    const { RELATCH_CLUSTER: cluster, RELATCH_NETWORK } = (await configurationOf('programs-job')).Environment.Variables;
    const ecs = new ECSClient({ endpoint });
    expect((await ecs.send(new DescribeClustersCommand({ clusters: [cluster] }))).clusters).toHaveLength(1);
    expect(RELATCH_NETWORK).toMatch(/^subnet-\w+,subnet-\w+ sg-\w+ public$/);
    const { taskDefinitionArns } = await ecs.send(new ListTaskDefinitionsCommand({}));
    expect(taskDefinitionArns.filter((arn) => arn.includes(`/${cluster}-`))).toHaveLength(4);
  });

  test('vars that held tokens have their deployed values', async () => {
    const { Environment, VpcConfig } = await configurationOf('full-job');
    expect(Environment.Variables.RELATCH_VAR_MACHINE).toMatch(/^arn:aws:states:us-east-1:123456789012:stateMachine:/);
    expect(Environment.Variables.RELATCH_VAR_BUCKET).toMatch(/^full-bucket/i);
    expect(VpcConfig.SubnetIds).toHaveLength(2);
  });

  test("the code's end goes to a bus of its own, and an alarm watches for the throttling that it may cause", async () => {
    const ofFull = (type) => resourcesOf(readJson(templateFile('Full')), type).map(({ id }) => id);
    expect(ofFull('CloudWatch::Alarm')).toContainEqual(expect.stringContaining('ThrottlesAlarm'));
    expect((await configurationOf('full-code')).VpcConfig.SubnetIds).toHaveLength(2);
    const reply = await fetch(endpoint, {
      method: 'POST',
      headers: {
        authorization: 'AWS4-HMAC-SHA256 Credential=test/20260101/us-east-1/events/aws4_request',
        'x-amz-target': 'AWSEvents.ListRules',
      },
      body: JSON.stringify({ EventBusName: 'full-code-ends' }),
    });
    expect((await reply.json()).Rules).toHaveLength(1);
  });

  /** One cold start of a deployed function's code, in a process of its own, with the variables that moto has for it. */
  async function invoke(name, event, stack = 'Plain') {
    const FunctionName = `${stack === 'Plain' ? 'relatch' : stack.toLowerCase()}-${name}`;
    const functions = Object.values(readJson(templateFile(stack)).Resources).map(({ Properties }) => Properties);
    const { Code } = functions.find((each) => each?.Code && each.FunctionName === FunctionName);
    const cwd = join(out, `asset.${Code.S3Key.replace('.zip', '')}`);
    const { Environment } = await configurationOf(FunctionName);
    const script = `require('./index.js').handler(${JSON.stringify(event)})
      .catch((error) => ({ thrown: error.name, message: error.message }))
      .then((result) => console.log(JSON.stringify(result ?? null)))`;
    const variables = { ...env, ...Environment.Variables, LAMBDA_TASK_ROOT: cwd };
    const { stdout } = await run(judge('node'), ['--throw-deprecation', '-e', script], { cwd, env: variables });
    const lines = stdout.trim().split('\n');
    return { result: JSON.parse(lines.at(-1)), logged: lines.slice(0, -1).map((line) => JSON.parse(line)) };
  }

  test("the hosted page's function starts on Node.js 24, and sends a visitor to sign in", async () => {
    // Moto's CloudFormation makes no secrets.
    const Name = 'cookie-key';
    await new SecretsManagerClient({ endpoint }).send(new CreateSecretCommand({ Name, SecretString: 'k'.repeat(64) }));

    const { result } = await invoke('web', { rawPath: '/', requestContext: { http: { method: 'GET' } } }, 'Hosted');

    expect([result.statusCode, atob(result.body)]).toEqual([401, expect.stringContaining('to-sign-in.js')]);
  });

  test("the bundled handlers carry a run through on Node.js 24, against moto's DynamoDB, secrets and topic", async () => {
    expect((await run(judge('node'), ['--version'])).stdout).toMatch(/^v24\./);
    const vendors = {
      airbyte: await AirbyteStandIn.start(),
      snowflake: await SnowflakeStandIn.start(),
      databricks: await DatabricksStandIn.start({ plan: () => ({ outcome: 'failed' }) }),
    };
    const secrets = new SecretsManagerClient({ endpoint });
    for (const [name, vendor] of Object.entries(vendors)) {
      onTestFinished(() => vendor.close());
      const secret = { Name: `relatch/credentials/${name}`, SecretString: JSON.stringify(vendor.credentials) };
      await secrets.send(new CreateSecretCommand(secret));
    }

    // Moto records executions and does not run them, so this takes their steps.
    const sfn = new SFNClient({ endpoint });
    const machineArn = (name) => `arn:aws:states:us-east-1:123456789012:stateMachine:relatch-${name}`;
    const take = (name, arn, event) => invoke(name, { ...event, protocol: PROTOCOL, caller: { arn, redrive: 0 } });
    const { executionArn } = await sfn.send(new StartExecutionCommand({ stateMachineArn: machineArn('dag-orders') }));
    const ofRun = (op, more) => take('control', executionArn, { op, dag: 'orders', ...more });
    const begun = await ofRun('begin', { input: { date: '2026-03-01' }, startedAt: new Date().toISOString() });
    const { run: ref } = begun.result;
    expect((await ofRun('await', { run: ref, token: 'token' })).result).toEqual({});

    const taken = [];
    for (const [task, state] of Object.entries({ load: 'succeeded', model: 'succeeded', score: 'failed' })) {
      const { executions } = await sfn.send(new ListExecutionsCommand({ stateMachineArn: machineArn('job') }));
      const started = executions.map((each) => each.executionArn).filter((arn) => !taken.includes(arn));
      expect(started).toEqual([expect.stringContaining(`:orders.${task}.`)]);
      const [arn] = started;
      taken.push(arn);
      const { input } = await sfn.send(new DescribeExecutionCommand({ executionArn: arn }));
      const step = async () => (await take('job', arn, { op: 'step', state: JSON.parse(input) })).result;
      expect(await step()).toMatchObject({ next: 'advance', result: { state } });
      // Lambda may run a step twice.
      const { result } = await take('control', arn, { op: 'advance', ended: await step() });
      expect(result).toMatchObject(state === 'failed' ? { thrown: 'Relatch.TaskFailed' } : { state });
    }
    const finished = await ofRun('finish', { run: ref });

    expect(finished.result.thrown).toBe('RunFailed');
    expect(Object.values(vendors).map(({ jobs }) => jobs.length)).toEqual([1, 1, 1]);
    expect(finished.logged.find(({ _aws }) => _aws)).toMatchObject({
      RunsFailed: 1,
      _aws: { CloudWatchMetrics: [{ Namespace: 'Relatch/relatch' }] },
    });
    // An alert stays in the table until it has been published.
    const { RELATCH_TABLE: TableName } = (await configurationOf('relatch-job')).Environment.Variables;
    const { Items } = await new DynamoDBClient({ endpoint }).send(new ScanCommand({ TableName }));
    expect(Items.map(({ pk }) => pk.S)).toContain('runs#orders');
    expect(Items.map(({ pk }) => pk.S)).not.toContain('alerts');
    expect((await invoke('recovery', { op: 'sweep' })).result).toBeNull();
  });

  test("200 scheduled dags of 50 tasks deploy in one stack, within CloudFormation's and IAM's quotas", async () => {
    const app = ['--app', 'node --import tsx test/deploy/most-dags-app.ts', '--output', join(folder, 'most')];
    await cdk(['deploy', ...app, '--require-approval', 'never']);

    const file = join(folder, 'most', 'Most.template.json');
    const template = readJson(file);
    const [bytes, resources] = [statSync(file).size, Object.keys(template.Resources).length];
    console.info(`The template has ${bytes} bytes and ${resources} resources.`);
    // cfn-lint knows the quotas, and tells of one that is merely near with a finding that starts with I.
    expect(await lint(file)).toEqual([]);
    expect(resourcesOf(template, 'Scheduler::Schedule')).toHaveLength(LIMITS.dags + 2);
    const policiesOf = (stack) => resourcesOf(stack, 'IAM::Policy').map(({ Properties }) => Properties.PolicyDocument);
    // A role's inline policies hold 10,240 characters. Those of all roles together are within that.
    expect(JSON.stringify(policiesOf(template)).length).toBeLessThan(10_240);

    const names = [];
    for await (const { stateMachines } of paginateListStateMachines({ client: new SFNClient({ endpoint }) }, {})) {
      names.push(...stateMachines.map(({ name }) => name).filter((name) => name.startsWith('most-dag-')));
    }
    expect(names).toHaveLength(LIMITS.dags);
    // Moto does not read a definition from S3, so this reads each from where the template says that it is.
    for (const { Properties } of resourcesOf(template, 'StepFunctions::StateMachine')) {
      const { Bucket, Key } = Properties.DefinitionS3Location;
      const bucket = Bucket['Fn::Sub'].replace(/\$\{AWS::AccountId\}-\$\{AWS::Region\}/, '123456789012-us-east-1');
      const reply = await fetch(`${endpoint}/${bucket}/${Key}`, { headers: { authorization: 'moto checks none' } });
      expect(await reply.json(), Properties.StateMachineName).toHaveProperty('StartAt');
    }
  });

  /** CloudFormation detaches a managed policy as it deletes it. Moto does not, and then cannot delete the role. */
  async function detachPoliciesOf(name) {
    const RoleName = (await configurationOf(name)).Role.split('/').at(-1);
    const iam = async (Action, more) => {
      const headers = { authorization: 'AWS4-HMAC-SHA256 Credential=test/20260101/us-east-1/iam/aws4_request' };
      const body = new URLSearchParams({ Action, RoleName, Version: '2010-05-08', ...more });
      return (await fetch(endpoint, { method: 'POST', headers, body })).text();
    };
    for (const [PolicyArn] of (await iam('ListAttachedRolePolicies')).matchAll(/arn:aws:iam::\d+:policy[^<]+/g)) {
      await iam('DetachRolePolicy', { PolicyArn });
    }
  }

  test('cdk destroy removes the functions and the machines', async () => {
    await detachPoliciesOf('relatch-job');
    await cdk(['destroy', 'Plain', '--force', '--app', out]);
    await expect(configurationOf('relatch-job')).rejects.toMatchObject({ name: 'ResourceNotFoundException' });
    const { stateMachines } = await new SFNClient({ endpoint }).send(new ListStateMachinesCommand({}));
    expect(stateMachines.filter(({ name }) => name.startsWith('relatch-'))).toEqual([]);
  });
});
