import { statSync } from 'node:fs';
import { Stack, Tags } from 'aws-cdk-lib';
import { Construct } from 'constructs';
import { expect, test } from 'vitest';
import { dag, Relatch, snowflakeSql, stepFunction } from '../../lib/index.js';
import { loadDeployment } from '../../lib/local/template/deployment.js';
import { jsonBytes } from '../../lib/model/json.js';
import { LIMITS } from '../../lib/model/limits.js';
import { resourcesOf, testApp } from '../support/apps.js';
import { definitionOf, statesOf } from '../support/definitions.js';
import { dagOf, range } from '../support/graphs.js';

/** As the CDK's command line would make it: with path metadata, and here with tags and a long path too. */
function newScope() {
  const stack = new Stack(testApp({ 'aws:cdk:enable-path-metadata': true }), 'ProductionDataPlatformPipelines');
  for (const tag of ['team', 'cost-centre', 'environment']) Tags.of(stack).add(tag, 'data-platform');
  return new Construct(stack, 'OrchestrationAndScheduling');
}

/** Checks the quotas of CloudFormation and Step Functions on what would be uploaded. */
function expectDeployable(dags) {
  const scope = newScope();
  new Relatch(scope, 'Relatch', { dags, name: 'n'.repeat(24) });
  const [{ template, templateFullPath }] = scope.node.root.synth().stacks;
  expect(statSync(templateFullPath).size).toBeLessThan(1_000_000);
  expect(Object.keys(template.Resources).length).toBeLessThanOrEqual(500);
  const machines = resourcesOf(template, 'StepFunctions::StateMachine');
  expect(machines).toHaveLength(dags.length + 2);
  for (const machine of machines) {
    const definition = definitionOf(machine);
    const states = statesOf(definition);
    const names = [machine.Properties.StateMachineName, ...states.map(({ name }) => name)];
    expect(names.filter((name) => name.length > 80)).toEqual([]);
    expect(new Set(names).size).toBe(names.length);
    // A step's payload is its parameters and the execution's input.
    const largest = Math.max(...states.map(({ Parameters }) => jsonBytes(Parameters)));
    expect(largest + LIMITS.paramsBytes).toBeLessThan(256 * 1024);
  }
}

const scheduled = (count, tasks = 10) =>
  range(count).map((n) =>
    dagOf(`${n}`.padStart(48, 'd'), tasks, n % 2 ? 'dense' : 'chain', { schedule: '@daily', nameLength: 48 }),
  );

test('50 scheduled dags of 10 tasks with the longest names fit in one stack', () => expectDeployable(scheduled(50)));

test.each(['chain', 'wide', 'dense', 'deep'])('a %s dag of 200 tasks with the longest names fits', (shape) => {
  expectDeployable([dagOf('big', 200, shape, { nameLength: LIMITS.nameLength })]);
});

test('the most dags that are accepted still fit, and the next is refused with the limit', () => {
  const dags = scheduled(LIMITS.dags);
  const refusalOf = (count) => {
    try {
      new Relatch(newScope(), 'Relatch', { dags: dags.slice(0, count) });
    } catch (error) {
      return error.message;
    }
  };
  let [accepted, refused] = [50, LIMITS.dags];
  while (refused - accepted > 1) {
    const middle = (accepted + refused) >> 1;
    if (refusalOf(middle)) refused = middle;
    else accepted = middle;
  }

  expectDeployable(dags.slice(0, accepted));
  expect(refusalOf(refused)).toMatch(/bytes of its CloudFormation template; the limit is 990000\. Move some/);
});

test('100 dags of one task fit, and 101 are refused', () => {
  expectDeployable(scheduled(100, 1));
  expect(() => new Relatch(newScope(), 'R', { dags: scheduled(101, 1) })).toThrow(/101 dags; the limit is 100/);
});

test('two Relatches in one stack share its limit', () => {
  const scope = newScope();
  const dags = range(4).map((n) => dagOf(`d${n}`, 200, 'chain'));
  new Relatch(scope, 'One', { dags });
  expect(() => new Relatch(scope, 'Two', { dags, name: 'two' })).toThrow(/bytes of its CloudFormation template/);
});

test("rights on 80 state machines with the longest ARNs fit IAM's quotas, and a ninth policy is refused", () => {
  const arn = (n) =>
    `arn:aws-us-gov:states:ap-southeast-1:123456789012:stateMachine:${`${n}`.padEnd(80, 'm')}:${'a'.repeat(80)}`;
  const calling = (count) => [
    dag('d', {
      tasks: Object.fromEntries(range(count).map((n) => [`t${n}`, stepFunction({ stateMachineArn: arn(n) })])),
    }),
  ];
  const scope = newScope();
  new Relatch(scope, 'Relatch', { dags: calling(80) });
  const { resources } = loadDeployment(scope.node.root.synth().directory, undefined, () => undefined);
  const policies = resources.filter(({ type }) => type === 'AWS::IAM::ManagedPolicy');
  expect(policies).toHaveLength(8);
  expect(new Set(JSON.stringify(policies).match(/:execution:\w+/g)).size).toBe(80);
  for (const { properties } of policies) expect(jsonBytes(properties.PolicyDocument)).toBeLessThan(6144);
  expect(() => new Relatch(newScope(), 'R', { dags: calling(95) })).toThrow(/fill 9 IAM policies; the limit is 8/);
});

test("vars that cannot fit Lambda's environment, and dags too large to load, are refused", () => {
  const dags = scheduled(1);
  const vars = { big: 'x'.repeat(LIMITS.environmentBytes) };
  expect(() => new Relatch(newScope(), 'R', { dags, vars })).toThrow(/environment; the limit is 3800/);

  const one = dag('d', { tasks: { t: snowflakeSql({ sql: `SELECT '${'x'.repeat(100_000)}'` }) } });
  const heavy = range(3).map((n) => ({ ...one, id: `d${n}`, tasks: range(80).map(() => one.tasks[0]) }));
  expect(() => new Relatch(newScope(), 'R', { dags: heavy })).toThrow(/bytes of dags; the limit is 20971520/);
});
