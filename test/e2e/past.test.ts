import { describe, expect, test } from 'vitest';
import { dag, noop } from '../../lib/index.js';
import { assembly, startWorld } from '../support/world.js';
import { field, job, ledger, mostAtOnce, planJobs } from './jobs.js';

const [monday, tuesday, wednesday, thursday] = ['02', '03', '04', '05'].map((day) => `2026-03-${day}`);
const tasks = { free: job(), load: job({ dependsOnPast: true }), publish: job({ after: ['load'] }) };
const notOnTuesday = {
  check: noop({ when: `{{ ds | ne('${tuesday}') }}` }),
  load: job({ dependsOnPast: true, after: ['check'] }),
};
const chained = { first: job(), load: job({ dependsOnPast: true, after: ['first'] }) };
const app = assembly({
  startPaused: true,
  dags: [
    dag('daily', { schedule: '@daily', tasks }),
    dag('someDays', { schedule: '@daily', tasks: notOnTuesday }),
    dag('chained', { schedule: '@daily', tasks: chained }),
  ],
});

const loads = (world) => ledger(world, { task: 'load' }).map(({ date, state }) => `${date.slice(8, 10)} ${state}`);
const failOn =
  (day) =>
  ({ task, date }) => ({ seconds: 10, ...(task === 'load' && date.startsWith(day) && { outcome: 'failed' }) });
const states = async (world) => field((await world.client.runs('daily')).runs, 'state').toReversed();

describe('after a failure, the later runs of a dag with dependsOnPast', () => {
  async function afterMondayFailed(options?) {
    const world = await startWorld(app, options);
    planJobs(world, failOn(monday));
    for (const date of [monday, tuesday, wednesday, thursday]) await world.start('daily', { date });
    await world.seconds(300);
    planJobs(world, () => ({ seconds: 10 }));
    return world;
  }

  test('wait, say for which run, hold no slot or execution, and send no alert', async () => {
    const world = await afterMondayFailed();

    expect(await states(world)).toEqual(['failed', 'pending', 'pending', 'pending']);
    const run = await world.client.run('daily', tuesday);
    expect(run.waiting).toMatchObject({
      reason: 'previous_run',
      message: expect.stringMatching(
        /"load" in the run of 2026-03-02.*failed. To mend it: relatch run daily --date 2026-03-02/,
      ),
    });
    expect([run.tasks.free.state, run.tasks.load.waiting]).toEqual(['succeeded', run.waiting]);
    expect((await world.client.run('daily', wednesday)).waiting.message).toContain(tuesday);
    expect(field(world.engine.executions(), 'status')).not.toContain('RUNNING');
    expect([loads(world), world.alerts().length]).toEqual([['02 failed'], 1]);
  });

  test.each([
    ['continued', (world) => world.start('daily', { date: monday })],
    ['retried', (world) => world.client.retryTask('daily', monday, 'load')],
    ['marked', (world) => world.client.mark('daily', monday, 'load', 'succeeded')],
  ])('go on by themselves, in order, once it is %s', { tags: 'long' }, async (_, mend) => {
    const world = await afterMondayFailed();

    await mend(world);
    await world.seconds(300);

    expect((await states(world)).slice(1)).toEqual(Array(3).fill('succeeded'));
    expect(loads(world).slice(-3)).toEqual(['03 succeeded', '04 succeeded', '05 succeeded']);
    expect([mostAtOnce(ledger(world, { task: 'load' })), ledger(world, { task: 'free' }).length]).toEqual([1, 4]);
  });

  test('are found by the sweeper if the news of the mending is lost', { tags: 'long' }, async () => {
    const world = await afterMondayFailed({ schedules: 'sweep' });
    world.engine.intercept = (call, forward) =>
      call.action === 'Query' && call.input.ExpressionAttributeValues[':from']?.S.endsWith('Z ')
        ? { Items: [] }
        : forward();

    await world.client.mark('daily', monday, 'load', 'succeeded');
    await world.seconds(1200);

    expect((await states(world)).slice(1)).toEqual(Array(3).fill('succeeded'));
  });

  test('stop a later backfill, whose advice mends the failed run and then finishes it', { tags: 'long' }, async () => {
    const world = await afterMondayFailed();
    const request = { dag: 'daily', from: '2026-03-06', to: '2026-03-08' };
    await world.ended(await world.startMachine('backfill', request));

    const mend = `To mend it: relatch run daily --date ${monday}T00:00:00Z`;
    expect((await world.client.backfill('daily')).note.split('\n')).toEqual([
      expect.stringMatching(`before the range, must succeed first. ${mend}$`),
      expect.stringMatching(
        /^Once the runs before the range have succeeded, .*: relatch backfill create daily --from 2026-03-06.* --reprocess failed$/,
      ),
    ]);
    expect((await world.client.run('daily', request.from)).error.message).toContain(mend);

    await world.start('daily', { date: monday });
    await world.over('daily', thursday);
    await world.ended(await world.startMachine('backfill', { ...request, reprocess: 'failed' }));
    expect(await states(world)).toEqual(Array(7).fill('succeeded'));
  });

  test('can be cancelled, and the next then says that', async () => {
    const world = await afterMondayFailed();

    await world.client.cancelRun('daily', tuesday);

    expect(await states(world)).toEqual(['failed', 'cancelled', 'pending', 'pending']);
    expect((await world.client.run('daily', wednesday)).waiting.message).toContain('has ended as cancelled');
  });
});

test('a run with a key goes on as soon as its past is mended', async () => {
  const world = await startWorld(app);
  planJobs(world, failOn(monday));
  await world.run('daily', { date: monday });
  await world.start('daily', { date: tuesday, key: 'file' });
  await world.seconds(60);
  expect(await states(world)).toEqual(['failed', 'pending']);

  await world.client.mark('daily', monday, 'load', 'succeeded');
  await world.seconds(60);

  expect((await states(world)).at(-1)).toBe('succeeded');
});

test('a day on which the task is skipped hides no failure from the next', async () => {
  const world = await startWorld(app);
  planJobs(world, failOn(monday));
  for (const date of [monday, tuesday, wednesday]) await world.start('someDays', { date });
  await world.seconds(120);
  expect(loads(world)).toEqual(['02 failed']);

  await world.client.mark('someDays', monday, 'load', 'succeeded');
  await world.seconds(120);

  expect(loads(world)).toEqual(['02 failed', '04 succeeded']);
});

test("a run gives its slot to an earlier one for which it waits only through a backfill's run", async () => {
  const world = await startWorld(app, { schedules: 'sweep' });
  await world.run('chained', { date: monday });
  planJobs(world, () => ({ seconds: 100 }));
  await world.start('chained', { date: wednesday });
  await world.start('chained', { date: monday, rerun: true });
  await world.client.createBackfill({ dag: 'chained', from: tuesday, to: tuesday });

  await world.seconds(1800);

  expect(loads(world)).toEqual(['02', '02', '03', '04'].map((day) => `${day} succeeded`));
});

test('a run gives its slot to an earlier one that was queued behind it', { tags: 'long' }, async () => {
  const world = await startWorld(app);
  planJobs(world, () => ({ seconds: 100 }));
  for (const date of [thursday, tuesday, monday]) await world.start('daily', { date });
  await world.client.mark('daily', thursday, 'publish', 'succeeded');

  expect((await world.over('daily', tuesday)).state).toBe('succeeded');
  expect(loads(world)).toEqual(['05 succeeded', '02 succeeded', '03 succeeded']);
});

test.each([1, 3])(
  'a backfill of %i at once stops at the failed date, says so, and its advice finishes it',
  { tags: 'long' },
  async (maxActiveRuns) => {
    const world = await startWorld(app);
    const request = { dag: 'daily', from: monday, to: '2026-03-08', maxActiveRuns };
    planJobs(world, failOn(tuesday));
    await world.ended(await world.startMachine('backfill', request));

    const stopped = await world.client.backfill('daily');
    expect(stopped).toMatchObject({ state: 'failed', counts: { succeeded: 1, failed: 1, cancelled: 5 } });
    expect(stopped.note).toMatch(/stopped at 2026-03-03T00:00:00Z, where "load".*--reprocess failed/);
    expect([stopped.dates.at(-1).reason, loads(world), world.alerts().length]).toEqual([
      'never_started',
      ['02 succeeded', '03 failed'],
      1,
    ]);

    planJobs(world, () => ({ seconds: 10 }));
    await world.ended(await world.startMachine('backfill', { ...request, reprocess: 'failed' }));
    expect([await states(world), loads(world).length]).toEqual([Array(7).fill('succeeded'), 8]);
  },
);

describe('a backfill over a date that had failed', () => {
  const range = { dag: 'daily', from: monday, to: monday };
  async function failedWithoutFree() {
    const world = await startWorld(app);
    planJobs(world, failOn(monday));
    await world.ended(await world.startMachine('backfill', { ...range, skip: ['free'] }));
    planJobs(world, () => ({}));
    return world;
  }

  test('says that it leaves it, before and afterwards', async () => {
    const world = await failedWithoutFree();
    const preview = await world.client.previewBackfill(range);
    const { result } = await world.ended(await world.startMachine('backfill', range));

    const says = { note: expect.stringContaining('leaves 1 date whose run had failed'), dates: [{ leftFailed: true }] };
    expect([preview, result]).toMatchObject([says, says]);
  });

  test('goes on leaving out the task that was left out, as its preview says', async () => {
    const world = await failedWithoutFree();
    const request = { ...range, reprocess: 'failed' };
    expect((await world.client.previewBackfill(request)).dates).toMatchObject([
      { action: 'continue', stillSkips: ['free'] },
    ]);

    await world.ended(await world.startMachine('backfill', request));

    expect(field(ledger(world), 'task')).toEqual(['load', 'load', 'publish']);
  });
});
