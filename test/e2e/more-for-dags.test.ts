import { describe, expect, onTestFinished, test } from 'vitest';
import { dag, group, noop, param, slackMessage } from '../../lib/index.js';
import { SlackStandIn } from '../../lib/testing/index.js';
import { assembly, each, startWorld } from '../support/world.js';
import { field, forever, job, ledger, planJobs } from './jobs.js';

const date = '2026-03-01T00:00:00Z';
const folder = assembly({
  dags: [
    dag('limited', { timeoutSeconds: 3 * 3600, tasks: { slow: job(), next: job({ after: ['slow'] }) } }),
    dag('grouped', {
      params: { isOn: true },
      tasks: {
        first: job(),
        part: group({
          after: ['first'],
          when: '{{ params.isOn }}',
          tasks: {
            first: job(),
            inner: group({
              after: ['first'],
              tasks: { tidy: job({ triggerRule: 'all_done', parameters: { of: '{{ tasks.first.jobId }}' } }) },
            }),
          },
        }),
        last: noop({ after: ['part'] }),
      },
    }),
    dag('asking', {
      params: {
        customer: param({ description: 'whose data' }),
        region: param({ default: 'emea', choices: ['emea', 'apac'] }),
      },
      tasks: { work: job({ parameters: { who: '{{ params.customer }} {{ params.region }}' } }) },
    }),
    dag('daily', {
      schedule: '@daily',
      tasks: {
        work: job({ parameters: { since: "{{ last_success | default('2020-01-01') | ds }}", run: '{{ run_id }}' } }),
        publish: job({ when: '{{ is_latest }}' }),
      },
    }),
    dag('telling', {
      params: { names: ['a'] },
      tasks: { tell: slackMessage({ text: "<!here> {{ params.names | length }}: {{ params.names | join(', ') }}" }) },
    }),
  ],
});

test("a run is stopped at its dag's timeout, which does not count the time in the queue", async () => {
  const world = await startWorld(folder);
  planJobs(world, forever);
  await world.start('limited', { date });
  await world.start('limited', { date: '2026-03-02' });
  const run = await world.over('limited', '2026-03-02');

  expect(run).toMatchObject({ state: 'failed', error: { name: 'RunTimedOut' } });
  expect(each(run, 'state')).toEqual({ slow: 'cancelled', next: 'cancelled' });
  for (const { state, startedAt, endedAt } of ledger(world)) {
    expect([state, Math.round((endedAt - startedAt) / 60_000)]).toEqual(['cancelled', 180]);
  }
  expect(world.alerts()).toMatchObject(Array(2).fill({ event: 'run_failed', error: { name: 'RunTimedOut' } }));

  planJobs(world, () => ({ seconds: 600 }));
  expect((await world.run('limited', { date })).state).toBe('succeeded');
});

test('a group is followed and skipped as a whole, and a short name means the nearest task', async () => {
  const world = await startWorld(folder);
  planJobs(world, () => ({ seconds: 5 }));
  const run = await world.run('grouped', { date });
  expect(field(ledger(world), 'task')).toEqual(['first', 'part.first', 'part.inner.tidy']);
  expect(ledger(world)[2].of).toBe(run.tasks['part.first'].jobId);

  const off = await world.run('grouped', { date: '2026-03-02', params: { isOn: false } });
  expect(Object.values(each(off, 'state'))).toEqual(['succeeded', 'skipped', 'skipped', 'skipped']);
});

test('a required param must be given for a new run, and a value must be among its choices', async () => {
  const world = await startWorld(folder);
  const refusal = async (input) => (await world.ended(await world.start('asking', { date, ...input }))).result;
  expect(await refusal({})).toMatch('requires the param "customer" (whose data)');
  expect(await refusal({ params: { customer: 7, region: 'mars' } })).toMatch('must be one of "emea", "apac"');

  planJobs(world, () => ({ outcome: 'failed' }));
  await world.run('asking', { date, params: { customer: 7 } });
  planJobs(world, () => ({}));
  expect((await world.run('asking', { date })).state).toBe('succeeded');
  expect(ledger(world)[0].who).toBe('7 emea');
});

test("last_success passes over failed runs and those with a key, and is_latest holds only for the latest tick's run", async () => {
  const world = await startWorld(folder);
  planJobs(world, ({ date }) => ({ outcome: /-06-1[1-4]/.test(date) ? 'failed' : 'succeeded' }));
  await world.run('daily', { date: '2026-06-09' });
  await world.ended(await world.start('daily', { date: '2026-06-10', key: 'k' }));
  for (const day of [11, 12, 13, 14, 15]) await world.run('daily', { date: `2026-06-${day}` });

  expect(field(ledger(world, { task: 'work' }), 'since')).toEqual(['2020-01-01', ...Array(6).fill('2026-06-09')]);
  expect(ledger(world, { task: 'work' })[1].run).toMatch(/^2026-06-10T00:00:00Z_/);
  expect(field(ledger(world, { task: 'publish' }), 'date')).toEqual(['2026-06-15T00:00:00Z']);
});

describe('slackMessage', () => {
  async function worldWithSlack() {
    const [world, slack] = [await startWorld(folder), await SlackStandIn.start()];
    onTestFinished(() => slack.close());
    world.credentials.slack = slack.credentials;
    return { ...world, slack };
  }

  test('posts what its author wrote, with values that can neither mention nor link', async () => {
    const world = await worldWithSlack();
    world.credentials.slack = world.slack.credentials.url;
    const run = await world.run('telling', {
      date,
      params: { names: ['<!channel>', '<https://a.example|b>', '@all'] },
    });

    expect(run.state).toBe('succeeded');
    const text = '<!here> 3: &lt;!channel&gt;, &lt;https://a.example|b&gt;, @\u200ball';
    expect(world.slack.messages).toMatchObject([{ blocks: [{ text: { text, verbatim: true } }] }]);
  });

  test('does not post again after a lost reply', async () => {
    const world = await worldWithSlack();
    world.slack.fault('post', { kind: 'drop' });

    expect((await world.run('telling', { date })).tasks.tell.error.name).toBe('OutcomeUnknown');
    expect(world.slack.messages).toHaveLength(1);
  });
});
