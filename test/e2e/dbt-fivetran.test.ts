import { afterAll, beforeAll, beforeEach, describe, expect, test } from 'vitest';
import { dag, dbtCloudJob, fivetranSync } from '../../lib/index.js';
import { DbtCloudStandIn, FivetranStandIn } from '../../lib/testing/index.js';
import { inOrder, sharedWorld } from '../connectors/shared-world.js';
import { each } from '../support/world.js';

const build = (options = {}) => dbtCloudJob({ job: '123', ...options });
const sync = (options = {}) => fivetranSync({ connectionId: 'calm_river', ...options });
const elsewhere = (good) => ({ ...good, url: world.airbyte.url });

/** For each task: how it is made, its secret from the right one, and the error that it should get. */
const MISTAKES = {
  dbtToken: [build, (good) => ({ ...good, token: 'hunter2hunter2' }), 'CredentialsRefused', /own account's url/],
  dbtAccount: [build, (good) => ({ ...good, accountId: 2 }), 'PermissionDenied', /Check accountId/],
  dbtUrl: [build, elsewhere, expect.stringMatching(/WrongUrl|UnexpectedReply/), /url/],
  dbtJob: [(options) => build({ ...options, job: '9' }), (good) => good, 'UnknownJob', /no job 9/],
  dbtPage: [
    (options) => build({ ...options, job: 'https://cloud.getdbt.com/deploy/77/projects/2/jobs/123' }),
    (good) => good,
    'WrongAccount',
    /account 77.*account 1\b/,
  ],
  fivetranSecret: [sync, (good) => ({ ...good, apiSecret: 'hunter2hunter2' }), 'CredentialsRefused', /401/],
  fivetranBase64: [sync, ({ url }) => ({ url, apiKey: 'hunter2hunter2' }), 'InvalidCredentials', /not the Base64/],
  fivetranUrl: [sync, elsewhere, expect.stringMatching(/WrongUrl|UnexpectedReply/), /url/],
  fivetranPaused: [
    (options) => sync({ ...options, connectionId: 'idle' }),
    (good) => good,
    'ConnectionPaused',
    /Enable/,
  ],
};

const world = sharedWorld({
  dags: [
    dag('build', { tasks: { build: build() } }),
    dag('retrying', { tasks: { sync: sync({ connectionId: 'frail', retries: 3 }) } }),
    dag('pair', { tasks: { one: sync(), two: sync() } }),
    dag('both', { tasks: { sync: sync(), build: build({ after: ['sync'] }) } }),
    dag('mistakes', {
      defaults: { retries: 3 },
      tasks: Object.fromEntries(Object.entries(MISTAKES).map(([id, [make]]) => [id, make({ credentials: id })])),
    }),
  ],
});

const vendors = {};
beforeAll(async () => {
  const now = () => world.clock.now();
  vendors.dbt = await DbtCloudStandIn.start({ now, jobIds: ['123'], plan: () => ({ seconds: 30 }) });
  vendors.fivetran = await FivetranStandIn.start({ now, scheduleType: 'manual' });
  vendors.fivetran.setConnection('idle', { paused: true });
  for (const [name, { credentials }] of Object.entries(vendors)) {
    world.credentials[name] = credentials;
    for (const [id, [, secret]] of Object.entries(MISTAKES)) {
      if (id.startsWith(name)) world.credentials[id] = secret(credentials);
    }
  }
});
afterAll(() => Promise.all(Object.values(vendors).map((vendor) => vendor.close())));

let before = {};
beforeEach(() => {
  before = { dbt: vendors.dbt.jobs.length, fivetran: vendors.fivetran.jobs.length };
});
const newJobs = (name) => vendors[name].jobs.slice(before[name]);

describe('a wrong secret, job or connection', () => {
  const explained = Object.fromEntries(
    Object.entries(MISTAKES).map(([id, [, , name, words]]) => [id, { name, message: expect.stringMatching(words) }]),
  );

  test('fails within half a minute, with the cause and without the secret', async () => {
    const tasks = await world.complete('mistakes');

    expect(each({ tasks }, 'error')).toEqual(explained);
    expect(world.elapsedSeconds()).toBeLessThan(30);
    expect([...newJobs('dbt'), ...newJobs('fivetran')]).toEqual([]);
    expect(JSON.stringify([tasks, world.engine.logs, world.engine.messages])).not.toContain('hunter2');
  });

  test('is explained by the credentials check, which passes the right ones and starts nothing', async () => {
    const checks = await world.client.checkCredentials();

    const errors = Object.fromEntries(checks.map(({ credentials, error }) => [credentials, error]));
    expect(errors).toEqual({ ...explained, dbt: null, fivetran: null });
    expect([...newJobs('dbt'), ...newJobs('fivetran')]).toEqual([]);
  });
});

// PrefectHQ/prefect issue 12959
test('a dbt Cloud run that is not found just after its trigger is neither failed nor started again', async () => {
  vendors.dbt.behaviour.listLagSeconds = 20;
  vendors.dbt.fault('status', { kind: 'status', status: 404, body: { status: { is_success: false } } }, 2);

  expect((await world.complete('build')).build.state).toBe('succeeded');
  expect(newJobs('dbt')).toHaveLength(1);
});

test('after a 429, dbt Cloud is left alone for five minutes', async () => {
  await world.begin('build');
  vendors.dbt.exceedRateLimit();
  const asked = vendors.dbt.count();
  await world.seconds(299);
  expect(vendors.dbt.count() - asked).toBe(1);

  expect((await world.tasks('build')).build.state).toBe('succeeded');
  expect(newJobs('dbt')).toHaveLength(1);
});

// dagster-io/dagster pull requests 15625 and 15643
test('a sync that is rescheduled for an hour is triggered again, and the build waits for its end', async () => {
  vendors.fivetran.plan = () => ({ seconds: 100, reschedule: { afterSeconds: 50, forSeconds: 3600 } });

  expect(each({ tasks: await world.complete('both') }, 'state')).toEqual({ sync: 'succeeded', build: 'succeeded' });
  expect([newJobs('fivetran').length, vendors.fivetran.count('submit')]).toEqual([1, 2]);
  expect(newJobs('dbt')[0].startedAt).toBeGreaterThanOrEqual(newJobs('fivetran')[0].endedAt);
});

test("a task that dies with its intent stored, just after another's sync has begun, still gets a sync of its own", async () => {
  vendors.fivetran.plan = () => ({ seconds: 30 });
  const pending = new Set(['delay', 'death']);
  world.engine.intercept = async (call, forward) => {
    if (call.invokedWith?.state?.task !== 'two') return forward();
    if (call.input?.Key?.pk.S.startsWith('turn#') && pending.delete('delay')) await call.sleep(3000);
    const reply = await forward();
    if (
      call.action === 'TransactWriteItems' &&
      JSON.stringify(call.input).includes('intent') &&
      pending.delete('death')
    )
      call.kill();
    return reply;
  };

  expect(each({ tasks: await world.complete('pair') }, 'state')).toEqual({ one: 'succeeded', two: 'succeeded' });
  expect([newJobs('fivetran').length, pending.size]).toEqual([2, 0]);
});

describe('a failed sync that leaves its connection broken', () => {
  async function retried(behaviour) {
    const { fivetran } = vendors;
    Object.assign(fivetran.behaviour, behaviour);
    fivetran.setConnection('frail', { setupState: 'connected' });
    fivetran.plan = inOrder({ seconds: 30, outcome: 'failed' }, { seconds: 30 });
    await world.begin('retrying');
    await world.seconds(10);
    fivetran.setConnection('frail', { setupState: 'broken', alerts: ['The source is unreachable.'] });
    return (await world.tasks('retrying')).sync;
  }

  test('is retried, and succeeds if Fivetran syncs', async () => {
    expect((await retried({ syncsWhileBroken: true, endLagSeconds: 100 })).state).toBe('succeeded');
    expect(newJobs('fivetran').map(({ state }) => state)).toEqual(['failed', 'succeeded']);
  });

  test.each([
    [400, /No sync can start now.*source is unreachable/],
    [200, /started no sync.*source is unreachable/],
  ])("spends each retry on a trigger, and reports Fivetran's %i", async (idleTriggerStatus, words) => {
    const { error, attempts } = await retried({ syncsWhileBroken: false, endLagSeconds: 0, idleTriggerStatus });

    expect(error).toEqual({ name: 'ConnectionBroken', message: expect.stringMatching(words) });
    expect([attempts.length, newJobs('fivetran').length]).toEqual([4, 1]);
  });
});
