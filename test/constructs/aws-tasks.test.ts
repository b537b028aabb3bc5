import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { Stack } from 'aws-cdk-lib';
import { ContainerImage, FargateTaskDefinition } from 'aws-cdk-lib/aws-ecs';
import { Bucket } from 'aws-cdk-lib/aws-s3';
import { expect, onTestFinished, test } from 'vitest';
import * as z from 'zod';
import { manifestOf } from '../../lib/constructs/manifest.js';
import {
  dag,
  defineConnector,
  ecsTask,
  glueJob,
  lambdaInvoke,
  Relatch,
  runCode,
  stepFunction,
} from '../../lib/index.js';
import { jsonBytes } from '../../lib/model/json.js';
import {
  EcsStandIn,
  GlueStandIn,
  LambdaStandIn,
  runDag,
  StepFunctionsStandIn,
  VirtualClock,
} from '../../lib/testing/index.js';
import { scratchFolder } from '../cli/support/command.js';
import { resourcesOf, testApp } from '../support/apps.js';
import { AWS_TASKS } from '../support/aws-tasks.js';
import { userMachine } from '../support/full-app.js';
import { range } from '../support/graphs.js';
import { each } from '../support/world.js';

const newStack = () => new Stack(testApp(), 'Pipelines');
const templateOf = (stack) => stack.node.root.synth().getStackByName('Pipelines').template;
const deploy = (stack, tasks, more?) => new Relatch(stack, 'Relatch', { dags: [dag('d', { tasks })], ...more });
const statementsOf = (template, role) =>
  [...resourcesOf(template, 'IAM::Policy'), ...resourcesOf(template, 'IAM::ManagedPolicy')]
    .filter(({ Properties }) => Properties.Roles[0].Ref.includes(role))
    .flatMap(({ Properties }) => Properties.PolicyDocument.Statement);
const actionsOf = (statements) => [...new Set(statements.flatMap(({ Action }) => Action))].sort();

function fileWith(name, source) {
  const file = join(scratchFolder(), name);
  writeFileSync(file, source);
  return file;
}

test.each(Object.keys(AWS_TASKS))(
  "fifty %s tasks with their own constructs fit IAM's policies and Lambda's environment",
  (kind) => {
    const stack = newStack();
    deploy(stack, Object.fromEntries(range(50).map((index) => [`t${index}`, AWS_TASKS[kind](stack, `Work${index}`)])));
    const template = templateOf(stack);
    // A role's ARN is at most 95 characters without a path, and no other name that CloudFormation makes up here is longer.
    const sizeOf = (value) =>
      JSON.stringify(value, (_, part) => {
        if (part?.['Fn::Join'])
          return part['Fn::Join'][1]
            .map((each) => (typeof each === 'string' ? each : 'x'.repeat(/AWS::/.test(each.Ref) ? 14 : 95)))
            .join('');
        return part?.Ref || part?.['Fn::GetAtt'] ? 'x'.repeat(128) : part;
      }).length;
    const policies = resourcesOf(template, 'IAM::ManagedPolicy').map(({ Properties }) => Properties.PolicyDocument);
    const job = resourcesOf(template, 'Lambda::Function').find(
      ({ Properties }) => Properties.FunctionName === 'relatch-job',
    );

    expect(
      new Set(JSON.stringify(policies).match(/Work\d\d?(?=[A-F\d]{8}\b|"|Task|Exec)/g)).size,
    ).toBeGreaterThanOrEqual(50);
    expect(policies.length).toBeLessThanOrEqual(8);
    expect(Math.max(...policies.map(sizeOf))).toBeLessThan(6144);
    expect(jsonBytes(job.Properties.Environment)).toBeLessThan(500);
  },
);

test('each role gets just what its tasks need', () => {
  const stack = newStack();
  const entry = fileWith('work.cjs', 'module.exports = async () => 1;');
  const tasks = { a: AWS_TASKS.ecs(stack, 'Dbt'), b: AWS_TASKS.lambda(stack, 'Score'), c: runCode({ entry }) };
  new Bucket(stack, 'Files').grantDelete(deploy(stack, tasks).code);
  const template = templateOf(stack);
  const passed = statementsOf(template, 'JobRole').find(({ Action }) => Action === 'iam:PassRole');

  expect(passed.Resource.map((arn) => arn['Fn::GetAtt'][0].slice(0, -8))).toEqual(['DbtTaskRole', 'DbtExecutionRole']);
  expect(JSON.stringify(statementsOf(template, 'JobRole'))).not.toMatch(/Score|s3:/);
  expect(actionsOf(statementsOf(template, 'CodeRole'))).toEqual([
    'dynamodb:GetItem',
    'dynamodb:PutItem',
    'events:PutEvents',
    'lambda:InvokeFunction',
    'logs:CreateLogStream',
    'logs:PutLogEvents',
    's3:DeleteObject*',
  ]);
});

test("the code's input goes to no shared event bus, and its role may put events only on a bus of its own", () => {
  const stack = newStack();
  deploy(stack, { a: lambdaInvoke({ function: 'score' }) });
  const template = templateOf(stack);
  const [{ Properties: config }] = resourcesOf(template, 'Lambda::EventInvokeConfig');
  const buses = resourcesOf(template, 'Events::EventBus').map(({ id }) => ({ 'Fn::GetAtt': [id, 'Arn'] }));
  const allowed = statementsOf(template, 'CodeRole').filter(({ Action }) => Action === 'events:PutEvents');

  expect([config.DestinationConfig.OnSuccess.Destination]).toEqual(buses);
  expect(allowed.map(({ Resource }) => Resource)).toEqual(buses);
});

test("where code may take Lambda's slots, the throttling of any of Relatch's three functions raises an alarm", () => {
  const stack = newStack();
  deploy(stack, { a: lambdaInvoke({ function: 'score' }) });
  const template = templateOf(stack);
  const alarms = resourcesOf(template, 'CloudWatch::Alarm').map(({ Properties }) => Properties);
  const alarm = alarms.find(({ Metrics }) => Metrics);
  const counted = alarm?.Metrics.flatMap(({ MetricStat }) => MetricStat?.Metric ?? []).map(
    ({ MetricName, Dimensions: [{ Value }] }) =>
      `${template.Resources[Value.Ref].Properties.FunctionName} ${MetricName}`,
  );

  expect(counted).toEqual(['relatch-job Throttles', 'relatch-control Throttles', 'relatch-recovery Throttles']);
  expect(alarm).toMatchObject({ Threshold: 1, EvaluationPeriods: 1, AlarmActions: alarms[0].AlarmActions });
});

test("code is in the pool `code` unless it names another, and the construct's `pools` can resize that", () => {
  const tasks = { a: lambdaInvoke({ function: 'f' }), b: lambdaInvoke({ function: 'f', pool: 'own' }) };
  const dags = [dag('d', { tasks })];

  expect(dags[0].tasks.map(({ settings }) => settings.pool)).toEqual(['code', 'own']);
  expect(manifestOf(newStack(), { dags, pools: { own: 1 } }).pools).toEqual({ code: 4, own: 1 });
  expect(manifestOf(newStack(), { dags, pools: { own: 1, code: 50 } }).pools).toEqual({ code: 50, own: 1 });
});

test('a task definition is named by its family from another stack, where a new image could not change an export', () => {
  const stack = newStack();
  const other = new Stack(stack.node.root, 'Images');
  const [near, far, farByArn] = [stack, other, other].map((scope, index) => {
    const definition = new FargateTaskDefinition(scope, `Dbt${index}`, { family: `dbt${index}` });
    definition.addContainer('dbt', { image: ContainerImage.fromRegistry('example.com/dbt') });
    return definition;
  });
  const task = (taskDefinition) => ecsTask({ cluster: 'data', subnets: ['subnet-1'], taskDefinition });
  deploy(stack, { a: task(near), b: task(far), c: task(farByArn.taskDefinitionArn) });
  const assembly = stack.node.root.synth();
  const exported = Object.values(assembly.getStackByName('Images').template.Outputs).map(({ Value }) => Value);
  const [{ Properties }] = resourcesOf(assembly.getStackByName('Pipelines').template, 'SecretsManager::Secret');

  expect(exported).toEqual([{ 'Fn::GetAtt': [expect.stringContaining('Dbt1TaskRole'), 'Arn'] }]);
  expect(Object.values(Properties.SecretString['Fn::Sub'][1])).toEqual([
    { Ref: expect.stringMatching(/^Dbt0/) },
    'dbt1',
    'dbt2',
  ]);
});

test("the rules for Glue name each job, and each fits EventBridge's 2,048 characters", () => {
  const stack = newStack();
  const names = range(60).map((index) => `${index}`.padEnd(100, 'j'));
  const tasks = [...names, names[0]].map((name, index) => [`t${index}`, glueJob({ name })]);
  deploy(stack, { ...Object.fromEntries(tasks), made: AWS_TASKS.glue(stack, 'Clean') });
  const patterns = resourcesOf(templateOf(stack), 'Events::Rule')
    .map(({ Properties }) => Properties.EventPattern)
    .filter(({ source }) => source[0] === 'aws.glue');
  const matched = patterns.flatMap(({ detail }) => detail.jobName);

  expect(matched.filter((name) => typeof name === 'string')).toEqual(names);
  expect(JSON.stringify(matched.filter((name) => typeof name !== 'string'))).toContain('{"Ref":"Clean"}');
  expect(Math.max(...patterns.map(jsonBytes))).toBeLessThanOrEqual(2048);
});

test('runDag runs tasks that name constructs of an app which is never deployed', async () => {
  const stack = newStack();
  const clock = new VirtualClock(0);
  const starts = [StepFunctionsStandIn, EcsStandIn, GlueStandIn, LambdaStandIn].map((StandIn) =>
    StandIn.start({ now: () => clock.now() }),
  );
  const [stepFunctions, ...aws] = await Promise.all(starts);
  onTestFinished(() => Promise.all([stepFunctions, ...aws].map((standIn) => standIn.close())));
  const entry = fileWith(
    'my work.mjs',
    'export default ({ bucket }) => bucket + process.env.SUFFIX + typeof import.meta.url;',
  );
  const tasks = {
    ...Object.fromEntries(Object.entries(AWS_TASKS).map(([kind, make]) => [kind, make(stack, kind)])),
    machine: stepFunction({ stateMachine: userMachine(stack) }),
    named: stepFunction({ stateMachine: ' publish ' }),
    code: runCode({ entry: pathToFileURL(entry), input: { bucket: new Bucket(stack, 'Files').bucketName } }),
  };
  const run = await runDag(dag('d', { tasks }), { clock, aws, stepFunctions, code: { environment: { SUFFIX: '/' } } });

  expect(Object.values(each(run, 'error'))).toEqual(Array(6).fill(null));
  expect(run.tasks.code.output).toEqual({ result: 'Files/string' });
  expect([stepFunctions, ...aws].map(({ jobs }) => jobs.length)).toEqual([2, 1, 1, 1]);
});

test.each([
  [() => 'no/such.ts', /task "a": entry: there is no file .*such.ts/],
  [() => fileWith('named.ts', 'export const handler = () => 1;'), /has no default export/],
  [() => fileWith('script.ts', 'console.log(1);'), /has no default export/],
  [() => fileWith('work.py', 'print(1)'), /use runPython, runShell or runContainer/],
  [
    () => fileWith('needs.ts', "import 'no-such-package'; export default () => 1;"),
    /Could not resolve "no-such-package"/,
  ],
  [() => async () => 1, /entry: give a TypeScript or JavaScript file/],
])('a bad entry is refused at synthesis: %# %s', (entry, words) => {
  expect(() => deploy(newStack(), { a: runCode({ entry: entry() }) })).toThrow(words);
});

test.each([
  [
    lambdaInvoke,
    'function',
    'score:live',
    'https://eu-west-1.console.aws.amazon.com/lambda/home?region=eu-west-1#/functions/score/aliases/live?tab=code',
  ],
  [
    glueJob,
    'name',
    'clean up',
    'https://us-east-1.console.aws.amazon.com/gluestudio/home?region=us-east-1#/editor/job/clean%20up/runs',
  ],
  [
    (given) => ecsTask({ taskDefinition: 'dbt', subnets: ['s'], ...given }),
    'cluster',
    'data',
    'https://console.aws.amazon.com/ecs/v2/clusters/data/services',
  ],
])('a resource may be pasted with spaces or as its page, and never as a wildcard: %#', (make, option, name, page) => {
  for (const given of [` ${name}\n`, page]) expect(make({ [option]: given }).options[option]).toBe(name);
  expect(() => dag('d', { tasks: { a: make({ [option]: 'prod-*' }) } })).toThrow(`${option}: give a`);
  expect(() => deploy(newStack(), { a: make({ [option]: '{{ ds }}' }) })).toThrow('vars');
});

test("a user's connector keeps a name that a built-in has taken since, unless both are used", async () => {
  const file = fileWith(
    'glue.mjs',
    `export default {
      name: 'glue',
      options: { safeParse: (data) => ({ success: 'script' in data, data }) },
      prepare: async () => ({ kind: 'ready', request: {} }),
      submit: async () => ({ kind: 'started', job: { id: 'mine' } }),
      status: async () => ({ state: 'succeeded' }),
    };`,
  );
  const a = defineConnector({ name: 'glue', options: z.object({ script: z.string() }) }).task({ script: 'x' });
  const run = await runDag(dag('d', { tasks: { a } }), { connectors: [file], clock: new VirtualClock(0) });

  expect(run.tasks.a).toMatchObject({ state: 'succeeded', jobId: 'mine' });
  expect(() => deploy(newStack(), { a, b: glueJob({ name: 'x' }) }, { connectors: [file] })).toThrow('Two connectors');
});
