import { cpSync, existsSync, mkdtempSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { dag } from '../../lib/index.js';
import { assembly, each, startWorld } from '../support/world.js';
import { field, forever, job, ledger, loseEvents, planJobs } from './jobs.js';

const date = '2026-03-01';

/** extract → load → publish, with the middle task under some id. */
function chain(id, load, options, publish = {}) {
  const tasks = {
    extract: job(),
    [load]: job({ after: ['extract'], retries: 1, retryDelaySeconds: 600, ...options }),
    publish: job({ after: [load], ...publish }),
  };
  return dag(id, { schedule: '@daily', tasks });
}
const version = (load, options = {}) =>
  assembly({
    dags: [
      chain('chain', load, options),
      chain('reads', load, options, { parameters: { from: `{{ tasks.${load}.jobId }}` } }),
      chain('ordered', load, { ...options, dependsOnPast: true, retries: 0 }),
      chain('tidy', load, { ...options, triggerRule: 'all_failed' }),
      dag('loose', { tasks: { [load]: job({ ...options, wait: false }) } }),
    ],
  });
const before = version('load');
const unannounced = version('load2');
const announced = version('load2', { renamedFrom: 'load' });
const removed = assembly({
  dags: ['chain', 'ordered'].map((id) => dag(id, { tasks: { extract: job(), publish: job({ after: ['extract'] }) } })),
});

/** A run that has got as far as the job of `task`, which goes on until it is finished. */
async function at(task, id = 'chain') {
  const world = await startWorld(before, { schedules: 'sweep' });
  planJobs(world, (parameters) => (parameters.task === task ? forever() : {}));
  const execution = await world.start(id, { date });
  await world.seconds(30);
  const finish = (outcome?) => world.databricks.finish(ledger(world, { task }).at(-1).id, outcome);
  return { world, execution, finish, jobs: () => field(ledger(world), 'task') };
}

test('a task renamed before its turn runs under its new id, before what follows it', async () => {
  const { world, execution, finish, jobs } = await at('extract');
  await world.engine.deploy(announced);
  finish();

  const { result } = await world.ended(execution);

  expect(each(result, 'state')).toEqual({ extract: 'succeeded', load2: 'succeeded', publish: 'succeeded' });
  expect([jobs(), result.warning]).toEqual([['extract', 'load2', 'publish'], null]);
});

test('without renamedFrom it fails, since only a person gives a run a task that it did not have', async () => {
  const { world, finish, jobs } = await at('extract');
  await world.engine.deploy(unannounced);
  finish();
  await world.seconds(60);
  expect((await world.client.run('chain', date)).tasks.load.waiting.reason).toBe('deployment');

  const { tasks } = await world.over('chain', date);
  expect(tasks.load.error).toEqual({
    name: 'DagChanged',
    message: expect.stringContaining('relatch run chain --date'),
  });
  expect([jobs(), world.alerts().length]).toEqual([['extract'], 1]);

  expect([(await world.run('chain', { date })).state, jobs()]).toEqual(['succeeded', ['extract', 'load2', 'publish']]);
});

async function afterLoadFailed(next) {
  const world = await startWorld(before);
  planJobs(world, ({ task }) => (task === 'load' ? { outcome: 'failed' } : {}));
  await world.run('ordered', { date });
  await world.engine.deploy(next);
  return world;
}

test.each([
  ['replaced', unannounced],
  ['removed', removed],
])('a retry of a task that has been %s is refused at once, and its advice ends the run', async (_, next) => {
  const world = await afterLoadFailed(next);

  const refusal = { name: 'NothingToRetry', message: expect.stringMatching(/relatch run ordered --date \S+$/) };
  await expect(world.client.previewRetry('ordered', date, 'load')).rejects.toMatchObject(refusal);
  await expect(world.client.retryTask('ordered', date, 'load')).rejects.toMatchObject(refusal);

  expect((await world.client.run('ordered', date)).state).toBe('failed');
  expect((await world.run('ordered', { date })).state).toBe('succeeded');
});

test('with renamedFrom, a retry of the old id runs the task under the new one', async () => {
  const world = await afterLoadFailed(announced);

  await world.client.retryTask('ordered', date, 'load');

  expect((await world.over('ordered', date)).tasks.load2.state).toBe('succeeded');
});

test('a task that is merely removed before its turn is skipped, and the next one runs', async () => {
  const { world, finish, jobs } = await at('extract');
  await world.engine.deploy(removed);
  finish();

  const run = await world.over('chain', date);

  expect([run.state, run.tasks.load.state, jobs()]).toEqual(['succeeded', 'skipped', ['extract', 'publish']]);
});

test('a task that is removed after it has failed holds the next one back through a crash, until a person starts the run', async () => {
  const { world, execution, finish, jobs } = await at('load', 'ordered');
  world.engine.intercept = (call, forward) => (call.payload?.op === 'advance' ? { payload: {} } : forward());
  finish('failed');
  await world.seconds(20);
  await world.engine.deploy(removed);
  world.engine.intercept = undefined;
  world.crash(execution);

  expect((await world.over('ordered', date)).tasks.publish.state).toBe('upstream_failed');
  expect([(await world.run('ordered', { date })).state, jobs()]).toEqual(['succeeded', ['extract', 'load', 'publish']]);
});

test('a task renamed before its turn keeps its trigger rule', async () => {
  const { world, finish, jobs } = await at('extract', 'tidy');
  await world.engine.deploy(announced);
  finish('failed');

  expect(each(await world.over('tidy', date), 'state')).toMatchObject({ extract: 'failed', load2: 'succeeded' });
  expect(jobs()).toEqual(['extract', 'load2', 'publish']);
});

test('renamedFrom carries a live job over a crash, and back when the rename is undone', async () => {
  const { world, finish, jobs } = await at('load');
  for (const [next, id] of [
    [announced, 'load2'],
    [before, 'load'],
  ]) {
    await world.engine.deploy(next);
    world.crash((await world.client.run('chain', date)).execution);
    await world.seconds(5);
    const run = await world.client.run('chain', date);
    expect(each(run, 'decision')).toEqual({ extract: 'submitted', [id]: 'reconnected', publish: null });
  }
  finish();

  expect([(await world.over('chain', date)).state, jobs()]).toEqual(['succeeded', ['extract', 'load', 'publish']]);
});

test('a renamed task keeps the retries that it has spent', async () => {
  const { world, finish, jobs } = await at('load');
  planJobs(world, () => ({ outcome: 'failed' }));
  finish('failed');
  await world.seconds(60);
  await world.engine.deploy(announced);

  const run = await world.over('chain', date);

  expect(run.tasks.load2).toMatchObject({ state: 'failed', attempts: [{ number: 1 }, { number: 2 }] });
  expect(jobs()).toEqual(['extract', 'load', 'load2']);
});

test('a template that names a renamed task reads the record that it left', async () => {
  const { world, finish, jobs } = await at('load', 'reads');
  await world.engine.deploy(announced);
  finish();

  expect((await world.over('reads', date)).state).toBe('succeeded');
  expect([jobs(), ledger(world)[2].from]).toEqual([['extract', 'load', 'publish'], ledger(world)[1].id]);
});

test('dependsOnPast follows a task through its rename', async () => {
  const { world, finish } = await at('load', 'ordered');
  finish('failed');
  await world.over('ordered', date);
  await world.engine.deploy(announced);

  await world.start('ordered', { date: '2026-03-02' });
  await world.seconds(30);

  expect((await world.client.run('ordered', '2026-03-02')).waiting.message).toContain(`"load" in the run of ${date}`);
});

test("a backfill's skip follows a task through its rename", async () => {
  const world = await startWorld(before);
  await world.client.createBackfill({ dag: 'chain', from: date, to: date, skip: ['load'], paused: true });
  await world.engine.deploy(announced);
  await world.client.changeBackfill('chain', 'resume');
  await world.seconds(60);

  expect(field(ledger(world), 'task')).toEqual(['extract', 'publish']);
});

test('without renamedFrom, a crash repeats nothing', async () => {
  const { world, execution, finish, jobs } = await at('load');
  await world.engine.deploy(unannounced);
  world.crash(execution);
  finish();

  expect([(await world.over('chain', date)).state, jobs()]).toEqual(['succeeded', ['extract', 'load', 'publish']]);
});

test("after a person's start, the old job ends before the new task starts, and the run warns", async () => {
  const { world, execution, finish, jobs } = await at('load');
  await world.engine.deploy(unannounced);
  loseEvents(world);
  world.crash(execution);
  await world.start('chain', { date });
  await world.seconds(1800);
  expect(jobs()).toEqual(['extract', 'load']);
  finish();

  const run = await world.over('chain', date);

  expect([run.state, jobs()]).toEqual(['succeeded', ['extract', 'load', 'load2', 'publish']]);
  expect(run.tasks.load).toMatchObject({ state: 'succeeded', retired: true, jobId: ledger(world)[1].id });
  expect(run.warning).toMatch(/repeats the old one's work: give it renamedFrom: 'load'/);
});

test('that holds for a job that its old task never waited for', async () => {
  const { world, finish, jobs } = await at('load', 'loose');
  await world.engine.deploy(unannounced);
  await world.start('loose', { date });
  await world.seconds(1800);
  expect(jobs()).toEqual(['load']);
  finish();

  expect([(await world.over('loose', date)).state, jobs()]).toEqual(['succeeded', ['load', 'load2']]);
});

test('a failed task that is removed stays visible, and no longer fails the run that is continued', async () => {
  const { world, finish } = await at('load', 'ordered');
  finish('failed');
  await world.over('ordered', date);
  await world.engine.deploy(unannounced);

  const run = await world.run('ordered', { date });

  expect(run).toMatchObject({ state: 'succeeded', tasks: { load: { state: 'failed', retired: true } } });
});

test("no new task starts while nobody can tell how the old one's job ended, until a person says", {
  tags: 'long',
}, async () => {
  const { world, jobs } = await at('load');
  const outage = world.databricks.fault('status', { kind: 'status', status: 403, body: {} }, Infinity);
  expect((await world.over('chain', date)).tasks.load.error.name).toBe('OutcomeUnknown');
  await world.engine.deploy(unannounced);

  const run = await world.run('chain', { date });

  expect(run.tasks.load2.error).toMatchObject({
    name: 'OldJobUnknown',
    message: expect.stringMatching(/relatch mark chain \S+ load /),
  });
  expect([run.state, run.tasks.load.error.name, jobs()]).toEqual(['failed', 'OutcomeUnknown', ['extract', 'load']]);
  await outage.release();
  await world.client.mark('chain', date, 'load', 'failed');
  expect((await world.run('chain', { date })).state).toBe('succeeded');
});

/** The announced version, with these functions still holding the dags of the one before. */
function partlyDeployed(handlers) {
  const folder = mkdtempSync(join(tmpdir(), 'relatch-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  cpSync(announced, folder, { recursive: true });
  const assetOf = (root, handler) => {
    const code = readFileSync(`dist/lambdas/${handler}.js`, 'utf8');
    const isIts = (path) => existsSync(join(path, 'index.js')) && readFileSync(join(path, 'index.js'), 'utf8') === code;
    return readdirSync(root)
      .map((name) => join(root, name))
      .find(isIts);
  };
  for (const handler of handlers) cpSync(assetOf(before, handler), assetOf(folder, handler), { recursive: true });
  return folder;
}

test.each([[['job']], [['control', 'recovery']], [['recovery']]])(
  'a run waits out a deployment that has yet to reach %j',
  async (late) => {
    const { world, finish, jobs } = await at('extract');
    await world.engine.deploy(partlyDeployed(late));
    finish();
    await world.seconds(280);
    expect(world.engine.executions().length).toBeLessThan(16);

    await world.engine.deploy(announced);

    expect([(await world.over('chain', date)).state, jobs()]).toEqual(['succeeded', ['extract', 'load2', 'publish']]);
  },
);

test('a task that the old functions start just as the new ones rename it is not left behind', async () => {
  const { world, finish } = await at('extract');
  const isOf = (call, id) => JSON.stringify(call.input).includes(id);
  // The old function's write that starts `load` arrives after the new one has read the tasks, and before it renames.
  const delays = { start: 2000, rename: 3000 };
  const delay = async (call, name) => {
    const ms = delays[name];
    delays[name] = 0;
    if (ms) await call.sleep(ms);
  };
  world.engine.intercept = async (call, forward) => {
    if (call.action === 'TransactWriteItems' && isOf(call, '{"S":"load"}')) await delay(call, 'start');
    if (call.action === 'PutItem' && isOf(call, 'load2')) await delay(call, 'rename');
    return forward();
  };
  finish();
  await world.clock.runUntil(() => delays.start === 0);
  await world.engine.deploy(announced);
  const swept = world.client.sweep();
  await vi.waitUntil(() => delays.rename === 0);

  planJobs(world, forever);
  await world.seconds(10);
  await swept;
  await world.client.cancelRun('chain', date);
  await world.seconds(600);

  const run = await world.client.run('chain', date);
  expect(each(run, 'state')).toEqual({ extract: 'succeeded', load2: 'cancelled', publish: 'cancelled' });
  expect(run.state).toBe('cancelled');
});

test('a task waits for its failed past under a rename that has since been undone', async () => {
  const { world, finish } = await at('load', 'ordered');
  await world.engine.deploy(announced);
  finish('failed');
  expect((await world.over('ordered', date)).tasks.load2.state).toBe('failed');
  await world.engine.deploy(before);

  await world.start('ordered', { date: '2026-03-02' });
  await world.seconds(60);

  const { load } = (await world.client.run('ordered', '2026-03-02')).tasks;
  expect(load).toMatchObject({ state: 'pending', waiting: { reason: 'previous_run' } });
});
