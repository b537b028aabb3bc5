import { expect, test } from 'vitest';
import { dag } from '../../lib/index.js';
import { AwsError } from '../../lib/local/engine.js';
import { assembly, startWorld } from '../support/world.js';
import { field, forever, job, ledger, mostAtOnce, planJobs } from './jobs.js';

const HOUR = 3600;
const tasks = { only: job() };
const single = (options, props = {}) => assembly({ dags: [dag('d', { tasks, ...options })], ...props });

const hourly = single({ schedule: '30 * * * *' });
const moved = single({ schedule: '10 * * * *' });
const paused = single({ schedule: '30 * * * *' }, { startPaused: true });
const night = single({ schedule: '30 2 * * *', timeZone: 'Europe/Berlin' });
const later = single({ schedule: '30 * * * *', startDate: '2026-06-15 14:00' });
const ending = (catchup) =>
  single({ schedule: '30 * * * *', catchup, startDate: '2026-06-15 12:00', endDate: '2026-06-15 13:30' });
const endings = [ending(false), ending(true)];
const catchup = single({
  schedule: '30 * * * *',
  catchup: true,
  startDate: '2026-06-15 08:00',
  startPaused: false,
  tasks: { only: job({ dependsOnPast: true }) },
});

const scheduled = (app, now?) => startWorld(app, { schedules: 'all', now });
const times = (world) => ledger(world).map(({ date }) => date.slice(11, 16));

function onDagTicks(world, deliver) {
  world.engine.intercept = (call, forward) =>
    call.kind === 'tick' && call.target.includes('-dag-') ? deliver(call, forward) : forward();
}

test.each([
  ['once', (_, forward) => forward()],
  ['twice', (_, forward) => Promise.all([forward(), forward()])],
  ['late', (call, forward) => call.sleep(20 * 60_000).then(forward)],
  ['never', () => undefined],
])('a tick delivered %s makes one run, and nothing from before the deployment runs', async (_, deliver) => {
  const world = await scheduled(hourly);
  onDagTicks(world, deliver);

  await world.seconds(2 * HOUR);

  expect(times(world)).toEqual(['12:30', '13:30']);
});

test("Redrive continues a tick's run that was stopped during its execution's first step", async () => {
  const world = await scheduled(hourly);
  planJobs(world, () => ({ seconds: 30 }));
  let execution = '';
  world.engine.intercept = async (call, forward) => {
    const reply = await forward();
    if (call.payload?.op !== 'begin' || execution) return reply;
    execution = call.caller.executionArn;
    return call.sleep(60_000).then(() => reply);
  };
  await world.seconds(HOUR / 2 + 1);
  await world.stop(execution);
  await world.seconds(120);
  expect((await world.client.run('d', '2026-06-15 12:30')).state).toBe('cancelled');

  await world.redrive(execution);

  expect((await world.over('d', '2026-06-15 12:30')).state).toBe('succeeded');
});

test('a tick whose run exists, even a failed one, does nothing', async () => {
  const world = await scheduled(hourly);
  planJobs(world, () => ({ outcome: 'failed' }));
  await world.run('d', { date: '2026-06-15 12:30' });

  await world.seconds(HOUR);

  expect(times(world)).toEqual(['12:30']);
});

test('a tick that Scheduler cannot deliver goes to the dead-letter queue, and the sweeper starts its run', async () => {
  const world = await scheduled(hourly);
  world.engine.intercept = (call, forward) => {
    if (call.caller.kind === 'schedule' && call.action === 'StartExecution')
      throw new AwsError('AccessDeniedException', 'No.');
    return forward();
  };

  await world.seconds(1.6 * HOUR);

  expect(world.engine.deadLetters.length).toBeGreaterThan(0);
  expect(times(world)[0]).toBe('12:30');
});

test.each([
  ['spring', '2026-03-28T00:00:00Z', ['2026-03-28T01:30:00Z', '2026-03-29T01:30:00Z', '2026-03-30T00:30:00Z']],
  ['autumn', '2026-10-24T00:00:00Z', ['2026-10-24T00:30:00Z', '2026-10-25T00:30:00Z', '2026-10-26T01:30:00Z']],
])('the clock change in %s gives a daily dag one run a day', { tags: 'long' }, async (_, now, dates) => {
  const world = await scheduled(night, now);

  await world.seconds(50 * HOUR);

  expect(field(ledger(world), 'date')).toEqual(dates);
});

test('nothing is scheduled before startDate', async () => {
  const world = await scheduled(later);

  await world.seconds(3 * HOUR);

  expect(times(world)).toEqual(['14:30']);
});

test('a pause holds ticks and the sweeper through a deployment; resuming runs only the latest missed tick', async () => {
  const world = await scheduled(hourly);
  expect((await world.describe(await world.start('d', { action: 'pause' }))).result).toEqual({
    dag: 'd',
    paused: true,
  });
  await world.engine.deploy(hourly);
  await world.seconds(3 * HOUR);
  await world.run('d', { date: '2026-06-01 09:00' });
  expect(times(world)).toEqual(['09:00']);

  await world.start('d', { action: 'resume' });
  await world.seconds(HOUR);

  expect(times(world)).toEqual(['09:00', '14:30', '15:30']);
});

test('startPaused holds a dag until it is resumed, and no later deployment pauses it again', async () => {
  const world = await scheduled(paused);
  await world.seconds(HOUR);
  expect([times(world), (await world.client.dag('d')).paused]).toEqual([[], true]);

  await world.client.setPaused('d', false);
  await world.engine.deploy(paused);
  await world.seconds(HOUR);

  expect(times(world)).toEqual(['12:30', '13:30']);
});

test('a changed schedule does not run its own past ticks', async () => {
  const world = await scheduled(moved);
  await world.seconds(0.75 * HOUR);

  await world.engine.deploy(hourly);
  await world.seconds(HOUR);

  expect(times(world)).toEqual(['12:10', '13:30']);
});

test('catchup runs every tick since startDate, in order and one at a time', async () => {
  const world = await scheduled(catchup);
  planJobs(world, () => ({ seconds: 600 }));

  await world.seconds(1.2 * HOUR);

  expect(times(world)).toEqual(['08:30', '09:30', '10:30', '11:30', '12:30']);
  expect(mostAtOnce(ledger(world))).toBe(1);
});

test('a pause holds the queued ticks of a catch-up too', async () => {
  const world = await scheduled(catchup);
  planJobs(world, () => ({ seconds: 600 }));
  await world.seconds(310);
  await world.client.setPaused('d', true);
  await world.seconds(HOUR);
  expect(times(world)).toEqual(['08:30']);

  await world.client.setPaused('d', false);
  await world.seconds(1);

  expect(times(world)).toEqual(['08:30', '09:30']);
});

test('a slow dag’s queue holds no executions, and drains in order under dependsOnPast', { tags: 'long' }, async () => {
  const world = await scheduled(catchup);
  planJobs(world, forever);
  await world.seconds(6 * HOUR);
  expect(world.engine.executions().filter(({ status }) => status === 'RUNNING')).toHaveLength(2);

  planJobs(world, () => ({}));
  world.databricks.finish(ledger(world)[0].id);
  await world.seconds(600);

  const { runs } = await world.client.runs('d');
  expect(field(runs, 'state')).toEqual(Array(10).fill('succeeded'));
  expect(times(world)).toEqual(times(world).toSorted());
});

test.each([
  ['delivered', 0, (_, forward) => forward()],
  ['missed', 0, () => undefined],
  ['caught up', 1, () => undefined],
])('no tick after endDate is %s, and the last one runs', async (_, index, deliver) => {
  const world = await scheduled(endings[index]);
  onDagTicks(world, deliver);

  await world.seconds(3 * HOUR);

  expect(times(world)).toEqual(['12:30', '13:30']);
  expect((await world.client.dag('d')).nextTick).toBeNull();
});

test('a bare endDate includes its day, and one before startDate is refused', () => {
  const ends = (endDate) => dag('d', { tasks, timeZone: 'Europe/Berlin', startDate: '2026-03-01', endDate }).endDate;

  expect(ends('2026-03-01')).toBe(Date.parse('2026-03-01T22:59:59Z'));
  expect(() => ends('2026-02-28')).toThrow('endDate before its startDate');
});
