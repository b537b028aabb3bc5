import { DescribeExecutionCommand } from '@aws-sdk/client-sfn';
import { expect, test } from 'vitest';
import { airbyteSync, dag, snowflakeSql, waitForJob } from '../../lib/index.js';
import { rawTable } from '../support/items.js';
import { assembly, CONNECTION, each, startWorld } from '../support/world.js';
import { field, forever, job, ledger, planJobs } from './jobs.js';

const date = '2026-03-01';
const sync = (options = {}) => airbyteSync({ connectionId: CONNECTION, pollSeconds: 5, ...options });
const many = Object.fromEntries(Array.from({ length: 15 }, (_, index) => [`task${index}`, job()]));
const app = assembly({
  dags: [
    dag('single', { schedule: '@daily', tasks: { only: job() } }),
    dag('retried', { tasks: { only: job({ retries: 1 }) } }),
    dag('sql', { tasks: { only: snowflakeSql({ sql: 'CALL work()' }) } }),
    dag('sync', { tasks: { only: sync() } }),
    dag('hasty', { tasks: { only: sync({ timeoutSeconds: 30, retries: 1, retryDelaySeconds: 0 }) } }),
    dag('watched', {
      tasks: {
        start: job({ wait: false, durable: false }),
        watch: waitForJob({ task: 'start' }),
        last: job({ after: ['watch'] }),
      },
    }),
    dag('many', { tasks: many }),
  ],
});

async function endedAsUnknown() {
  const world = await startWorld(app);
  planJobs(world, forever);
  const refusal = world.databricks.fault('status', { kind: 'status', status: 403, body: {} }, Infinity);
  expect((await world.run('single', { date })).tasks.only.error.name).toBe('OutcomeUnknown');
  await refusal.release();
  return world;
}

test.each([429, 503, 401])(
  'a rerun after OutcomeUnknown waits for the old job through replies of %i',
  { tags: 'long' },
  async (status) => {
    const world = await endedAsUnknown();
    const outage = world.databricks.fault('status', { kind: 'status', status }, Infinity);
    await world.start('single', { date, rerun: true });
    await world.seconds(120);
    await outage.release();
    await world.seconds(120);

    expect(field(ledger(world), 'state')).toEqual(['running']);
  },
);

test('cancelling a failed run cancels its live job, and sends no second alert', async () => {
  const world = await endedAsUnknown();

  await world.client.cancelRun('single', date);

  expect(await world.over('single', date)).toMatchObject({ state: 'failed', tasks: { only: { state: 'cancelled' } } });
  expect([field(ledger(world), 'state'), world.alerts().length]).toEqual([['cancelled'], 1]);
});

test('a backfill that a person resumes after every crash never gives its run up', async () => {
  const world = await startWorld(app);
  planJobs(world, forever);
  world.engine.intercept = (call, forward) => (call.kind === 'event' ? undefined : forward());
  await world.client.createBackfill({ dag: 'single', from: date, to: '2026-03-02' });
  for (let round = 0; round < 8; round++) {
    await world.seconds(5);
    world.crash((await world.client.run('single', date)).execution);
    await world.client.changeBackfill('single', 'resume');
  }
  await world.seconds(5);

  expect([(await world.client.run('single', date)).state, ledger(world).length]).toEqual(['running', 1]);
});

test('waitForJob follows each new job of a task that is not durable', async () => {
  const world = await startWorld(app);
  planJobs(world, ({ task }) => ({ outcome: task === 'last' ? 'failed' : 'succeeded' }));
  await world.run('watched', { date });
  planJobs(world, ({ task }) => ({ outcome: task === 'start' ? 'failed' : 'succeeded' }));

  const run = await world.run('watched', { date });

  expect([run.state, run.tasks.watch.state]).toEqual(['failed', 'failed']);
});

/** Holds the first cancel up on the network. Its job ends by itself meanwhile. */
async function withCancelInTransit(first) {
  const world = await startWorld(app, { airbyte: { plan: () => ({ seconds: world.airbyte.jobs.length ? 25 : 40 }) } });
  world.engine.intercept = (call, forward) => {
    if (call.method !== 'DELETE') return forward();
    world.engine.intercept = undefined;
    world.airbyte.finish(world.airbyte.jobs[0].id, 'failed');
    return call.sleep(45_000).then(forward);
  };
  await first(world);
  return world;
}

test("a cancel that is held up cannot stop the task's next job", async () => {
  const world = await withCancelInTransit((world) => world.start('hasty', { date }));

  expect((await world.over('hasty', date)).state).toBe('succeeded');
  expect(field(world.airbyte.jobs, 'state')).toEqual(['failed', 'succeeded']);
});

test("nor another task's on that connection", async () => {
  const world = await withCancelInTransit(async (world) => world.stop(await world.start('hasty', { date })));
  await world.seconds(30);

  expect((await world.run('sync', { date })).state).toBe('succeeded');
  expect(field(world.airbyte.jobs, 'state')).toEqual(['failed', 'succeeded']);
});

test('an Airbyte that was restored from a backup, and gives out its ids again, gets one sync', async () => {
  const world = await startWorld(app);
  const backup = world.airbyte.backUp();
  const first = await world.run('sync', { date });
  await world.seconds(5);
  backup.restore();

  const second = await world.run('sync', { date: '2026-03-02' });

  expect(second.tasks.only).toMatchObject({ state: 'succeeded', jobId: first.tasks.only.jobId });
  expect(world.airbyte.count('submit')).toBe(2);
});

test('a vendor that has answered before is waited for when it answers like a wrong address', async () => {
  const world = await startWorld(app);
  await world.run('sync', { date });
  const outage = world.airbyte.fault('any', { kind: 'html', status: 404 }, Infinity);
  await world.start('sync', { date: '2026-03-02' });
  await world.seconds(600);
  await outage.release();

  expect((await world.over('sync', '2026-03-02')).state).toBe('succeeded');
});

const PAGE = { kind: 'html', when: 'after' };

test.each([
  ['sql', 'web pages', 'snowflake', PAGE],
  ['sql', 'redirects', 'snowflake', { kind: 'redirect' }],
  ['sql', '513', 'snowflake', { kind: 'status', status: 513 }],
  ['single', 'web pages', 'databricks', PAGE],
  ['single', 'redirects', 'databricks', { kind: 'redirect' }],
])(
  '%s: an address that has only ever given %s fails within a minute, and loses no job',
  async (id, _, vendor, reply) => {
    const world = await startWorld(app);
    const wrong = world[vendor].fault('any', reply, Infinity);
    const { tasks, startedAt, endedAt } = await world.run(id, { date });
    expect(tasks.only.error).toMatchObject({ name: 'WrongUrl', message: expect.stringContaining('url') });
    expect(Date.parse(endedAt) - Date.parse(startedAt)).toBeLessThan(60_000);
    await wrong.release();

    expect([(await world.run(id, { date })).state, world[vendor].jobs.length]).toEqual(['succeeded', 1]);
  },
);

test('the cause of a run with many long errors fits what AWS allows', async () => {
  const world = await startWorld(app);
  const tasks = ['a', 'b', 'c'];
  planJobs(world, () => ({ outcome: 'failed', tasks, failedTasks: tasks, error: '"\\'.repeat(900) }));
  const executionArn = await world.start('many', { date });
  const { result } = await world.ended(executionArn);

  const { cause } = await world.sfn.send(new DescribeExecutionCommand({ executionArn }));

  expect([cause.length > 20_000, cause.length < 32_768]).toEqual([true, true]);
  expect(Object.values(each(result, 'state'))).toEqual(Array(15).fill('failed'));
});

test('an earlier attempt keeps the end of its error, where a traceback has its cause', async () => {
  const world = await startWorld(app);
  planJobs(world, () => ({ outcome: 'failed', error: `Traceback${' in frame'.repeat(130)} KeyError: region` }));

  const [earlier] = (await world.run('retried', { date })).tasks.only.attempts;

  expect(earlier.error.message).toMatch(/Traceback.*….*KeyError: region/s);
});

test('a run that is interrupted and continued counts its time from its first start', async () => {
  const world = await startWorld(app);
  planJobs(world, () => ({ seconds: 21 }));
  world.engine.intercept = (call, forward) => (call.kind === 'event' ? undefined : forward());
  world.crash(await world.start('single', { date }));
  await world.seconds(30);

  const { startedAt, endedAt } = await world.run('single', { date });

  expect(Date.parse(endedAt) - Date.parse(startedAt)).toBe(30_000);
});

async function withEditedItems(edit) {
  const world = await startWorld(app);
  planJobs(world, () => ({ outcome: 'failed' }));
  await world.run('single', { date });
  const table = rawTable(world.engine);
  const records = async () => (await table.items()).filter(({ pk, sk }) => /^(runs|tasks)#/.test(pk) || sk === 'state');
  await table.put((await records()).map((item) => edit(item, JSON.parse(item.data))));
  return world;
}

test('a value that a later release added is named, and nothing is submitted', async () => {
  const world = await withEditedItems((item, data) =>
    data.attempt
      ? { ...item, data: JSON.stringify({ ...data, attempt: { ...data.attempt, outcome: 'parked' } }) }
      : item,
  );
  const message = expect.stringMatching(/the value "parked" in attempt.outcome.*Upgrade Relatch/);

  await expect(world.client.run('single', date)).rejects.toMatchObject({ name: 'NewerFormat', message });
  await world.start('single', { date });
  await world.seconds(60);
  expect(ledger(world)).toHaveLength(1);
});
