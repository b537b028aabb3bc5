import { describe, expect, test } from 'vitest';
import { dag } from '../../lib/index.js';
import { assembly, startWorld } from '../support/world.js';
import { field, forever, job, ledger, loseEvents, planJobs } from './jobs.js';

const date = '2026-03-01';
const app = assembly({
  pools: { one: 1 },
  dags: [
    dag('wide', {
      tasks: {
        flaky: job({ retries: 0 }),
        next: job({ after: ['flaky'] }),
        last: job({ after: ['next'] }),
        broken: job({ retries: 0 }),
        slow: job({ durable: false, cancelOnStop: false, retries: 2 }),
        join: job({ after: ['slow'] }),
      },
    }),
    dag('tidy', { tasks: { work: job({ retries: 0 }), cleanup: job({ after: ['work'], triggerRule: 'all_done' }) } }),
    dag('pooled', { tasks: { a: job({ pool: 'one' }), b: job({ pool: 'one' }), c: job({ pool: 'one' }) } }),
  ],
});

const states = ({ tasks }) => Object.fromEntries(Object.entries(tasks).map(([id, { state }]) => [id, state]));
const jobsOf = (world, task) => field(ledger(world, { task }), 'state');

/** `flaky` and `broken` have failed, `slow` has an hour to go, and from now on jobs succeed. */
async function afterFailures(failing = ['flaky', 'broken']) {
  const world = await startWorld(app);
  planJobs(world, ({ task }) => ({
    seconds: task === 'slow' ? 3600 : 5,
    ...(failing.includes(task) && { outcome: 'failed' }),
  }));
  await world.start('wide', { date });
  await world.seconds(120);
  planJobs(world, () => ({ seconds: 5 }));
  return world;
}

describe('retry', () => {
  test('runs the task and those that it kept back while a slow one goes on, and touches no other job', async () => {
    const world = await afterFailures();
    const plan = await world.client.previewRetry('wide', date, 'flaky');
    expect(plan.tasks).toEqual({ flaky: 'start', next: 'start', last: 'start' });
    await world.client.retryTask('wide', date, 'flaky', { plan: plan.digest });
    await world.seconds(300);
    const mended = { flaky: 'succeeded', next: 'succeeded', last: 'succeeded', broken: 'failed' };
    expect(states(await world.client.run('wide', date))).toEqual({ ...mended, slow: 'running', join: 'pending' });

    await world.over('wide', date);
    expect(await world.client.run('wide', date)).toMatchObject({ state: 'failed' });
    expect(['flaky', 'broken', 'slow'].map((task) => ledger(world, { task }).length)).toEqual([2, 1, 1]);
    expect(jobsOf(world, 'slow')).toEqual(['succeeded']);
  });

  test('opens a failed run again from the console, one task at a time', async () => {
    const world = await afterFailures();
    await world.over('wide', date);
    for (const [task, state] of [
      ['flaky', 'failed'],
      ['broken', 'succeeded'],
    ]) {
      await world.start('wide', { action: 'retry', date, task });
      await world.seconds(300);
      expect((await world.client.run('wide', date)).state).toBe(state);
    }
    expect(['flaky', 'broken', 'slow'].map((task) => ledger(world, { task }).length)).toEqual([2, 2, 1]);
  });

  test('a repeated request, or a stale plan, starts no further job even when the retry has failed too', async () => {
    const world = await afterFailures();
    planJobs(world, () => ({ seconds: 5, outcome: 'failed' }));
    const { digest: plan } = await world.client.previewRetry('wide', date, 'flaky');
    const send = (requestId) => world.client.retryTask('wide', date, 'flaky', { plan, requestId });
    await Promise.all([send('one'), send('one')]);
    await expect(send('two')).rejects.toMatchObject({ name: 'RunInProgress' });
    await world.seconds(300);
    await send('one');
    await expect(send('two')).rejects.toMatchObject({ name: 'PlanChanged' });
    await world.seconds(300);
    expect(jobsOf(world, 'flaky')).toEqual(['failed', 'failed']);
  });

  test('says what to do instead where there is nothing to retry', async () => {
    const world = await afterFailures(['flaky']);
    const refusal = (task) => expect(world.client.retryTask('wide', date, task)).rejects;
    await refusal('last').toThrow(/kept back by "flaky". To retry that task: relatch retry wide \S+ flaky/);
    await refusal('broken').toThrow('--rerun-from broken');
    await refusal('slow').toMatchObject({ name: 'RunInProgress' });
    await refusal('flakey').toMatchObject({ name: 'UnknownTask' });
    await world.client.cancelRun('wide', date);
    await world.over('wide', date);
    await refusal('flaky').toThrow('The whole run was cancelled');
  });

  test('changes nothing of the run or of the other tasks', async () => {
    const world = await afterFailures();
    const untouched = async () => {
      const { startedAt, execution, tasks } = await world.client.run('wide', date);
      return { startedAt, execution, slow: tasks.slow, broken: tasks.broken };
    };
    const before = await untouched();

    await world.client.retryTask('wide', date, 'flaky');
    await world.seconds(300);

    expect(await untouched()).toEqual(before);
    expect((await world.over('wide', date)).seconds).toBeGreaterThanOrEqual(3600);
  });

  test('is refused after a stop from the console whose event is lost', async () => {
    const world = await afterFailures();
    loseEvents(world);
    await world.stop((await world.client.run('wide', date)).execution);

    await expect(world.client.retryTask('wide', date, 'flaky')).rejects.toThrow(/cancelled/);
    expect([(await world.over('wide', date)).state, jobsOf(world, 'flaky')]).toEqual(['cancelled', ['failed']]);
  });

  test('does not hide a stop that DescribeExecution has yet to show', async () => {
    const world = await afterFailures();
    planJobs(world, forever);
    let lags = true;
    world.engine.intercept = async (call, forward) => {
      const reply = await forward();
      return lags && call.action === 'DescribeExecution' ? { ...reply, status: 'RUNNING' } : reply;
    };
    await world.stop((await world.client.run('wide', date)).execution);
    await world.client.retryTask('wide', date, 'flaky');
    await world.seconds(5);
    lags = false;
    await world.client.sweep();

    expect([(await world.over('wide', date)).state, jobsOf(world, 'flaky')]).toEqual([
      'cancelled',
      ['failed', 'cancelled'],
    ]);
  });

  test('goes on after a task that was marked', async () => {
    const world = await afterFailures();
    await world.client.mark('wide', date, 'flaky', 'succeeded');
    await world.client.retryTask('wide', date, 'next');
    await world.seconds(300);
    expect(['flaky', 'next', 'last'].map((task) => jobsOf(world, task))).toEqual([
      ['failed'],
      ['succeeded'],
      ['succeeded'],
    ]);
  });

  test('is refused while a task after it runs, and does not repeat that task', async () => {
    const world = await startWorld(app);
    planJobs(world, ({ task }) => (task === 'work' ? { outcome: 'failed' } : { seconds: 600 }));
    await world.start('tidy', { date });
    await world.seconds(120);
    await expect(world.client.retryTask('tidy', date, 'work')).rejects.toThrow('"cleanup", which comes after');
    await world.over('tidy', date);
    planJobs(world, () => ({}));
    await world.client.retryTask('tidy', date, 'work');
    await world.over('tidy', date);
    expect((await world.client.run('tidy', date)).state).toBe('succeeded');
    expect(field(ledger(world), 'task')).toEqual(['work', 'cleanup', 'work']);
  });
});

describe('rerunFrom', () => {
  test('repeats the task and those after it, and leaves an unrelated failure as it was', async () => {
    const world = await afterFailures(['broken']);
    const before = await world.over('wide', date);
    const { tasks: plan } = await world.client.previewStart('wide', { date, rerunFrom: 'next' });

    const run = await world.run('wide', { date, rerunFrom: 'next' });

    expect(plan).toEqual({ flaky: 'keep', next: 'start', last: 'start', broken: 'skip', slow: 'keep', join: 'keep' });
    expect(field(ledger(world), 'task').slice(6)).toEqual(['next', 'last']);
    expect([run.state, run.tasks.broken]).toEqual(['failed', before.tasks.broken]);
    await world.client.retryTask('wide', date, 'broken');
    expect((await world.over('wide', date)).state).toBe('succeeded');
  });

  test('starts no task that a cancel had kept from running', async () => {
    const world = await afterFailures([]);
    await world.client.cancelRun('wide', date);
    await world.over('wide', date);

    const run = await world.run('wide', { date, rerunFrom: 'last' });

    expect(states(run)).toMatchObject({ last: 'succeeded', slow: 'cancelled', join: 'cancelled' });
    expect(field(ledger(world), 'task').slice(5)).toEqual(['last']);
  });
});

describe('cancel of one task', () => {
  test('cancels its job at once, spends no retry, fails the run, and can be retried', async () => {
    const world = await afterFailures([]);
    await Promise.all([1, 2].map(() => world.client.cancelTask('wide', date, 'slow')));
    await world.seconds(30);
    const run = await world.client.run('wide', date);
    expect(run).toMatchObject({
      state: 'failed',
      tasks: { slow: { state: 'cancelled', error: { name: 'TaskCancelled' } } },
    });
    expect(run.tasks.join.state).toBe('upstream_failed');
    expect(jobsOf(world, 'slow')).toEqual(['cancelled']);
    await expect(world.client.cancelTask('wide', date, 'flaky')).rejects.toMatchObject({ name: 'NothingToCancel' });

    await world.client.retryTask('wide', date, 'slow');
    await world.over('wide', date);
    expect((await world.client.run('wide', date)).state).toBe('succeeded');
  });

  test('ends a task that has not been reached, and leaves the job before it running', async () => {
    const world = await afterFailures([]);
    await world.start('wide', { action: 'cancel', date, task: 'join' });
    await world.seconds(5);
    expect(states(await world.client.run('wide', date))).toMatchObject({ slow: 'running', join: 'cancelled' });
    await world.over('wide', date);
    expect([jobsOf(world, 'slow'), jobsOf(world, 'join')]).toEqual([['succeeded'], []]);
  });

  test('gives up a place in a pool, or in its line, to the next task', async () => {
    const world = await startWorld(app);
    planJobs(world, () => ({ seconds: 3600 }));
    await world.start('pooled', { date });
    await world.seconds(60);
    const [holder] = field(ledger(world), 'task');
    const [waiter, third] = ['a', 'b', 'c'].filter((task) => task !== holder);
    for (const task of [waiter, holder]) await world.client.cancelTask('pooled', date, task);
    await world.seconds(30);
    expect(field(ledger(world), 'task')).toEqual([holder, third]);
  });
});

describe('a request that is delivered again after the run has been started anew', () => {
  const run = { dag: 'wide', date, requestId: 'first' };
  test.each([
    ['retry', { task: 'flaky' }],
    ['mark', { task: 'flaky', state: 'succeeded' }],
    ['cancel', { task: 'broken' }],
    ['cancel', {}],
  ])('does nothing more: %s %j', async (operation, input) => {
    const world = await startWorld(app);
    planJobs(world, ({ task }) => (task === 'flaky' ? { seconds: 5, outcome: 'failed' } : { seconds: 100 }));
    await world.start('wide', { date });
    await world.seconds(30);
    await world.client.call(operation, { ...run, ...input });
    await world.over('wide', date);
    await world.start('wide', { date, rerun: true });
    await world.seconds(30);
    const before = [states(await world.client.run('wide', date)), field(ledger(world), 'state')];
    expect(before[0]).toMatchObject({ flaky: 'failed', broken: 'running' });

    await world.client.call(operation, { ...run, ...input });
    await world.seconds(20);
    expect([states(await world.client.run('wide', date)), field(ledger(world), 'state')]).toEqual(before);
  });
});
