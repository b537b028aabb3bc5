import { expect, onTestFinished, test } from 'vitest';
import { dag, snowflakeSql } from '../../lib/index.js';
import { AwsError } from '../../lib/local/engine.js';
import { SnowflakeStandIn } from '../../lib/testing/index.js';
import { TestClient } from '../support/client.js';
import { assembly, startWorld } from '../support/world.js';
import { field, forever, job, ledger, planJobs } from './jobs.js';

const date = '2026-03-01';
const dates = { ds: '{{ ds }}', from: '{{ data_interval_start }}' };
const dated = (id, options) =>
  dag(id, { ...options, tasks: { first: job(), only: job({ after: ['first'], parameters: dates }) } });
const retried = { retries: 1, retryDelaySeconds: 600 };
const sql = (id, options) => dag(id, { tasks: { only: snowflakeSql({ ...retried, ...options }) } });

const before = assembly({
  credentials: { moving: 'old/snowflake' },
  dags: [
    dated('zone', { schedule: '@daily', timeZone: 'Europe/Berlin' }),
    dated('interval', { schedule: '@daily' }),
    dated('morning', { schedule: '0 6 * * *' }),
    sql('account', { sql: 'CALL old()' }),
    sql('connector', { sql: 'CALL old()' }),
    sql('secret', { sql: 'CALL old()', credentials: 'moving' }),
    dag('removed', {
      schedule: '0 6 * * *',
      timeZone: 'Asia/Tokyo',
      tasks: { first: job({ retries: 1, retryDelaySeconds: 86_400 }), second: job({ after: ['first'] }) },
    }),
  ],
});
const after = assembly({
  credentials: { moving: 'new/other' },
  dags: [
    dated('zone', { schedule: '@daily' }),
    dated('interval', { schedule: '@hourly' }),
    dated('morning', { schedule: '0 7 * * *' }),
    sql('account', { sql: 'CALL new()', credentials: 'other' }),
    dag('connector', { tasks: { only: job(retried) } }),
    sql('secret', { sql: 'CALL old()', credentials: 'moving' }),
  ],
});
const givenBack = assembly({
  credentials: { former: 'relatch/credentials/snowflake' },
  dags: [sql('account', { sql: 'CALL new()', credentials: 'other' })],
});

async function backfilledThroughDeployment(id) {
  const world = await startWorld(before);
  planJobs(world, () => ({ seconds: 100 }));
  await world.client.createBackfill({ dag: id, from: date, to: '2026-03-04' });
  await world.seconds(300);
  await world.engine.deploy(after);
  await world.seconds(3600);
  return ledger(world, { task: 'only' });
}

test("a backfill's dates stay in the zone of its plan", async () => {
  const days = ['2026-03-01', '2026-03-02', '2026-03-03', '2026-03-04'];
  expect(field(await backfilledThroughDeployment('zone'), 'ds')).toEqual(days);
});

test("a backfill's intervals stay those of its plan", async () => {
  const hours = ({ date, from }) => (Date.parse(date) - Date.parse(from)) / 3_600_000;
  expect((await backfilledThroughDeployment('interval')).map(hours)).toEqual([24, 24, 24, 24]);
});

test('a run that is repeated after a change of zone keeps its day, and is found by it', async () => {
  const world = await startWorld(before);
  await world.run('zone', { date });
  await world.engine.deploy(after);

  await world.ended(await world.start('zone', { date, rerun: true }));

  expect(ledger(world, { task: 'only' })).toMatchObject(Array(2).fill({ ds: date, date: '2026-02-28T23:00:00Z' }));
});

test("after a schedule has moved, a bare date means that day's existing run", async () => {
  const world = await startWorld(before);
  planJobs(world, forever);
  await world.start('morning', { date });
  await world.engine.deploy(after);

  await world.start('morning', { date });
  expect((await world.client.planStart('morning', { date })).logicalDate).toBe('2026-03-01T06:00:00Z');
  await world.client.cancelRun('morning', date);

  expect((await world.over('morning', date)).state).toBe('cancelled');
  expect((await world.client.runs('morning')).runs).toHaveLength(1);
});

test("a run that was started by hand at another time is not its day's tick", async () => {
  const world = await startWorld(before);
  await world.run('morning', { date: '2026-03-01T14:00:00Z' });

  await world.ended(await world.startMachine('backfill', { dag: 'morning', from: date, to: date }));

  expect((await world.client.run('morning', date)).logicalDate).toBe('2026-03-01T06:00:00Z');
});

async function withOtherAccount(id, plan) {
  const world = await startWorld(before, { snowflake: { plan } });
  const other = await SnowflakeStandIn.start({ now: () => world.clock.now(), auth: 'token' });
  onTestFinished(() => other.close());
  world.credentials.other = other.credentials;
  await world.start(id, { date });
  await world.seconds(60);
  await world.engine.deploy(after);
  return { world, other };
}
const statements = (vendor) => vendor.jobs.map(({ request }) => request.statement);

test('a retry after a deployment sends the new SQL to the new account', async () => {
  const { world, other } = await withOtherAccount('account', () => ({ outcome: 'failed' }));

  expect((await world.over('account', date)).state).toBe('succeeded');
  expect([statements(world.snowflake), statements(other)]).toEqual([['CALL old()'], ['CALL new()']]);
});

test('a retry after a deployment uses the new connector with its own secret', async () => {
  const { world } = await withOtherAccount('connector', () => ({ outcome: 'failed' }));

  expect([(await world.over('connector', date)).state, ledger(world).length]).toEqual(['succeeded', 1]);
});

/** The role loses its right to a secret that the construct no longer names. */
function denyOldSecret(world) {
  world.engine.intercept = (call, forward) => {
    if (call.input?.SecretId === 'old/snowflake') throw new AwsError('AccessDeniedException', 'Not authorized.');
    return forward();
  };
}

test('a job whose secret is pointed at another account is not taken for lost, and the error says what to give back', {
  tags: 'long',
}, async () => {
  const { world, other } = await withOtherAccount('secret', forever);
  denyOldSecret(world);

  const { error } = (await world.over('secret', date)).tasks.only;

  expect(error.message).toMatch(/secret old\/snowflake, which a deployment has since taken.*Give it back/);
  expect([error.name, other.jobs]).toEqual(['OutcomeUnknown', []]);
  expect(await world.iam.takeDenials()).toEqual([expect.stringContaining('old/snowflake')]);
});

test('a job whose secret no task names any more is not sent again, is told of, and is rejoined once it is given back', {
  tags: 'long',
}, async () => {
  const { world, other } = await withOtherAccount('account', forever);
  world.engine.intercept = (call, forward) => {
    if (call.input?.SecretId?.endsWith('/snowflake')) throw new AwsError('AccessDeniedException', 'Not authorized.');
    return forward();
  };
  await world.over('account', date);

  expect(world.alerts()[0].tasks[0].error).toEqual({
    name: 'OutcomeUnknown',
    message: expect.stringMatching(/secret relatch\/credentials\/snowflake, which a deployment.*Give it back/),
  });
  expect(await world.iam.takeDenials()).toEqual([expect.stringContaining('credentials/snowflake')]);

  world.engine.intercept = undefined;
  await world.engine.deploy(givenBack);
  world.snowflake.finish(world.snowflake.jobs[0].id);
  expect((await world.run('account', { date })).state).toBe('succeeded');
  expect([statements(world.snowflake), statements(other)]).toEqual([['CALL old()'], []]);
});

test('a job whose secret has only moved is followed to its end', async () => {
  const { world } = await withOtherAccount('secret', () => ({ seconds: 600 }));
  world.credentials.other = world.snowflake.credentials;
  denyOldSecret(world);

  expect([(await world.over('secret', date)).state, world.snowflake.jobs.length]).toEqual(['succeeded', 1]);
  expect(await world.iam.takeDenials()).toEqual([expect.stringContaining('old/snowflake')]);
});

test('a run of a dag that the functions have lost fails, and can still be shown and cancelled', async () => {
  const world = await startWorld(before, { schedules: 'sweep' });
  planJobs(world, () => ({ seconds: 100 }));
  await world.start('removed', { date });
  await world.engine.deploy(after, { only: 'functions' });
  await world.seconds(700);

  expect(await world.client.cancelRun('removed', date)).toMatchObject({
    state: 'failed',
    error: { name: 'DagRemoved' },
    tasks: { first: { state: 'succeeded' }, second: { state: 'cancelled' } },
  });
});

test('the job of a removed dag can be cancelled, and its queued runs end', async () => {
  const world = await startWorld(before, { schedules: 'sweep' });
  planJobs(world, forever);
  await world.start('removed', { date });
  await world.start('removed', { date: '2026-03-02' });
  const queued = (await world.client.run('removed', '2026-03-02')).runId;
  await world.engine.deploy(after);
  // A client remembers the deployed dags for a minute.
  const client = new TestClient(world.engine.name, world.engine.clientConfig);
  onTestFinished(() => client.close());
  const show = () => client.run('removed', queued);
  expect(await show()).toMatchObject({
    waiting: { reason: 'deployment', message: expect.stringMatching(/removed the dag.*cancelled within ten minutes/) },
  });
  await world.seconds(600);
  expect(await show()).toMatchObject({ state: 'cancelled', error: { name: 'DagRemoved' } });
  await world.seconds(100);

  await expect(world.client.cancelTask('removed', date, 'any')).rejects.toThrow('relatch cancel removed 2026-02-28T21');
  await world.client.cancelRun('removed', date);
  await world.seconds(60);

  expect(field(ledger(world), 'state')).toEqual(['cancelled']);
  expect(field((await world.client.runs('removed')).runs, 'state')).toEqual(['cancelled', 'failed']);
});

test('removing a dag whose task sleeps for a day leaves no execution to hold up the deployment', async () => {
  const world = await startWorld(before, { schedules: 'sweep' });
  planJobs(world, () => ({ outcome: 'failed' }));
  await world.start('removed', { date });
  await world.seconds(60);

  await world.engine.deploy(after);
  await world.seconds(600);

  expect(field(world.engine.executions(), 'status')).toEqual(['ABORTED', 'ABORTED']);
});

test('after a change of zone, a day that has a run renders as that run', async () => {
  const world = await startWorld(before);
  await world.run('zone', { date });
  await world.engine.deploy(after);
  const { tasks } = await world.client.render('zone', { date });
  expect(tasks.only.options.jobParameters).toMatchObject({ ds: date, from: ledger(world, { task: 'only' })[0].from });
});
