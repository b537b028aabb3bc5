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
  const { stacks, directory } = scope.node.root.synth();
  const [{ template, templateFullPath }] = stacks;
  expect(statSync(templateFullPath).size).toBeLessThan(1_000_000);
  expect(Object.keys(template.Resources).length).toBeLessThanOrEqual(500);
  const machines = resourcesOf(template, 'StepFunctions::StateMachine');
  expect(machines).toHaveLength(dags.length + 2);
  for (const machine of machines) {
    const definition = definitionOf(machine, directory);
    expect(jsonBytes(definition)).toBeLessThan(1_000_000);
    const states = statesOf(definition);
    const names = [machine.Properties.StateMachineName, ...states.map(({ name }) => name)];
    expect(names.filter((name) => name.length > 80)).toEqual([]);
    expect(new Set(names).size).toBe(names.length);
    // A step's payload is its parameters and the execution's input.
    const largest = Math.max(...states.map(({ Parameters }) => jsonBytes(Parameters)));
    expect(largest + LIMITS.paramsBytes).toBeLessThan(256 * 1024);
  }
  return template;
}

/** Copies of one dag, all with the longest names. */
function scheduled(count, { tasks = 1, schedule = '@daily' } = {}) {
  const one = dagOf('d', tasks, 'dense', { schedule, nameLength: 48 });
  return range(count).map((n) => ({ ...one, id: `${n}`.padStart(48, 'd') }));
}

test('a dag of 200 tasks with the longest names fits, and has the same definition as a dag of one', () => {
  const big = dagOf('big', LIMITS.tasksPerDag, 'dense', { nameLength: LIMITS.nameLength });
  const machines = resourcesOf(expectDeployable([big, dagOf('small', 1, 'chain')]), 'StepFunctions::StateMachine');
  const [ofBig, ofSmall] = machines.slice(-2).map(({ Properties }) => Properties);
  expect([ofBig, ofSmall].map(({ DefinitionSubstitutions }) => DefinitionSubstitutions.Dag)).toEqual(['big', 'small']);
  expect(ofBig.DefinitionS3Location).toEqual(ofSmall.DefinitionS3Location);
});

test('the most resources that are accepted fit a template, and one more is refused with the limit', {
  tags: 'long',
}, () => {
  // The schedule takes two expressions, so each of these dags is three resources.
  const tooMany = scheduled(160, { schedule: '0 6 1 * MON' });
  const refusal = /need (\d+) resources of its CloudFormation template; the limit is 500\. Move some/;
  let needed = 0;
  try {
    new Relatch(newScope(), 'Relatch', { dags: tooMany });
  } catch (error) {
    needed = Number(refusal.exec(error.message)[1]);
  }
  expect(needed).toBeGreaterThan(LIMITS.templateResources);

  const excess = needed - LIMITS.templateResources;
  const { Resources } = expectDeployable(
    tooMany.map((each, n) => (n < excess ? { ...each, schedule: '@daily' } : each)),
  );
  expect(Object.keys(Resources)).toHaveLength(LIMITS.templateResources);
});

test("a stack's machines are made within Step Functions' quota of 100 at once and then one a second", () => {
  const scope = newScope();
  new Relatch(scope, 'Other', { dags: scheduled(20), name: 'other' });
  new Relatch(scope, 'Relatch', { dags: scheduled(100) });
  const machines = resourcesOf(scope.node.root.synth().stacks[0].template, 'StepFunctions::StateMachine');
  // At CloudFormation's fastest, a resource takes a second, and begins as soon as those that it depends on are done.
  const secondOf = ({ DependsOn }) =>
    Math.max(0, ...machines.filter(({ id }) => DependsOn.includes(id)).map((earlier) => secondOf(earlier) + 1));
  const seconds = machines.map(secondOf).sort((a, b) => a - b);

  expect(seconds).toHaveLength(124);
  expect(seconds.filter((second, made) => made >= 100 + second)).toEqual([]);
});

test('one dag too many is refused, and so are graphs that the client could not be told in one reply', () => {
  const refusalOf = (dags) => expect(() => new Relatch(newScope(), 'R', { dags }));
  refusalOf(scheduled(201)).toThrow(/201 dags; the limit is 200/);
  refusalOf(scheduled(60, { tasks: 200 })).toThrow(/dependencies and params; the limit is 6000000/);
});

test('two Relatches in one stack share its limit', () => {
  const scope = newScope();
  const dags = scheduled(40, { schedule: '0 6 * * MON#1,TUE#1,WED#1,THU#1,FRI#1' });
  new Relatch(scope, 'One', { dags });
  expect(() => new Relatch(scope, 'Two', { dags, name: 'two' })).toThrow(/resources of its CloudFormation template/);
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
  const heavy = range(7).map((n) => ({ ...one, id: `d${n}`, tasks: range(80).map(() => one.tasks[0]) }));
  expect(() => new Relatch(newScope(), 'R', { dags: heavy })).toThrow(/bytes of dags; the limit is 52428800/);
});
