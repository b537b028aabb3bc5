import { expect, test } from 'vitest';
import { dag } from '../../lib/index.js';
import { DAY, formatInstant, HOUR } from '../../lib/model/time/time.js';
import { forever, job, planJobs } from '../e2e/jobs.js';
import { assembly, startWorld } from '../support/world.js';

const app = assembly({
  dags: [
    dag('one', { schedule: '@daily', maxActiveRuns: 2, tasks: { load: job() } }),
    dag('due', { schedule: '@hourly', lateAfterSeconds: 1800, tasks: { load: job() } }),
    dag('two', { tasks: { quick: job(), slow: job() } }),
  ],
});
const day = (number) => `2026-03-${String(number).padStart(2, '0')}T00:00:00Z`;
const fails = { outcome: 'failed' };

/** The client goes by the real clock, so what happens in this world happened that long ago. */
const worldOf = (ago) => startWorld(app, { now: formatInstant(Date.now() - ago) });
const concernsOf = async ({ client }, id) => (await client.overview()).dags.find((each) => each.id === id).concerns;

test("the week's failures are one concern, also behind ten later successes, until each is mended", {
  tags: 'long',
}, async () => {
  const world = await worldOf(DAY);
  planJobs(world, ({ date }) => (date <= day(2) ? fails : {}));
  for (let number = 1; number <= 12; number++) await world.run('one', { date: day(number) });

  const error = { message: expect.any(String) };
  expect(await concernsOf(world, 'one')).toMatchObject([
    { kind: 'failed', logicalDate: day(2), runs: 2, tasks: ['load'], error },
  ]);
  await world.client.mark('one', day(2), 'load', 'succeeded');
  expect(await concernsOf(world, 'one')).toMatchObject([{ logicalDate: day(1), runs: 1 }]);
  planJobs(world, () => ({}));
  await world.run('one', { date: day(1) });
  expect(await concernsOf(world, 'one')).toEqual([]);
});

test('a failure older than a week counts only while it is the latest run', async () => {
  const world = await worldOf(8 * DAY);
  planJobs(world, ({ date }) => (date === day(1) ? fails : {}));

  await world.run('one', { date: day(1) });
  expect(await concernsOf(world, 'one')).toMatchObject([{ kind: 'failed', runs: 1 }]);
  await world.run('one', { date: day(2) });
  expect(await concernsOf(world, 'one')).toEqual([]);
});

test('a task that failed beside a slow one is a concern before the run ends', async () => {
  const world = await worldOf(HOUR);
  planJobs(world, ({ task }) => (task === 'quick' ? fails : forever()));
  await world.start('two', { date: day(1) });
  await world.seconds(60);

  expect(await concernsOf(world, 'two')).toMatchObject([{ kind: 'task_failed', tasks: ['quick'], endedAt: null }]);
});

test.each([
  { usual: 600, open: 1400, isLong: false },
  { usual: 600, open: 1800, isLong: true },
  { usual: 3600, open: 7000, isLong: false },
  { usual: 3600, open: 8000, isLong: true },
  { usual: undefined, open: 21_000, isLong: false },
  { usual: undefined, open: 22_000, isLong: true },
])('usually $usual s, and open for $open s: long-running is $isLong', async ({ usual, open, isLong }) => {
  const world = await worldOf(DAY);
  planJobs(world, ({ date }) => (date === day(1) ? { seconds: usual } : forever()));
  if (usual) await world.run('one', { date: day(1) });
  await world.clock.advance(Date.now() - open * 1000 - world.clock.now());
  await world.start('one', { date: day(2) });

  expect(await concernsOf(world, 'one')).toMatchObject(isLong ? [{ kind: 'long_running', logicalDate: day(2) }] : []);
});

test('an open run and a tick with no run are late, but not while the dag is paused', async () => {
  const world = await worldOf(DAY);
  planJobs(world, ({ date }) => (date === day(1) ? {} : forever()));
  expect(await concernsOf(world, 'due')).toEqual([]);

  await world.run('due', { date: day(1) });
  expect(await concernsOf(world, 'due')).toMatchObject([{ kind: 'late', state: null, runs: 1 }]);
  await world.start('due', { date: day(2) });
  expect(await concernsOf(world, 'due')).toMatchObject([
    { kind: 'late', logicalDate: day(2), state: 'running', runs: 2 },
  ]);
  await world.client.setPaused('due', true);
  expect(await concernsOf(world, 'due')).toMatchObject([{ kind: 'long_running' }]);
});
