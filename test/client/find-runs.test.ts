import { expect, test } from 'vitest';
import { parseSince } from '../../lib/model/time/dates.js';
import { DAY, formatInstant, HOUR } from '../../lib/model/time/time.js';
import { forever, planJobs } from '../e2e/jobs.js';
import { rawTable } from '../support/items.js';
import { assembly, startWorld } from '../support/world.js';
import { DAGS, FIRST_START, history, storeAsReleased } from './stored-runs.js';

const app = assembly({ dags: DAGS });
const names = (runs) => runs.map(({ dag, logicalDate }) => `${dag} ${logicalDate}`);
const hour = (index) => formatInstant(FIRST_START + index * HOUR);

test('every filter gives, page by page, just the runs that match, and the first release stored them all', {
  tags: 'long',
}, async () => {
  const { engine, client } = await startWorld(app);
  const stored = history(240);
  await storeAsReleased(engine, stored);
  const records = async () =>
    (await rawTable(engine).items()).filter(({ pk }) => pk.startsWith('runs#')).map(({ data }) => JSON.parse(data));
  const before = await records();

  for (const [filter, matches] of [
    [{ limit: 100 }, () => true],
    [{ status: [' FAILED'], limit: 7 }, ({ state }) => state === 'failed'],
    [{ tag: 'finance ', limit: 60 }, ({ dag }) => dag === 'orders' || dag === 'ledger'],
    [{ tag: 'rare', limit: 3 }, ({ dag }) => dag === 'rare'],
    [{ dag: 'clicks', tag: 'rare' }, () => false],
    [{ since: hour(100), before: hour(130) }, (_, index) => index >= 100 && index < 130],
    [{ since: hour(130), before: hour(100) }, () => false],
    [{ dag: 'clicks', before: hour(-200), limit: 5 }, ({ dag }, index) => dag === 'clicks' && index > 200],
  ]) {
    const found = [];
    for (let page = await client.findRuns(filter); ; page = await client.findRuns({ ...filter, before: page.next })) {
      found.push(...page.runs);
      if (!page.next) break;
    }
    expect(names(found), JSON.stringify(filter)).toEqual(names(stored.filter(matches).toReversed()));
  }
  // Indexing a run writes it in the present format.
  expect(await records()).toEqual(before.map(({ restarts, ...run }) => ({ ...run, runId: run.logicalDate })));
});

test('a run is listed under its present state, and its dag says how long it has been open', async () => {
  const world = await startWorld(app, { now: formatInstant(Date.now() - HOUR) });
  const listed = async (state) => names((await world.client.findRuns({ status: [state], since: '2h' })).runs);
  planJobs(world, () => ({ outcome: 'failed' }));
  await world.run('orders', { date: '2026-03-01' });
  expect(await listed('failed')).toEqual(['orders 2026-03-01T00:00:00Z']);

  planJobs(world, forever);
  for (const date of ['2026-03-01', '2026-03-02']) await world.start('orders', { date });

  expect([await listed('failed'), await listed('running'), await listed('pending')]).toEqual([
    [],
    ['orders 2026-03-01T00:00:00Z'],
    ['orders 2026-03-02T00:00:00Z'],
  ]);
  expect(await world.client.dag('orders')).toMatchObject({
    description: 'Orders for finance',
    tags: ['Finance', 'daily'],
    open: { seconds: expect.closeTo(3600, -3) },
  });
});

test('the sweeper indexes a run that the earlier release wrote after the first pass', async () => {
  const world = await startWorld(app, { schedules: 'sweep' });
  await world.seconds(600);
  await storeAsReleased(world.engine, history(1));

  await world.seconds(3600);

  expect((await world.client.findRuns()).runs).toHaveLength(1);
});

test('an unknown state or tag is refused with the choices', async () => {
  const { client } = await startWorld(app);

  await expect(client.findRuns({ status: ['success'] })).rejects.toThrow('pending, running, succeeded');
  await expect(client.findRuns({ tag: 'finanse' })).rejects.toThrow('The tags are Finance, daily, finance, rare');
});

test('--since takes a time ago or a date, and refuses what could mean two things', () => {
  const now = Date.parse('2026-03-15T00:00:00Z');
  const daysAgo = (text) => (now - parseSince(text, 'UTC', now)) / DAY;

  for (const text of ['7d', ' 7D ', '1w', '168h', '7 days ago', '2026-03-08', '20260308'])
    expect(daysAgo(text)).toBe(7);
  for (const text of ['7', '1M', '1 month']) expect(() => daysAgo(text), text).toThrow('one of the units');
});
