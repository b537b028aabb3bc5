import { cpSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { airbyteSync, dag, snowflakeSql, stepFunction } from '../../lib/index.js';
import { AwsError } from '../../lib/local/engine.js';
import { synthesizeApp } from '../support/apps.js';
import { secretAndKey, userMachine } from '../support/full-app.js';
import { simulate } from '../support/iam.js';
import { policiesOf } from '../support/permissions.js';
import { CONNECTION, each, openWorld, startWorld } from '../support/world.js';

const dags = [
  dag('hourly', { schedule: '@hourly', tasks: { load: airbyteSync({ connectionId: CONNECTION, pollSeconds: 3600 }) } }),
  dag('sql', { tasks: { query: snowflakeSql({ sql: 'SELECT 1', dependsOnPast: true }) } }),
  dag('own', { tasks: { work: stepFunction({ stateMachineArn: '{{ vars.machine }}', input: { seconds: 100 } }) } }),
];
const app = synthesizeApp((stack) => ({
  dags,
  vars: { machine: userMachine(stack).stateMachineArn },
  credentials: { snowflake: secretAndKey(stack, 'team/snowflake').secret },
}));

async function start(folder, options, open = startWorld) {
  // The secret that the stack makes is asked for by its ARN.
  const secrets = (id) => JSON.stringify(world.credentials[/airbyte|snowflake/.exec(id)[0]]);
  const world = await open(folder, { ...options, secrets });
  return world;
}

const short = (logicalId) => logicalId.replace(/^Relatch|[0-9A-F]{8}$/g, '');

/** Each action on each resource pattern of each role that none of the uses needed. */
async function unusedGrants(engine, uses) {
  const unused = [];
  for (const role of engine.resources.filter(({ type }) => type === 'AWS::IAM::Role')) {
    const own = uses.filter(({ principal }) => principal === role.logicalId);
    for (const { Action, Resource } of policiesOf(role.logicalId, engine).flatMap(({ Statement }) => Statement)) {
      for (const [action, pattern] of [Action].flat().flatMap((one) => [Resource].flat().map((arn) => [one, arn]))) {
        const alone = { Version: '2012-10-17', Statement: [{ Effect: 'Allow', Action: action, Resource: pattern }] };
        const candidates = own.filter((use) => use.action === action);
        const verdicts = await Promise.all(candidates.map((use) => simulate(role.arn, use, { identity: [alone] })));
        const resource = typeof pattern === 'string' ? pattern.split(':').slice(5).join(':') : 'the key';
        if (!verdicts.includes('Allowed')) unused.push(`${short(role.logicalId)} ${action} ${resource}`);
      }
    }
  }
  return unused.sort();
}

const CANNOT_BE_EXERCISED = {
  'FunctionsJobRole kms:Decrypt the key': "Secrets Manager calls KMS in the function's name.",
};

test('every right that a role has is used, but for those that only AWS itself exercises', {
  tags: 'long',
}, async () => {
  const world = await start(app, { now: '2026-06-15T11:59:00Z', schedules: 'all' });
  const forever = () => ({ seconds: Infinity });

  // A tick, whose execution dies and is restarted, and is then cancelled.
  world.airbyte.plan = forever;
  await world.seconds(90);
  world.engine.failExecution((await world.client.run('hourly', '2026-06-15 12:00')).execution);
  await world.seconds(0);
  await world.client.cancelRun('hourly', '2026-06-15 12:00');
  expect((await world.over('hourly', '2026-06-15 12:00')).state).toBe('cancelled');

  // The user's own machine, by a var that holds a token: to its end, and stopped.
  const own = await world.run('own', { date: '2026-03-01' });
  expect(own.tasks.work).toMatchObject({ state: 'succeeded', output: { seconds: 100 } });
  await world.stop(await world.start('own', { date: '2026-03-02' }));
  expect(each(await world.over('own', '2026-03-02'), 'state')).toEqual({ work: 'cancelled' });

  // A failure and its alert, with the user's own secret.
  world.snowflake.plan = () => ({ outcome: 'failed' });
  await world.run('sql', { date: '2026-03-01' });
  expect(world.alerts()).toHaveLength(1);

  // A backfill that a sweep looks at, with enough runs to be listed.
  await world.client.createBackfill({
    dag: 'hourly',
    from: '2026-03-01 03:00',
    to: '2026-03-01 05:00',
    maxActiveRuns: 3,
  });
  await world.seconds(300);
  await world.client.changeBackfill('hourly', 'cancel');
  await world.over('hourly', '2026-03-01 03:00');

  // A task whose executions die until it is given up.
  await world.start('hourly', { date: '2026-03-01 02:00' });
  const load = async () => (await world.client.run('hourly', '2026-03-01 02:00')).tasks.load;
  for (let task = await load(); task.state === 'running'; task = await load()) {
    world.engine.failExecution(task.execution);
    await world.seconds(600);
  }

  // A tick that cannot be delivered.
  world.engine.intercept = (call, forward) => {
    if (call.kind === 'invoke' && call.caller.kind === 'schedule') return undefined;
    if (call.kind === 'aws' && call.caller.kind === 'schedule') throw new AwsError('ValidationException', 'No.');
    return forward();
  };
  await world.clock.runUntil(() => world.engine.deadLetters.length > 0);

  expect(await unusedGrants(world.engine, world.iam.uses())).toEqual(Object.keys(CANNOT_BE_EXERCISED).sort());
  expect(world.iam.uses().map(({ principal }) => short(principal))).toContain('TriggersExecutionEnded');
});

function spoiled(edit: (template: string) => string) {
  const folder = mkdtempSync(join(tmpdir(), 'relatch-'));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  cpSync(app, folder, { recursive: true });
  const file = join(folder, 'Test.template.json');
  writeFileSync(file, edit(readFileSync(file, 'utf8')));
  return folder;
}

test('a missing right of a function, a machine, a schedule or a rule fails the test, whatever it intercepts', async () => {
  const folder = spoiled((template) =>
    template
      .replaceAll('dynamodb:ConditionCheckItem', 'dynamodb:DescribeTable')
      .replaceAll('states:StartExecution', 'states:ListExecutions')
      .replaceAll('lambda:InvokeFunction', 'lambda:GetFunction')
      .replace('"Principal": "events.amazonaws.com"', '"Principal": "s3.amazonaws.com"'),
  );
  const world = await start(folder, { now: '2026-06-15T11:59:59Z', schedules: 'all' }, openWorld);
  world.engine.intercept = (_, forward) => forward();
  world.airbyte.plan = () => ({ outcome: 'failed' });
  await world.seconds(2);
  await world.over('hourly', '2026-06-15 12:00');

  const failure = await world.close().catch((error) => error);

  const denied = failure.actual.map((line) => `${short(line.split(' ')[0])} ${line.split(' ')[1]}`);
  expect([...new Set(denied)].sort()).toEqual([
    'FunctionsControlRole dynamodb:ConditionCheckItem',
    'FunctionsControlRole states:StartExecution',
    'FunctionsJobRole dynamodb:ConditionCheckItem',
    'MachinesDagRole lambda:InvokeFunction',
    'MachinesJobRole lambda:InvokeFunction',
    'TriggersExecutionEnded lambda:InvokeFunction',
    'TriggersRole lambda:InvokeFunction',
    'TriggersRole states:StartExecution',
  ]);
});
