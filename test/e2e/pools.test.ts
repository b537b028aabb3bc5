import { expect, test } from 'vitest';
import { dag } from '../../lib/index.js';
import { TestClient } from '../support/client.js';
import { rawTable } from '../support/items.js';
import { assembly, each, startWorld } from '../support/world.js';
import { field, forever, job, ledger, loseEvents, mostAtOnce, planJobs } from './jobs.js';

const date = '2026-03-01';
const day = (number) => `2026-03-0${number}`;
const pooled = (options = {}) => job({ pool: 'etl', pollSeconds: 10, ...options });
const version = (pools, name = 'only', options = {}) => {
  const task = (more = {}) => pooled({ pool: Object.keys(pools)[0], ...more });
  const daily = (id, tasks) => dag(id, { schedule: '@daily', maxActiveRuns: 9, tasks });
  return assembly({
    pools,
    dags: [
      daily('one', { [name]: task({ timeoutSeconds: 200, ...options }) }),
      daily('wide', { a: task(), b: task(), c: task() }),
      daily('chain', { a: task(), b: task({ after: ['a'] }) }),
      daily('loose', { only: task({ wait: false }) }),
      daily('kept', { only: task({ cancelOnStop: false }) }),
      daily('retried', { only: task({ retries: 1, retryDelaySeconds: 900 }) }),
    ],
  });
};
const [single, double, removed] = [version({ etl: 1 }), version({ etl: 2 }), version({})];
const [otherName, moved] = [version({ warehouse: 2 }), version({ warehouse: 2, etl: 2 })];
const withoutDags = assembly({ pools: { etl: 1 }, dags: [] });
const renamed = version({ etl: 1 }, 'other', { renamedFrom: 'only' });

const poolOf = async (world) => (await world.client.pools())[0];
const who = (tasks) => tasks.map(({ dag, logicalDate, task }) => `${dag} ${logicalDate.slice(8, 10)} ${task}`);
const places = async (world) => (await rawTable(world.engine).items()).filter(({ pk }) => pk.startsWith('pool#'));
const running = (world) => ledger(world, { state: 'running' });

test('a pool is never over its size across dags and backfills, stays full while tasks wait, and ends empty', {
  tags: 'long',
}, async () => {
  const world = await startWorld(double);
  planJobs(world, () => ({ seconds: 60 }));
  await world.startMachine('backfill', { dag: 'wide', from: day(1), to: day(2) });
  await Promise.all([3, 4].map((number) => world.start('one', { date: day(number) })));

  await world.seconds(4 * 60 + 45);

  expect(field(ledger(world), 'state')).toEqual(Array(8).fill('succeeded'));
  expect(mostAtOnce(ledger(world))).toBe(2);
  expect(await poolOf(world)).toEqual({ name: 'etl', size: 2, holders: [], waiters: [], moreWaiters: 0 });
});

test('people go before backfills, then older dates first, and the wait spends none of the timeout', {
  tags: 'long',
}, async () => {
  const world = await startWorld(single);
  planJobs(world, () => ({ seconds: 150 }));
  await world.start('one', { date: day(9) });
  await world.startMachine('backfill', { dag: 'one', from: day(1), to: day(2) });
  for (const number of [8, 7]) await world.start('one', { date: day(number) });

  const { holders, waiters } = await poolOf(world);
  expect([who(holders), who(waiters)]).toEqual([
    ['one 09 only'],
    ['one 07 only', 'one 08 only', 'one 01 only', 'one 02 only'],
  ]);
  expect((await world.client.run('one', day(7))).tasks.only.waiting).toMatchObject({ reason: 'pool' });

  expect((await world.over('one', day(2))).state).toBe('succeeded');
  expect(ledger(world).map((line) => line.date.slice(8, 10))).toEqual(['09', '07', '08', '01', '02']);
});

test('a task that waits for its retry, or whose run was cancelled, holds up nobody', async () => {
  const world = await startWorld(single);
  planJobs(world, ({ dag }) => ({ seconds: 30, outcome: dag === 'retried' ? 'failed' : 'succeeded' }));
  await world.start('retried', { date });
  for (const number of [2, 3]) await world.start('one', { date: day(number) });
  await world.client.cancelRun('one', day(2));

  await world.seconds(45);

  expect([who((await poolOf(world)).holders), (await poolOf(world)).waiters]).toEqual([['one 03 only'], []]);
});

test.each([
  ['did not wait for it', (world) => world.run('loose', { date })],
  ['was stopped without it', async (world) => world.stop(await world.start('kept', { date }))],
])('a job keeps its place although its task %s', async (_, leave) => {
  const world = await startWorld(single);
  planJobs(world, ({ dag }) => (dag === 'one' ? {} : { seconds: 600 }));
  await leave(world);
  expect((await poolOf(world)).holders).toMatchObject([{ followed: false }]);

  await world.run('one', { date });

  const [first, second] = ledger(world);
  expect([second.startedAt >= first.endedAt, second.startedAt - first.endedAt <= 61_000]).toEqual([true, true]);
});

test('the sweeper frees the place of a job that nobody follows or waits for, and not before its end', async () => {
  const world = await startWorld(single, { schedules: 'sweep' });
  planJobs(world, () => ({ seconds: 700 }));
  await world.run('loose', { date });

  await world.seconds(650);
  expect((await poolOf(world)).holders).toHaveLength(1);
  await world.seconds(350);
  expect((await poolOf(world)).holders).toEqual([]);
});

test('a mark frees the place of a job whose end is unknown', async () => {
  const world = await startWorld(single);
  planJobs(world, ({ dag }) => (dag === 'loose' ? forever() : {}));
  await world.run('loose', { date });
  await world.start('one', { date });
  await world.seconds(100);

  await world.client.mark('loose', date, 'only', 'failed');

  expect((await world.over('one', date)).state).toBe('succeeded');
});

test('the place of a run that was killed, with no sweeper to restart it, is freed once its job has ended', async () => {
  const world = await startWorld(single);
  planJobs(world, ({ dag }) => (dag === 'one' ? {} : { seconds: 100 }));
  loseEvents(world);
  world.crash(await world.start('kept', { date }));
  await world.start('one', { date });

  await world.seconds(130);

  const [first, second] = ledger(world);
  expect([first.state, second.state, second.startedAt >= first.endedAt]).toEqual(['succeeded', 'succeeded', true]);
});

/** Databricks takes each submit, and its reply is lost. */
const loseSubmitReplies = (world) =>
  world.databricks.fault('submit', { kind: 'status', status: 502, when: 'after' }, Infinity);

test.each([
  ['a job', () => {}],
  ['an unanswered submit', loseSubmitReplies],
])('a rerun gets the place that a task downstream holds for %s', async (_, disturb) => {
  const world = await startWorld(single);
  planJobs(world, () => ({ seconds: 30 }));
  loseEvents(world);
  const execution = await world.start('chain', { date });
  const fault = disturb(world);
  await world.seconds(45);
  world.crash(execution);
  await fault?.release();

  await world.start('chain', { date, rerun: true });
  await world.seconds(240);

  expect([field(ledger(world), 'task'), mostAtOnce(ledger(world))]).toEqual([['a', 'b', 'a', 'b'], 1]);
  expect((await world.client.run('chain', date)).state).toBe('succeeded');
});

test('a stop that leaves an unanswered submit running still learns of its job, and so of its end', async () => {
  const world = await startWorld(single, { schedules: 'sweep' });
  planJobs(world, () => ({ seconds: 100 }));
  const fault = loseSubmitReplies(world);
  await world.stop(await world.start('kept', { date }));
  await fault.release();

  await world.seconds(400);

  expect([field(ledger(world), 'state'), (await poolOf(world)).holders]).toEqual([['succeeded'], []]);
});

test('a run whose unanswered submit blocks its own pool ends and alerts, and a mark frees the place though the dag is gone', {
  tags: 'long',
}, async () => {
  const world = await startWorld(single);
  loseSubmitReplies(world);
  await world.start('wide', { date });

  await world.seconds(80 * 60);

  const run = await world.client.run('wide', date);
  const errors = Object.values(each(run, 'error'));
  expect(errors.map(({ name }) => name).sort()).toEqual(['OutcomeUnknown', 'PoolBlocked', 'PoolBlocked']);
  expect([world.alerts().length, ledger(world).length]).toEqual([1, 1]);

  const [{ task }] = (await poolOf(world)).holders;
  await world.engine.deploy(withoutDags);
  await world.client.mark('wide', date, task, 'failed');
  expect((await poolOf(world)).holders).toEqual([]);
});

test('a deployment may shrink, grow and remove a pool that is in use', { tags: 'long' }, async () => {
  const world = await startWorld(double, { schedules: 'sweep' });
  planJobs(world, forever);
  for (const number of [1, 2]) await world.start('wide', { date: day(number) });
  const after = async (seconds) => world.seconds(seconds).then(() => running(world).length);

  await world.engine.deploy(single);
  world.databricks.finish(running(world)[0].id);
  expect([await after(500), ledger(world).length]).toEqual([1, 2]);
  await world.engine.deploy(double);
  expect(await after(301)).toBe(2);
  await world.engine.deploy(removed);
  expect(await after(421)).toBe(5);
});

test.each([
  ['their pool is renamed', [double, otherName]],
  ['they move to another pool', [double, moved]],
  ['they are put into a pool', [removed, double]],
  ['they are put back into a pool', [double, removed, double]],
  ['they move, while the index is behind', [double, moved], { lag: { seconds: 30, random: () => 0.9 } }],
])('running jobs fill their pool of 2 after %s', { tags: 'long' }, async (_, versions, options) => {
  const world = await startWorld(versions[0], options);
  planJobs(world, () => ({ seconds: 190 }));
  if (versions.length > 2) {
    for (const number of [8, 9]) await world.run('one', { date: day(number) });
    await world.engine.deploy(versions[1]);
  }
  await world.start('kept', { date });
  await world.start('chain', { date });
  await world.engine.deploy(versions.at(-1));
  await world.start('wide', { date });

  await world.seconds(180);
  expect(running(world)).toHaveLength(2);
  await world.seconds(600);
  expect([mostAtOnce(ledger(world)), running(world)]).toEqual([2, []]);
  expect((await world.client.run('wide', date)).state).toBe('succeeded');
  expect(await places(world)).toEqual([]);
});

test('a job that nobody follows keeps its place in a renamed pool', { tags: 'long' }, async () => {
  const world = await startWorld(double);
  planJobs(world, ({ dag }) => ({ seconds: dag === 'loose' ? 300 : 10 }));
  for (const number of [1, 2]) await world.run('loose', { date: day(number) });
  await world.engine.deploy(otherName);
  const client = new TestClient(world.engine.name, world.engine.clientConfig);
  const shown = async () => (await client.pools()).map(({ name, holders }) => [name, who(holders).sort()]);

  const held = [['warehouse', ['loose 01 only', 'loose 02 only']]];
  expect(await shown()).toEqual(held);
  await world.start('one', { date });
  expect(await shown()).toEqual(held);
  expect([(await world.over('one', date)).state, mostAtOnce(ledger(world))]).toEqual(['succeeded', 2]);
});

test('a function of the last deployment cannot make a renamed pool look empty', async () => {
  const world = await startWorld(double);
  planJobs(world, () => ({ seconds: 100 }));
  let oldInvocation: string | undefined;
  world.engine.intercept = async (call, forward) => {
    const isCensus = (call.input?.Key ?? call.input?.Item)?.sk.S === 'census';
    if (isCensus) oldInvocation ??= call.caller.invocationId;
    if (isCensus && call.caller.invocationId === oldInvocation) await call.sleep(4000);
    return forward();
  };
  await world.start('one', { date });
  await world.engine.deploy(otherName);
  for (const id of ['kept', 'chain']) await world.start(id, { date });
  await world.seconds(5);
  await world.start('wide', { date });

  await world.seconds(60);
  expect(mostAtOnce(ledger(world))).toBe(2);
});

test('a place follows its task to a new id', async () => {
  const world = await startWorld(single);
  planJobs(world, () => ({ seconds: 100 }));
  const execution = await world.start('one', { date });
  await world.engine.deploy(renamed);
  world.crash(execution);
  await world.seconds(5);
  expect(who((await poolOf(world)).holders)).toEqual(['one 01 other']);

  await world.over('one', date);

  expect([(await poolOf(world)).holders, ledger(world).length]).toEqual([[], 1]);
});

test.each([
  [{ warehouse: 1 }, /task "only": there is no pool "etl".*warehouse/],
  [{ etl: 1.5 }, /pools.etl: give the pool's size/],
  [{ etl: 1001 }, /from 0 to 1000/],
])('the pools %j are refused at synthesis', (pools, message) => {
  expect(() => assembly({ pools, dags: [dag('one', { tasks: { only: pooled() } })] })).toThrow(message);
});
