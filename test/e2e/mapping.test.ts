import { describe, expect, test } from 'vitest';
import { dag, group, noop, triggerDag, waitForJob } from '../../lib/index.js';
import { assembly, each, startWorld } from '../support/world.js';
import { field, forever, job, ledger, mostAtOnce, planJobs } from './jobs.js';

const date = '2026-03-01T00:00:00Z';
const item = ({ parameters, ...options } = {}) =>
  job({ parameters: { item: '{{ item }}', index: '{{ index }}', ...parameters }, repair: false, ...options });
const params = { list: ['a', 'b', 'c', 'd', 'e'] };
const forEach = '{{ params.list }}';
const numbers = (length) => Array.from({ length }, (_, index) => index);

const simple = (options?, id = 'load') =>
  dag('simple', {
    params,
    alertOn: ['run_failed', 'task_failed', 'retry'],
    tasks: {
      first: job(),
      [id]: item({ forEach, maxActiveItems: 2, after: ['first'], ...options }),
      last: job({ after: [id], parameters: { count: `{{ tasks.${id}.outputs | length }}` } }),
    },
  });
const dags = [
  simple(),
  dag('grouped', {
    params,
    alertOn: ['task_failed'],
    tasks: {
      each: group({
        forEach,
        maxActiveItems: 2,
        tasks: { clean: item(), load: item({ after: ['clean'], parameters: { from: '{{ tasks.clean.jobId }}' } }) },
      }),
      last: job({ after: ['each'] }),
    },
  }),
  dag('loose', { params: { list: null }, tasks: { load: item({ forEach }), last: noop({ after: ['load'] }) } }),
  dag('picky', {
    params: { isOn: true },
    tasks: {
      load: item({ forEach: [1, 2, 3], when: '{{ item | gt(1) }}' }),
      off: item({ forEach: [1], when: '{{ params.isOn | not }}' }),
    },
  }),
  dag('pooled', {
    maxActiveRuns: 2,
    tasks: { load: item({ forEach: numbers(6), pool: 'two', retries: 1, retryDelaySeconds: 5 }) },
  }),
  dag('watched', {
    tasks: {
      each: group({ forEach: ['x', 'y'], tasks: { start: item({ wait: false }), end: waitForJob({ task: 'start' }) } }),
    },
  }),
  dag('parent', {
    tasks: { call: triggerDag({ dag: 'child', forEach: ['x', 'x', 'y'], runParams: { name: '{{ item }}' } }) },
  }),
  dag('child', { params: { name: '' }, tasks: { work: job({ parameters: { item: '{{ params.name }}' } }) } }),
  dag('beside', {
    tasks: { each: group({ forEach: [1], tasks: { kept: item({ cancelOnStop: false }), other: item() } }) },
  }),
  dag('listed', { schedule: '@daily', params, tasks: { load: item({ forEach }) } }),
  dag('ordered', {
    schedule: '@daily',
    tasks: {
      each: group({ forEach: [1, 2], tasks: { clean: item(), load: item({ after: ['clean'], dependsOnPast: true }) } }),
    },
  }),
];
const pools = { two: 2 };
const folder = assembly({ dags, pools });
const others = dags.slice(1);
const renamed = assembly({ dags: [simple({ renamedFrom: 'load' }, 'copy'), ...others], pools });
const unwaited = assembly({ dags: [simple({ wait: false }), ...others], pools });
const otherList = assembly({ dags: [simple({ forEach: ['z', 'a'] }), ...others], pools });
const plain = assembly({
  dags: [dag('simple', { params, tasks: { first: job(), load: job({ after: ['first'] }) } }), ...others],
  pools,
});

const items = (world, task = 'load') => field(ledger(world, { task }), 'item');
const states = (run, task = 'load') => field(run.tasks[task].items, 'state');
const failing =
  (...bad) =>
  ({ item }) => ({ seconds: 10, outcome: bad.includes(item) ? 'failed' : 'succeeded' });
const until = (world, count, task = 'load') => world.clock.runUntil(() => items(world, task).length >= count);

async function worldWith(plan = failing(), options?) {
  const world = await startWorld(folder, options);
  planJobs(world, plan);
  return world;
}

/** Holds up the first call that fits, for less time than its caller waits. Gives a test of whether it has come. */
function holdUp(world, seconds, fits) {
  const before = world.engine.intercept ?? ((_call, forward) => forward());
  let hasCome = false;
  world.engine.intercept = async (call, forward) => {
    if (!hasCome && fits(call)) {
      hasCome = true;
      await call.sleep(seconds * 1000);
    }
    return before(call, forward);
  };
  return () => hasCome;
}

/** Sends a mark that, between its first look and its reading of the items, is overtaken by the advance after `ended`. */
async function markAsItemEnds(world, task, ended) {
  await world.clock.runUntil(
    holdUp(world, 1, ({ payload }) => payload?.op === 'advance' && payload.ended.task === ended),
  );
  holdUp(world, 3, ({ action, input }) => action === 'Query' && JSON.stringify(input).includes('items#'));
  return world.ended(await world.start('simple', { action: 'mark', date, task, state: 'succeeded' }));
}

describe('a mapped task', () => {
  test('runs each item once, a few at a time, and passes on their outputs', async () => {
    const world = await worldWith();
    const run = await world.run('simple', { date });

    expect(run.state).toBe('succeeded');
    expect(
      ledger(world, { task: 'load' })
        .map(({ index, item }) => index + item)
        .sort(),
    ).toEqual(['0a', '1b', '2c', '3d', '4e']);
    expect(mostAtOnce(ledger(world, { task: 'load' }))).toBe(2);
    expect(run.tasks.load.counts).toMatchObject({ succeeded: 5, failed: 0, pending: 0 });
    expect(run.tasks.load.items[3]).toMatchObject({ index: 3, item: 'd', state: 'succeeded', decision: 'submitted' });
    expect(ledger(world, { task: 'last' })).toMatchObject([{ count: '5' }]);
    expect(field(world.engine.executions(), 'name')).toContainEqual(
      expect.stringMatching(/^simple\.load\.3\.20260301/),
    );
  });

  test('shows its counts while it runs, and its items by page and by state', async () => {
    const world = await worldWith(({ item }) => (item > 'b' ? forever() : failing('a')({ item })));
    await world.start('simple', { date });
    await until(world, 4);
    await world.seconds(1);

    const { tasks } = await world.client.call('runWithGraph', { dag: 'simple', date });
    expect(tasks.load).toMatchObject({
      state: 'running',
      waiting: null,
      counts: { failed: 1, succeeded: 1, running: 2, pending: 1 },
    });
    expect(tasks.load.items).toBeUndefined();
    expect(await world.client.items('simple', date, 'load', { state: 'running', limit: 1 })).toMatchObject({
      items: [{ item: 'c' }],
      next: 3,
    });
    expect(await world.client.items('simple', date, 'load', { from: 4 })).toMatchObject({
      items: [{ item: 'e', state: 'pending' }],
      next: null,
    });
  });

  test('fails once all items are over, with one alert of each kind, and a continued run repeats only the failed', async () => {
    const world = await worldWith(failing('a', 'd'));
    const failed = await world.run('simple', { date });

    expect(each(failed, 'state')).toEqual({ first: 'succeeded', load: 'failed', last: 'upstream_failed' });
    expect(states(failed)).toEqual(['failed', 'succeeded', 'succeeded', 'failed', 'succeeded']);
    expect(field(world.alerts(), 'event')).toEqual(['task_failed', 'run_failed']);
    expect(world.alerts()[1].tasks[0].error.message).toMatch(/^Of 5 items, 2 failed\.\nload\[0\] and 1 more: /);

    planJobs(world, failing());
    await world.engine.deploy(otherList);
    expect((await world.run('simple', { date })).tasks.load.counts.succeeded).toBe(5);
    expect(items(world).slice(5)).toEqual(['a', 'd']);
  });

  test('is expanded anew by a rerun, and no item takes an old result', async () => {
    const world = await worldWith();
    await world.run('simple', { date });
    await world.engine.deploy(otherList);
    const run = await world.run('simple', { date, rerunFrom: 'load' });

    expect(field(run.tasks.load.items, 'item')).toEqual(['z', 'a']);
    expect(items(world).slice(5).sort()).toEqual(['a', 'z']);
    expect(field(ledger(world, { task: 'last' }), 'count')).toEqual(['5', '2']);
  });

  test("starts no new item while a job of the old list's still runs", async () => {
    const world = await worldWith(({ item }) => ({ seconds: item === 'e' ? 900 : 10 }));
    const execution = await world.start('simple', { date });
    await until(world, 5);
    world.engine.intercept = (call, forward) => (call.kind === 'event' ? undefined : forward());
    world.crash(execution);
    await world.engine.deploy(otherList);

    expect((await world.run('simple', { date, rerun: true })).state).toBe('succeeded');
    const [old, ...later] = ledger(world, { task: 'load' }).slice(4);
    expect(later.map(({ startedAt }) => startedAt >= old.endedAt)).toEqual([true, true]);
  });

  test('rejoins its jobs after a crash', async () => {
    const world = await worldWith();
    const execution = await world.start('simple', { date });
    await until(world, 3);
    world.engine.intercept = (call, forward) => (call.kind === 'event' ? undefined : forward());
    world.crash(execution);

    expect((await world.run('simple', { date })).state).toBe('succeeded');
    expect(items(world).sort()).toEqual(params.list);
  });

  test.each([
    [[], 'skipped', /Its list is empty/],
    ['a,b', 'failed', /forEach: {{ params.list }} comes to a string, which is not a list/],
    [{ names: ['a'] }, 'failed', /not a list. Its field "names" is one/],
  ])('over %j ends as %s, and starts nothing', async (list, state, why) => {
    const world = await worldWith();
    const { tasks } = await world.run('loose', { date, params: { list } });

    expect(tasks.load).toMatchObject({ state, items: [] });
    expect(tasks.load.skippedBecause ?? tasks.load.error.message).toMatch(why);
    expect(tasks.last.state).toBe(state === 'failed' ? 'upstream_failed' : 'skipped');
    expect(ledger(world)).toEqual([]);
  });

  test('says why it waits only while all of its running items do', async () => {
    const world = await startWorld(folder);
    planJobs(world, () => ({ seconds: 100 }));
    const runs = [date, '2026-03-02'];
    await world.start('pooled', { date });
    await world.seconds(5);
    await world.start('pooled', { date: runs[1] });
    await world.seconds(5);

    const { stack } = world.client;
    const followed = await Promise.all(
      runs.map(async (date) => stack.readRun(await stack.findRun({ dag: 'pooled', date }))),
    );
    expect(followed.map(({ tasks }) => tasks.load.waiting?.reason)).toEqual([undefined, 'pool']);
  });

  test('has its condition, its retries and its pool for each item', async () => {
    const world = await worldWith();
    const picky = await world.run('picky', { date });
    expect(each(picky, 'state')).toEqual({ load: 'succeeded', off: 'skipped' });
    expect(states(picky)).toEqual(['skipped', 'succeeded', 'succeeded']);

    const tried = new Set();
    planJobs(world, ({ item }) => ({
      seconds: 10,
      outcome: tried.has(item) || !tried.add(item) ? 'succeeded' : 'failed',
    }));
    expect((await world.run('pooled', { date })).tasks.load.counts.succeeded).toBe(6);
    expect(ledger(world, { dag: 'pooled' })).toHaveLength(12);
    expect(mostAtOnce(ledger(world, { dag: 'pooled' }))).toBe(2);
  });

  test('gives each item of a triggerDag a run of its own', async () => {
    const world = await worldWith();
    expect((await world.run('parent', { date })).state).toBe('succeeded');
    expect(items(world, 'work').sort()).toEqual(['x', 'x', 'y']);
  });

  test('keeps its items through a rename in mid-flight', async () => {
    const world = await worldWith();
    await world.start('simple', { date });
    await until(world, 3);
    await world.engine.deploy(renamed);
    const run = await world.over('simple', date);

    expect(run.tasks.copy.counts.succeeded).toBe(5);
    expect([...items(world), ...items(world, 'copy')].sort()).toEqual(params.list);
  });

  test('shows its items under its new id if a start is cancelled before its first step', async () => {
    const world = await worldWith();
    await world.run('simple', { date });
    await world.engine.deploy(renamed);
    world.engine.intercept = (call, forward) =>
      call.payload?.op === 'await' ? call.sleep(5000).then(forward) : forward();
    await world.start('simple', { date });
    await world.client.call('cancel', { dag: 'simple', date });
    const { tasks } = await world.over('simple', date);

    expect([Object.keys(tasks), tasks.copy.state]).toEqual([['first', 'copy', 'last'], 'succeeded']);
  });

  test('awaits a job of a dropped list, though a rerun from another task of the group leaves its item alone', async () => {
    const world = await worldWith(({ task }) => ({ seconds: task.includes('kept') ? 600 : 10 }));
    for (const rerun of [false, true]) {
      await world.start('beside', { date, rerun });
      await world.seconds(60);
      await world.client.call('cancel', { dag: 'beside', date });
      await world.over('beside', date);
    }
    const { tasks } = await world.run('beside', { date, rerunFrom: 'each.other' });

    expect([tasks['each.kept'].state, tasks['each.other'].state]).toEqual(['cancelled', 'succeeded']);
    const [kept, again] = [ledger(world, { task: 'each.kept' }), ledger(world, { task: 'each.other' })[1]];
    expect([kept.length, again.startedAt >= kept[0].endedAt]).toEqual([1, true]);
  });

  test('keeps a list that a person gave after a backfill of its date was created', async () => {
    const world = await worldWith();
    const range = { dag: 'listed', from: date, to: date, reprocess: 'completed' };
    await world.client.createBackfill({ ...range, paused: true });
    await world.run('listed', { date, params: { list: ['own'] } });
    await world.startMachine('backfill', { dag: 'listed', action: 'resume' });
    await world.seconds(120);

    expect(await world.client.backfillSummary('listed')).toMatchObject({ state: 'succeeded', counts: { skipped: 1 } });
    expect(items(world)).toEqual(['own']);
  });

  test('that a deployment makes plain runs only if it is rerun, and once the jobs of its items are over', async () => {
    const world = await worldWith(({ item }) => ({ seconds: item ? 1200 : 10 }));
    const execution = await world.start('simple', { date });
    await until(world, 2);
    world.engine.intercept = (call, forward) => (call.kind === 'event' ? undefined : forward());
    world.crash(execution);
    await world.engine.deploy(plain);

    expect((await world.run('simple', { date })).tasks.load.error).toMatchObject({
      name: 'DagChanged',
      message: expect.stringContaining('--rerun-from load'),
    });
    expect(items(world).sort()).toEqual(['a', 'b']);
    expect((await world.run('simple', { date, rerunFrom: 'load' })).state).toBe('succeeded');
    expect(items(world).sort()).toEqual(['a', 'b', undefined]);
    expect(ledger(world).at(-1).startedAt).toBeGreaterThanOrEqual(ledger(world, { item: 'b' })[0].endedAt);
  });

  test('that a deployment makes plain waits even for the jobs of items with wait: false', async () => {
    const world = await startWorld(unwaited);
    planJobs(world, ({ item }) => ({ seconds: item ? 1200 : 10 }));
    await world.start('simple', { date });
    await world.clock.runUntil(holdUp(world, 3, ({ payload }) => payload?.state?.task === 'load[4]'));
    await world.ended(await world.start('simple', { action: 'cancel', date, task: 'load[4]' }));
    await world.over('simple', date);
    await world.engine.deploy(plain);

    expect((await world.run('simple', { date, rerunFrom: 'load' })).state).toBe('succeeded');
    expect(items(world).sort()).toEqual(['a', 'b', 'c', 'd', undefined]);
    expect(ledger(world).at(-1).startedAt).toBeGreaterThanOrEqual(ledger(world, { item: 'd' })[0].endedAt);
  });

  test('counts an item that failed under an earlier start as failed, when a stop comes before its turn', async () => {
    const world = await worldWith(failing('a', 'b', 'e'));
    await world.run('simple', { date });
    planJobs(world, forever);
    const execution = await world.start('simple', { date });
    await until(world, 7);
    await world.stop(execution);
    const run = await world.over('simple', date);

    expect(states(run)).toEqual(['cancelled', 'cancelled', 'succeeded', 'succeeded', 'failed']);
    expect(run.tasks.load.counts).toMatchObject({ cancelled: 2, succeeded: 2, failed: 1 });
  });
});

describe('a mapped group', () => {
  test("goes on from no old item's result, when a stopped rerun is followed by one of a later task", async () => {
    const world = await worldWith();
    await world.run('grouped', { date });
    planJobs(world, forever);
    const execution = await world.start('grouped', { date, rerun: true, params: { list: ['x', 'y', 'z'] } });
    await until(world, 7, 'each.clean');
    await world.stop(execution);
    await world.over('grouped', date);
    planJobs(world, failing());
    const run = await world.run('grouped', { date, rerunFrom: 'each.load' });

    expect(items(world, 'each.load').sort()).toEqual(params.list);
    expect(run.tasks['each.clean']).toMatchObject({ state: 'cancelled', counts: { cancelled: 3 } });
  });

  test('does not tell again of a failure that a rerun of a later task leaves alone', async () => {
    const world = await worldWith(failing('b'));
    await world.run('grouped', { date });
    const run = await world.run('grouped', { date, rerunFrom: 'each.load' });

    expect(run.tasks['each.clean'].state).toBe('failed');
    expect(world.alerts()).toMatchObject([{ event: 'task_failed', tasks: [{ task: 'each.clean' }] }]);
  });

  test('goes item by item, so a slow item holds up no other', async () => {
    const world = await worldWith(({ task, item }) => ({ seconds: task === 'each.clean' && item === 'a' ? 3000 : 10 }));
    const run = await world.run('grouped', { date });

    expect(items(world, 'each.load')).toEqual(['b', 'c', 'd', 'e', 'a']);
    expect(field(ledger(world, { task: 'each.load', item: 'c' }), 'from')).toEqual([
      run.tasks['each.clean'].items[2].jobId,
    ]);
    expect(ledger(world).at(-1).task).toBe('last');
  });

  test("keeps back only the failed item's later tasks, and a retry of that item goes on with them", async () => {
    const world = await worldWith(failing('b', 'd'));
    const failed = await world.run('grouped', { date });
    expect(each(failed, 'state')).toEqual({
      'each.clean': 'failed',
      'each.load': 'upstream_failed',
      last: 'upstream_failed',
    });
    await expect(world.client.retryTask('grouped', date, 'each.load[1]')).rejects.toThrow(
      /kept back by "each.clean\[1\]".*"each.clean\[1\]"/,
    );

    planJobs(world, failing());
    await world.client.retryTask('grouped', date, 'each[ 1 ].clean');
    expect(states(await world.over('grouped', date), 'each.load')).toEqual([
      'succeeded',
      'succeeded',
      'succeeded',
      'upstream_failed',
      'succeeded',
    ]);
    await world.client.retryTask('grouped', date, 'each.clean');
    expect((await world.over('grouped', date)).state).toBe('succeeded');
    expect(items(world, 'each.clean').slice(5)).toEqual(['b', 'd']);
    expect(items(world, 'each.load').sort()).toEqual(params.list);
  });

  test('keeps its list, and the items before it, through a rerun of a later task', async () => {
    const world = await worldWith(failing('b'));
    await world.run('grouped', { date });
    planJobs(world, failing());
    const run = await world.run('grouped', { date, rerunFrom: 'each.load' });

    expect(items(world, 'each.clean')).toHaveLength(5);
    expect(items(world, 'each.load').slice(4).sort()).toEqual(['a', 'c', 'd', 'e']);
    expect(run.state).toBe('failed');
  });

  test("lets waitForJob take up its sibling's job", async () => {
    const world = await worldWith();
    const { state, tasks } = await world.run('watched', { date });
    expect(state).toBe('succeeded');
    expect(field(tasks['each.end'].items, 'jobId')).toEqual(field(tasks['each.start'].items, 'jobId'));
  });

  test('waits as a whole for the past, and a backfill can leave out one of its tasks', async () => {
    const world = await worldWith(({ task, date: of }) => ({
      outcome: task === 'each.load' && of === date ? 'failed' : 'succeeded',
    }));
    await world.run('ordered', { date });
    await world.start('ordered', { date: '2026-03-02' });
    await world.seconds(60);
    expect((await world.client.run('ordered', '2026-03-02')).waiting.message).toMatch(
      /"each.load" in the run of 2026-03-01/,
    );

    await world.client.mark('ordered', date, 'each.load', 'succeeded');
    expect((await world.over('ordered', '2026-03-02')).state).toBe('succeeded');
    await world.ended(
      await world.startMachine('backfill', {
        dag: 'ordered',
        from: '2026-03-03',
        to: '2026-03-03',
        skip: ['each.clean'],
      }),
    );
    expect(each(await world.client.run('ordered', '2026-03-03'), 'state')).toEqual({
      'each.clean': 'skipped',
      'each.load': 'succeeded',
    });
  });
});

describe('people', () => {
  test('retry a failed item while the others go on', async () => {
    const world = await worldWith(({ item }) => (item === 'b' ? { seconds: 3000 } : failing('a')({ item })));
    await world.start('simple', { date });
    await until(world, 5);
    planJobs(world, failing());
    await world.client.retryTask('simple', date, 'load[0]');

    expect((await world.over('simple', date)).state).toBe('succeeded');
    expect(items(world).sort()).toEqual(['a', ...params.list]);
    await expect(world.client.retryTask('simple', date, 'load[5]')).rejects.toThrow('numbered from 0 to 4');
  });

  test('cancel one item, running or not', async () => {
    const world = await worldWith(({ item }) => (item === 'a' ? forever() : { seconds: 100 }));
    await world.start('simple', { date });
    await until(world, 2);
    for (const id of ['load[0]', 'load[4]', 'load[4]']) await world.client.cancelTask('simple', date, id);
    const run = await world.over('simple', date);

    expect(states(run)).toEqual(['cancelled', 'succeeded', 'succeeded', 'succeeded', 'cancelled']);
    expect(run.tasks.load.error.message).toMatch('Of 5 items, 0 failed and 2 were cancelled.');
    expect(field(ledger(world, { task: 'load' }), 'state').sort()).toEqual([
      'cancelled',
      'succeeded',
      'succeeded',
      'succeeded',
    ]);
  });

  test.each([
    [
      'the task',
      (client) => client.cancelTask('grouped', date, 'each.load'),
      (world) => world.client.retryTask('grouped', date, 'each.load'),
    ],
    ['the run', (client) => client.cancelRun('grouped', date), (world) => world.start('grouped', { date })],
  ])('cancel %s, and go on with it later', async (_, cancel, goOn) => {
    const world = await worldWith(({ item }) => (item === 'a' ? {} : forever()));
    await world.start('grouped', { date });
    await until(world, 3, 'each.clean');
    await cancel(world.client);
    const run = await world.over('grouped', date);

    expect(run.tasks['each.clean']).toMatchObject({ state: 'cancelled', counts: { succeeded: 1, cancelled: 4 } });
    expect(field(ledger(world, { task: 'each.clean' }), 'state').sort()).toEqual([
      'cancelled',
      'cancelled',
      'succeeded',
    ]);

    planJobs(world, failing());
    await goOn(world);
    expect((await world.over('grouped', date)).state).toBe('succeeded');
    expect(items(world, 'each.load').sort()).toEqual(params.list);
  });

  test('mark one item, or all that have failed', async () => {
    const world = await worldWith(failing('a', 'b', 'c'));
    await world.run('simple', { date });
    const one = await world.client.mark('simple', date, 'load[1]', 'succeeded');
    expect(one.tasks.load).toMatchObject({ state: 'failed', counts: { failed: 2, succeeded: 3 } });
    expect((await world.client.mark('simple', date, 'load', 'succeeded')).tasks.load.state).toBe('succeeded');

    expect((await world.run('simple', { date })).state).toBe('succeeded');
    expect(items(world)).toHaveLength(5);
  });

  test('mark a failed item while the others go on', async () => {
    const world = await worldWith(({ item }) => (item === 'b' ? { seconds: 3000 } : failing('a')({ item })));
    await world.start('simple', { date });
    await until(world, 5);
    await world.client.mark('simple', date, 'load[0]', 'succeeded');
    expect((await world.over('simple', date)).state).toBe('succeeded');
  });

  test('mark a failed item just as the last one ends', async () => {
    const world = await worldWith(({ item }) => (item === 'e' ? { seconds: 3000 } : failing('a')({ item })));
    await world.start('simple', { date });
    await markAsItemEnds(world, 'load[0]', 'load[4]');
    expect((await world.over('simple', date)).tasks.load).toMatchObject({ state: 'succeeded', counts: { failed: 0 } });
  });

  test('cannot mark an item that starts just then', async () => {
    const world = await worldWith(({ item }) => ({ seconds: item === 'a' ? 10 : 3000 }));
    await world.start('simple', { date });
    expect((await markAsItemEnds(world, 'load[2]', 'load[0]')).error).toBe('RunInProgress');
  });

  test('render the first items of a list that is known', async () => {
    const world = await worldWith();
    const { load } = (await world.client.render('simple', { date })).tasks;
    expect(load.forEach).toEqual({ count: 5 });
    expect(load.items.map(({ jobParameters }) => jobParameters.item)).toEqual(['a', 'b', 'c']);
  });
});

test('a retry of a skipped item is refused with a command that names its whole task', async () => {
  const world = await startWorld(folder);
  await world.run('picky', { date });

  await expect(world.client.retryTask('picky', date, 'load[0]')).rejects.toThrow(/--rerun-from load$/);
});
