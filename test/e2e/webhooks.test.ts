import { describe, expect, test } from 'vitest';
import { airbyteSync, dag } from '../../lib/index.js';
import { LIMITS } from '../../lib/model/limits.js';
import { verdictOn } from '../support/iam.js';
import { announceEnds, DELIVERIES } from '../support/webhooks.js';
import { assembly, CONNECTION, startWorld } from '../support/world.js';
import { job, planJobs } from './jobs.js';

const dags = [
  dag('train', { tasks: { only: job({ retries: 0 }) } }),
  dag('sync', { tasks: { only: airbyteSync({ connectionId: CONNECTION }) } }),
];
const app = assembly({ dags, webhooks: true });
const date = '2026-03-01';

const post = (url, body) =>
  fetch(url, { method: 'POST', body: typeof body === 'string' ? body : JSON.stringify(body) });
const stateOf = async (world, id = 'train') => (await world.client.run(id, date)).state;
const handleOf = async (world, vendor, options?) =>
  (await world.client.webhooks(options)).find((each) => each.vendor === vendor);

/** A job that has run for an hour, and goes on until the test ends it. */
async function withJob(vendor = 'databricks', id = 'train') {
  const world = await startWorld(app);
  world[vendor].plan = () => ({ seconds: Infinity });
  await world.start(id, { date });
  await world.seconds(3600);
  const [running] = world[vendor].jobs;
  const { url } = await handleOf(world, vendor);
  return { world, running, url, tell: () => post(url, DELIVERIES[vendor](running)) };
}

test.each([
  ['databricks', 'train'],
  ['airbyte', 'sync'],
])("%s's webhook has the end noticed within a second, and is noted", async (vendor, id) => {
  const { world, running, tell } = await withJob(vendor, id);
  expect((await handleOf(world, vendor)).lastHeardAt).toBeNull();
  running.end('succeeded');
  expect((await tell()).status).toBe(200);
  await world.seconds(1);
  expect(await stateOf(world, id)).toBe('succeeded');
  expect(Date.parse((await handleOf(world, vendor)).lastHeardAt)).toBe(running.endedAt);
});

test('polls grow sparse once a webhook has come, and return when webhooks stop', async () => {
  const world = await startWorld(app);
  let isLost = false;
  planJobs(world, () => ({ seconds: 600 }));
  announceEnds(world, world.databricks, await handleOf(world, 'databricks'), () => isLost);
  const run = async (day) => {
    const before = world.databricks.count('status');
    const { endedAt, state } = await world.run('train', { date: `2026-03-0${day}` });
    expect(state).toBe('succeeded');
    return {
      calls: world.databricks.count('status') - before,
      late: (Date.parse(endedAt) - world.databricks.jobs.at(-1).endedAt) / 1000,
    };
  };
  expect((await run(1)).calls).toBeGreaterThan(10);
  expect(await run(2)).toEqual({ calls: 4, late: 1 });
  isLost = true;
  expect(await run(3)).toEqual({ calls: 4, late: 285 });
  expect((await run(4)).late).toBeLessThan(60);
});

describe('a delivery decides nothing', () => {
  test('one that claims success for a job that then fails changes no outcome and starts no job', async () => {
    const { world, running, url } = await withJob();
    for (const body of [
      DELIVERIES.databricks({ id: running.id, state: 'succeeded' }),
      { run: { run_id: '10' } },
      'a test',
      {},
    ]) {
      expect((await post(url, body)).status).toBe(200);
    }
    await world.seconds(600);
    expect(await stateOf(world)).toBe('running');
    running.end('failed');
    expect((await world.over('train', date)).state).toBe('failed');
    expect(world.databricks.jobs).toHaveLength(1);
  });

  test('one that comes before the status shows the end is followed up soon', async () => {
    const { world, running, tell } = await withJob();
    running.end('succeeded', 5);
    await tell();
    await world.seconds(12);
    expect(await stateOf(world)).toBe('succeeded');
  });

  test('a flood makes at most one status call a second, and ever fewer', async () => {
    const { world, tell } = await withJob();
    const from = world.databricks.requests.length;
    for (let sent = 0; sent < 100; sent++) {
      await tell();
      await world.seconds(0.25);
    }
    const times = world.databricks.requests
      .slice(from)
      .flatMap(({ operation, at }) => (operation === 'status' ? at : []));
    expect(times.length).toBeGreaterThan(3);
    expect(times.length).toBeLessThan(12);
    expect(Math.min(...times.slice(1).map((at, index) => at - times[index]))).toBeGreaterThanOrEqual(1000);
  });
});

describe('the address', () => {
  test('refuses a wrong token or a large body before it reads the table', async () => {
    const world = await startWorld(app);
    const [{ url }, other] = await world.client.webhooks();
    const services = new Set();
    world.engine.intercept = (call, forward) => {
      if (call.kind === 'aws') services.add(call.service);
      return forward();
    };
    const base = url.slice(0, -64);
    for (const wrong of [
      base,
      `${base}${'0'.repeat(64)}`,
      base + other.url.slice(-64),
      `${url}0`,
      new URL(url).origin,
    ]) {
      expect((await post(wrong, { op: 'addresses' })).status).toBe(404);
    }
    const large = await post(url, 'x'.repeat(LIMITS.webhookBytes + 1));
    expect([large.status, await large.text()]).toEqual([413, expect.stringContaining(`${LIMITS.webhookBytes}`)]);
    expect([...services]).not.toContain('dynamodb');
  });

  test('can be rotated, and is in no template or log', async () => {
    const { world, url } = await withJob();
    const rotated = await handleOf(world, 'databricks', { rotate: true });
    await world.seconds(61);
    expect([(await post(url, {})).status, (await post(`${rotated.url}/?from=vendor`, {})).status]).toEqual([404, 200]);
    const written = JSON.stringify([world.engine.logs, world.engine.resources, await world.client.deployment()]);
    for (const each of [url, rotated.url]) expect(written).not.toContain(each.slice(-64));
  });

  test('is open only through the URL, and its function can reach no task, run, machine or vendor secret', async () => {
    const { engine } = await startWorld(app);
    const of = (type) => engine.resources.filter((each) => each.type === type);
    const open = of('AWS::Lambda::Permission').filter(({ properties }) => properties.Principal === '*');
    expect(
      open.map(({ properties }) => properties.FunctionUrlAuthType ?? properties.InvokedViaFunctionUrl).sort(),
    ).toEqual(['NONE', true]);

    const principal = of('AWS::IAM::Role').find(({ logicalId }) => logicalId.includes('WebhookRole')).logicalId;
    const onTable = (action, key) => ({
      action,
      resource: of('AWS::DynamoDB::Table')[0].arn,
      context: { 'dynamodb:LeadingKeys': [key] },
    });
    const verdict = (use) => verdictOn({ principal, ...use }, engine);
    expect(await verdict(onTable('dynamodb:PutItem', 'waiters#job#airbyte'))).toBe('Allowed');
    for (const use of [
      ...['tasks#train#x', 'runs#train', 'waiters#pool#one'].flatMap((key) => [
        onTable('dynamodb:PutItem', key),
        onTable('dynamodb:GetItem', key),
      ]),
      { action: 'states:StartExecution', resource: of('AWS::StepFunctions::StateMachine')[0].arn },
      {
        action: 'secretsmanager:GetSecretValue',
        resource: `arn:aws:secretsmanager:${engine.region}:${engine.account}:secret:relatch/credentials/airbyte-abcdef`,
      },
    ]) {
      expect(await verdict(use)).toBe('ImplicitlyDenied');
    }
  });

  const closed = assembly({ dags });
  test('does not exist by default', async () => {
    const world = await startWorld(closed);
    await expect(world.client.webhooks()).rejects.toThrow('`webhooks: true`');
    const isPublic = ({ type, properties }) => type === 'AWS::Lambda::Url' || properties.Principal === '*';
    expect(world.engine.resources.filter(isPublic)).toEqual([]);
  });
});
