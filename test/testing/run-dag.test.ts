import { expect, onTestFinished, test } from 'vitest';
import { dag, noop, runCode, slack, stepFunction, triggerDag, waitForDag } from '../../lib/index.js';
import { runDag, SecretsManagerStandIn, SlackStandIn, VirtualClock } from '../../lib/testing/index.js';

const build = stepFunction({ stateMachineArn: 'arn:aws:states:eu-west-1:123456789012:stateMachine:dbt' });
const models = dag('models', { tasks: { build } });

test("a failed run is a document, dated by the clock, and a user's machine is never looked for in AWS", async () => {
  const clock = new VirtualClock(Date.parse('2020-02-29T06:00:00Z'));

  expect(await runDag(models, { clock })).toMatchObject({
    state: 'failed',
    logicalDate: '2020-02-29T06:00:00Z',
    tasks: { build: { error: { name: 'UnknownStateMachine' } } },
  });
});

test('it gives the alerts, and ends only once Slack has them', async () => {
  const clock = new VirtualClock(Date.parse('2020-02-29T06:00:00Z'));
  const channel = await SlackStandIn.start({ now: () => clock.now() });
  onTestFinished(() => channel.close());
  channel.fault('post', { kind: 'status', status: 429, retryAfterSeconds: 20 });
  const loud = dag('models', { tasks: { build }, alertOn: ['task_failed', 'run_failed'], notify: [slack()] });

  const { alerts } = await runDag(loud, { clock, credentials: { slack: channel.credentials } });

  expect(alerts.map(({ event }) => event)).toEqual(['task_failed', 'run_failed']);
  expect(JSON.stringify(channel.messages)).toMatch(/models.build failed.*models failed/);
});

test.each(['virtual', 'real'])(
  'on a %s clock, code that calls AWS is told of a stand-in only if there is one, and reads its secret from that',
  {
    tags: 'long',
  },
  async (clock) => {
    const code = (input) => runCode({ entry: new URL('read-secret.ts', import.meta.url), input });
    const tasks = { known: code({ secret: 'team/api' }), unknown: code({ secret: 'other' }), sts: code({}) };
    const run = (aws?) =>
      runDag(dag('reader', { tasks }), { aws, clock: clock === 'real' ? undefined : new VirtualClock(0) });

    const without = (await run()).tasks;
    expect(without.known.error.message).toContain('SecretsManagerStandIn');
    expect(without.sts.error.message).toMatch(/no stand-in for it.*`endpoint`/);

    const secrets = await SecretsManagerStandIn.start({ secrets: { 'team/api': 'hunter2' } });
    onTestFinished(() => secrets.close());
    expect((await run([secrets])).tasks).toMatchObject({
      known: { output: { length: 7 } },
      unknown: { error: { name: 'ResourceNotFoundException' } },
    });
  },
);

test("each trigger with a key gets its own run, and a wait still gets the date's", async () => {
  const child = dag('child', { params: { region: '' }, tasks: { work: noop() } });
  const trigger = (region) => triggerDag({ dag: 'child', key: region, runParams: { region } });
  const tasks = { emea: trigger('emea'), apac: trigger('apac'), wait: waitForDag({ dag: 'child' }) };

  const run = await runDag(dag('parent', { tasks }), { with: [child], date: '2026-03-01', clock: new VirtualClock(0) });

  expect(run.state).toBe('succeeded');
  expect(run.otherRuns.map(({ key, params, state }) => `${key} ${params.region} ${state}`).toSorted()).toEqual([
    'apac apac succeeded',
    'emea emea succeeded',
    'null  succeeded',
  ]);
});

test.each([
  ['a virtual', () => new VirtualClock(Date.parse('2026-03-03'))],
  ['the real', () => undefined],
])('on %s clock, a run that waits for a failed past is given as it stands', async (_, clock) => {
  const chain = dag('chain', { schedule: '@daily', defaults: { dependsOnPast: true }, tasks: { build } });

  const run = await runDag(chain, { date: '2026-03-02', with: [{ dag: chain, date: '2026-03-01' }], clock: clock() });

  expect(run).toMatchObject({
    state: 'pending',
    waiting: { reason: 'previous_run' },
    otherRuns: [{ state: 'failed' }],
  });
});

test('bad input throws', async () => {
  await expect(runDag(models, { params: { region: 'emea' } })).rejects.toThrow('region');
});
