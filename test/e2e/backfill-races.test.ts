import { expect, test } from 'vitest';
import { dag } from '../../lib/index.js';
import { ConnectionReset } from '../../lib/local/engine.js';
import { assembly, startWorld } from '../support/world.js';
import { field, forever, job, ledger, planJobs } from './jobs.js';

const app = assembly({ dags: [dag('daily', { schedule: '@daily', tasks: { only: job({ pollSeconds: 30 }) } })] });
const range = { dag: 'daily', from: '2026-03-01', to: '2026-03-05' };
const isWrite = (call) => call.action === 'TransactWriteItems';
const tick = '2026-06-15T00:00:00Z';

test.each([
  ['whose reply was lost', () => Promise.reject(new ConnectionReset())],
  ['that died after its write', (call) => call.kill()],
])('a creator %s finds that it won', async (_, afterWrite) => {
  const world = await startWorld(app);
  world.engine.intercept = (call, forward) => {
    if (!isWrite(call)) return forward();
    world.engine.intercept = undefined;
    return forward().then(() => afterWrite(call));
  };

  const { result } = await world.ended(await world.startMachine('backfill', range));

  expect([result.state, ledger(world).length]).toEqual(['succeeded', 5]);
});

test('a reader never sees a backfill without its dates, or finished while a date has no outcome', async () => {
  const world = await startWorld(app);
  planJobs(world, () => ({ seconds: 30 }));
  const seen = [];
  world.engine.intercept = async (call, forward) => {
    const reply = await forward();
    if (isWrite(call) || call.action === 'PutItem') {
      seen.push(await world.client.backfill('daily').catch((error) => error.name));
    }
    return reply;
  };
  await world.client.deployment();

  await world.ended(await world.startMachine('backfill', { ...range, maxActiveRuns: 3 }));

  expect(new Set(field(seen, 'state'))).toEqual(new Set(['running', 'succeeded']));
  for (const { state, dates, counts } of seen) {
    const tally = (wanted) => dates.filter((date) => date.state === wanted).length;
    expect(dates).toHaveLength(5);
    expect(counts).toEqual(Object.fromEntries(Object.keys(counts).map((name) => [name, tally(name)])));
    expect(state === 'succeeded').toBe(tally('succeeded') === 5);
  }
});

test('scheduled runs start and finish while a backfill is being created, and while it runs', async () => {
  const world = await startWorld(app);
  planJobs(world, ({ date }) => (date.startsWith('2026-03') ? forever() : {}));
  world.engine.intercept = (call, forward) => {
    if (!isWrite(call)) return forward();
    world.engine.intercept = undefined;
    return call.sleep(3000).then(forward);
  };
  await world.startMachine('backfill', range);

  const during = await world.describe(await world.start('daily', { tick: '2026-06-14T00:00:00Z' }));
  expect([during.result.state, await world.client.backfillSummary('daily')]).toEqual(['succeeded', null]);
  await world.seconds(10);
  const alongside = await world.describe(await world.start('daily', { tick }));

  expect([alongside.result.state, (await world.client.backfillSummary('daily')).counts.running]).toEqual([
    'succeeded',
    1,
  ]);
});

test.each([
  ['the tick', 'succeeded', (call) => JSON.stringify(call.input).includes('backfills#')],
  ['the backfill', 'skipped', (call) => !JSON.stringify(call.input).includes('backfills#')],
])('a tick and a backfill that both find a date free make one run, when %s writes last', async (_, state, isFirst) => {
  const world = await startWorld(app);
  planJobs(world, () => ({ seconds: 60 }));
  await world.startMachine('backfill', { dag: 'daily', from: tick, to: tick, paused: true });
  world.engine.intercept = (call, forward) => {
    const writesRun = isWrite(call) && call.input.TransactItems.some(({ Put }) => Put?.Item.pk.S === 'runs#daily');
    return writesRun ? call.sleep(isFirst(call) ? 100 : 200).then(forward) : forward();
  };

  const resumed = await world.startMachine('backfill', { dag: 'daily', action: 'resume' });
  await world.start('daily', { tick });

  expect((await world.ended(resumed)).result.dates).toMatchObject([{ state }]);
  expect([(await world.over('daily', tick)).state, ledger(world).length]).toEqual(['succeeded', 1]);
});
