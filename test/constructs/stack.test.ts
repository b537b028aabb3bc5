import { Template } from 'aws-cdk-lib/assertions';
import { PolicyStatement } from 'aws-cdk-lib/aws-iam';
import { AwsSolutionsChecks } from 'cdk-nag';
import { expect, test } from 'vitest';
import { fileApp, resourcesOf, testApp } from '../support/apps.js';
import { aslErrors, definitionOf, statesOf } from '../support/definitions.js';
import { fullApp } from '../support/full-app.js';

const app = fileApp();
const stacks = fullApp(app);
const assembly = app.synth();
const [plain, full, shared] = ['Plain', 'Full', 'Shared'].map((name) => assembly.getStackByName(name).template);
const machines = resourcesOf(plain, 'StepFunctions::StateMachine');
const properties = (template, type) => resourcesOf(template, type).map(({ Properties }) => Properties);

test('the logical ids and names of the table and the machines never change, since replacing one loses work', () => {
  expect(resourcesOf(plain, 'DynamoDB::Table').map(({ id }) => id)).toEqual(['RelatchTable61A97BF3']);
  expect(Object.fromEntries(machines.map(({ id, Properties }) => [id, Properties.StateMachineName]))).toEqual({
    RelatchMachinesJobCBCAAC9D: 'relatch-job',
    RelatchMachinesBackfillE4037F2D: 'relatch-backfill',
    RelatchMachinesDagorders215F368F: 'relatch-dag-orders',
    RelatchMachinesDagtangleF21D688F: 'relatch-dag-tangle',
  });
});

test('the table is on demand, can be restored, outlives the stack, and keeps its keys', () => {
  const [{ Properties, DeletionPolicy, UpdateReplacePolicy }] = resourcesOf(plain, 'DynamoDB::Table');
  expect([DeletionPolicy, UpdateReplacePolicy]).toEqual(['Retain', 'Retain']);
  expect(Properties).toMatchObject({
    BillingMode: 'PAY_PER_REQUEST',
    PointInTimeRecoverySpecification: { PointInTimeRecoveryEnabled: true },
    KeySchema: [{ AttributeName: 'pk' }, { AttributeName: 'sk' }],
    GlobalSecondaryIndexes: [{ IndexName: 'open', Projection: { NonKeyAttributes: ['owner'] } }, { IndexName: 'runs' }],
  });
});

test('deleting the stack leaves only the table, whose name does not block the next deployment', () => {
  const kept = Object.values(plain.Resources).filter(({ DeletionPolicy }) => DeletionPolicy?.startsWith('Retain'));
  expect(kept.map(({ Type }) => Type)).toEqual(['AWS::DynamoDB::Table']);
  expect(kept[0].Properties.TableName).toBeUndefined();
});

test('the functions run on arm64 Node.js 24 and log to a group that expires', () => {
  const [logs] = resourcesOf(plain, 'Logs::LogGroup');
  expect(logs.Properties.RetentionInDays).toBe(90);
  const common = { Runtime: 'nodejs24.x', Architectures: ['arm64'], LoggingConfig: { LogGroup: { Ref: logs.id } } };
  expect(properties(plain, 'Lambda::Function')).toMatchObject([
    { ...common, FunctionName: 'relatch-job' },
    { ...common, FunctionName: 'relatch-control', RecursiveLoop: 'Allow' },
    { ...common, FunctionName: 'relatch-recovery', RecursiveLoop: 'Allow' },
  ]);
});

test('for a region that lacks it, no function has the setting for recursive loops', () => {
  expect(properties(full, 'Lambda::Function').filter((each) => 'RecursiveLoop' in each)).toEqual([]);
});

test('every Lambda task outlasts its function, and retries throttles, timeouts and crashes with jitter', () => {
  const tasks = machines
    .flatMap((each) => statesOf(definitionOf(each, assembly.directory)))
    .filter((s) => s.Resource?.includes(':lambda:'));
  const [job, control] = properties(plain, 'Lambda::Function');
  expect(tasks.length).toBeGreaterThan(6);
  // These only save time, so the task or the run goes on whatever becomes of them.
  const hints = tasks.filter(({ Catch }) => Catch?.[0].ErrorEquals[0] === 'States.ALL');
  expect(hints.map(({ name }) => name)).toEqual(['Park', 'Wake others', 'Wait for the tasks', 'Wait for the tasks']);
  for (const { name, TimeoutSeconds, Retry } of tasks.filter((task) => !hints.includes(task))) {
    expect(TimeoutSeconds, name).toBeGreaterThan(Math.max(job.Timeout, control.Timeout));
    for (const error of ['Lambda.TooManyRequestsException', 'Sandbox.Timedout', 'Lambda.Unknown', 'States.ALL']) {
      const retrier = Retry.find(({ ErrorEquals }) => ErrorEquals.includes(error));
      expect(retrier, `${name}: ${error}`).toMatchObject({ JitterStrategy: 'FULL' });
      expect(retrier.MaxAttempts).toBeGreaterThan(3);
    }
  }
});

test('asl-validator accepts every machine, and would notice a broken one', { tags: 'long' }, () => {
  for (const machine of machines) expect(aslErrors(definitionOf(machine, assembly.directory)), machine.id).toEqual([]);
  expect(aslErrors({ ...definitionOf(machines[0], assembly.directory), StartAt: 'Nowhere' })).not.toEqual([]);
});

test('nothing is created before the rights and the machines that it uses at once', () => {
  const policiesOf = (role) =>
    [...resourcesOf(full, 'IAM::Policy'), ...resourcesOf(full, 'IAM::ManagedPolicy')]
      .filter(({ Properties }) => Properties.Roles.some(({ Ref }) => Ref === role['Fn::GetAtt'][0]))
      .map(({ id }) => id);
  const ours = (type) => resourcesOf(full, type).filter(({ id }) => id.startsWith('Relatch'));
  const schedules = ours('Scheduler::Schedule');
  const ourMachines = ours('StepFunctions::StateMachine');
  for (const { id, Properties, DependsOn } of [...ours('Lambda::Function'), ...ourMachines, ...schedules]) {
    const policies = policiesOf(Properties.Role ?? Properties.RoleArn ?? Properties.Target.RoleArn);
    expect(policies).not.toEqual([]);
    expect(DependsOn, id).toEqual(expect.arrayContaining(policies));
  }
  const sweeps = schedules.filter(({ Properties }) => Properties.ScheduleExpression.startsWith('rate('));
  expect(sweeps).toHaveLength(2);
  for (const { DependsOn } of sweeps)
    expect(DependsOn).toEqual(expect.arrayContaining(ourMachines.map(({ id }) => id)));
});

test('no resource waits for itself', () => {
  // `fromJSON` throws on a cycle, as CloudFormation would.
  for (const template of [plain, full, shared]) expect(() => Template.fromJSON(template)).not.toThrow();
});

test('each role can be assumed only by the service that runs its user', () => {
  const trusted = (role) =>
    plain.Resources[role['Fn::GetAtt'][0]].Properties.AssumeRolePolicyDocument.Statement.map(
      (s) => s.Principal.Service,
    );
  for (const { Role } of properties(plain, 'Lambda::Function')) expect(trusted(Role)).toEqual(['lambda.amazonaws.com']);
  for (const { Properties } of machines) expect(trusted(Properties.RoleArn)).toEqual(['states.amazonaws.com']);
  for (const { Target } of properties(plain, 'Scheduler::Schedule')) {
    expect(trusted(Target.RoleArn)).toEqual(['scheduler.amazonaws.com']);
  }
});

test('Scheduler starts each dag in its zone, and what it cannot deliver raises an alarm', () => {
  const [queue] = resourcesOf(plain, 'SQS::Queue');
  const schedules = properties(plain, 'Scheduler::Schedule');
  expect(schedules.map((each) => [each.ScheduleExpression, each.ScheduleExpressionTimezone])).toEqual([
    ['rate(5 minutes)', undefined],
    ['rate(5 minutes)', undefined],
    ['cron(0 6 * * ? *)', 'Europe/Berlin'],
    ['cron(0 6 1 * ? *)', 'UTC'],
    ['cron(0 6 ? * 2 *)', 'UTC'],
  ]);
  for (const { Target } of schedules) expect(Target.DeadLetterConfig.Arn).toEqual({ 'Fn::GetAtt': [queue.id, 'Arn'] });
  const AlarmActions = [{ Ref: resourcesOf(plain, 'SNS::Topic')[0].id }];
  expect(properties(plain, 'CloudWatch::Alarm')).toMatchObject([
    { Namespace: 'AWS/SQS', MetricName: 'ApproximateNumberOfMessagesVisible', AlarmActions },
    { Namespace: 'AWS/Lambda', MetricName: 'Errors', AlarmActions },
  ]);
});

test("alarms can publish to Relatch's topic, and to a user's that has a policy and a key", () => {
  const forAlarms = ({ Statement }) =>
    Statement.filter(({ Principal }) => Principal.Service === 'cloudwatch.amazonaws.com').flatMap(
      ({ Action }) => Action,
    );
  for (const template of [plain, shared]) {
    expect(forAlarms(properties(template, 'SNS::TopicPolicy')[0].PolicyDocument)).toEqual(['sns:Publish']);
  }
  expect(forAlarms(properties(shared, 'KMS::Key')[0].KeyPolicy)).toEqual(['kms:Decrypt', 'kms:GenerateDataKey*']);
  expect(resourcesOf(full, 'SNS::Topic')).toEqual([]);
});

test('a secret, key and topic in another stack make no cycle between the stacks', () => {
  expect(stacks.full.dependencies).toEqual([stacks.shared]);
  expect(stacks.shared.dependencies).toEqual([]);
});

test('only the functions that call vendors and run code are in the VPC, and only the first has secrets', () => {
  const functions = properties(full, 'Lambda::Function');
  expect(functions.filter(({ VpcConfig }) => VpcConfig).map(({ FunctionName }) => FunctionName)).toEqual([
    'full-job',
    'full-postgres',
    'full-code',
  ]);
  const policies = ['IAM::Policy', 'IAM::ManagedPolicy'].flatMap((type) => resourcesOf(full, type));
  const readers = policies.filter((each) => JSON.stringify(each).includes('GetSecretValue'));
  const jobRole = { Ref: functions[0].Role['Fn::GetAtt'][0] };
  expect(readers.map(({ Properties }) => Properties.Roles)).toEqual([[jobRole], [jobRole]]);
});

function nagFindings(scope) {
  return new AwsSolutionsChecks(scope)
    .validateScope(scope)
    .violations.flatMap(({ ruleName, violatingResources }) =>
      violatingResources.map((r) => `${r.constructPath} ${ruleName}`),
    )
    .filter((finding) => finding.includes('/Relatch/'));
}

test("cdk-nag's AwsSolutions pack finds nothing in Relatch that is not acknowledged with a reason", () => {
  expect(nagFindings(app)).toEqual([]);
});

test('cdk-nag still reports a wildcard that a user grants to Relatch', () => {
  const own = testApp();
  const [relatch] = fullApp(own).relatches;
  relatch.grantPrincipal.addToPrincipalPolicy(new PolicyStatement({ actions: ['s3:GetObject'], resources: ['*'] }));
  expect(nagFindings(own)).toEqual([
    'Plain/Relatch/Functions/JobRole/DefaultPolicy/Resource AwsSolutions-IAM5[Resource::*]',
  ]);
});
