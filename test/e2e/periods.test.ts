import { describe, expect, test } from 'vitest';
import { dag, noop, triggerDag, waitForDag } from '../../lib/index.js';
import { assembly, startWorld } from '../support/world.js';
import { field, forever, job, ledger, planJobs } from './jobs.js';

const [MINUTE, HOUR, DAY] = [60, 3600, 86_400];
const tasks = {
  only: job({ parameters: { ds: '{{ ds }}', from: '{{ data_interval_start }}', to: '{{ data_interval_end }}' } }),
};
const history = { catchup: true, startDate: '2026-06-12', startPaused: false };

/** Each dag's options before and after the deployment. */
const MOVES = {
  zoned: [{ schedule: '@daily', ...history }, { timeZone: 'Europe/Berlin' }],
  later: [{ schedule: '0 6 * * *', lateAfterSeconds: 600, alertOn: ['late'] }, { schedule: '0 7 * * *' }],
  earlier: [{ schedule: '0 8 * * *' }, { schedule: '0 6 * * *' }],
  eastward: [{ schedule: '0 23 * * *' }, { schedule: '0 0 * * *', timeZone: 'Pacific/Auckland' }],
  sameInstant: [
    { schedule: '0 6 * * *', timeZone: 'Pacific/Honolulu' },
    { schedule: '0 1 * * *', timeZone: 'Asia/Tokyo' },
  ],
  refined: [{ schedule: '0 6 * * *' }, { schedule: '0 */6 * * *' }],
  coarsened: [{ schedule: '10 */2 * * *' }, { schedule: '0 */6 * * *' }],
};
const waiter = dag('waiter', { tasks: { only: waitForDag({ dag: 'later' }) } });
const versions = [0, 1].map((version) =>
  assembly({
    dags: [
      ...Object.entries(MOVES).map(([id, [old, change]]) => dag(id, { tasks, ...old, ...(version && change) })),
      waiter,
      dag('byDay', { tasks: { only: waitForDag({ dag: 'earlier', date: '{{ ds }}' }) } }),
      dag(version ? 'renamed' : 'original', { tasks, schedule: '@daily', catchup: true, startDate: '2026-06-12' }),
    ],
  }),
);

const finerAfterLater = assembly({ dags: [dag('later', { tasks, schedule: '0 * * * *' })] });

/** Runs the first version from 05:00 on 15 June, with only one dag's ticks and the sweeper's. */
async function moving(id, now = '2026-06-15T05:00:00Z') {
  const world = await startWorld(versions[0], { now, schedules: 'all' });
  for (const other of Object.keys(MOVES)) if (other !== id) await world.client.setPaused(other, true);
  /** Sweeps take most of the real time, so long stretches pass without them. */
  async function ticksOnly(seconds) {
    world.engine.intercept = (call, forward) =>
      call.kind === 'tick' && !call.target.endsWith(`-dag-${id}`) ? undefined : forward();
    await world.seconds(seconds);
    world.engine.intercept = (_, forward) => forward();
  }
  return {
    ...world,
    ticksOnly,
    deploy: () => world.engine.deploy(versions[1]),
    jobs: () => ledger(world, { dag: id }),
  };
}
const intervals = (jobs) => jobs.map(({ from, date }) => `${from.slice(8, 16)} ${date.slice(8, 16)}`);

describe('ticks', () => {
  test('a time zone that is added to a catchup dag repeats none of its days', async () => {
    const world = await moving('zoned');
    await world.seconds(HOUR);
    await world.deploy();
    await world.seconds(10 * MINUTE);
    await world.ticksOnly(17 * HOUR);

    expect(field(world.jobs(), 'ds')).toEqual(['12', '13', '14', '15', '16'].map((day) => `2026-06-${day}`));
    expect(intervals(world.jobs()).at(-1)).toBe('15T00:00 15T22:00');
  });

  test('a schedule that moves past a day that has run neither repeats that day nor calls it late', async () => {
    const world = await moving('later');
    await world.ticksOnly(90 * MINUTE);
    await world.deploy();
    await world.seconds(50 * MINUTE);
    expect((await world.client.previewStart('later', { date: '2026-06-15 07:00' })).existing).toBe('succeeded');
    await world.ticksOnly(DAY);

    expect(intervals(world.jobs())).toEqual(['14T06:00 15T06:00', '15T06:00 16T07:00']);
    expect(world.alerts()).toEqual([]);
  });

  test('a second move reaches back to the last run, though the schedule in between had a tick whose day had run', async () => {
    const world = await moving('later');
    await world.ticksOnly(90 * MINUTE);
    await world.deploy();
    await world.ticksOnly(HOUR);
    await world.engine.deploy(finerAfterLater);
    await world.ticksOnly(HOUR);

    expect(intervals(world.jobs())).toEqual(['14T06:00 15T06:00', '15T06:00 15T08:00']);
  });

  test('a schedule that moves to a time that is past still runs that day', async () => {
    const world = await moving('earlier', '2026-06-15T06:30:00Z');
    await world.seconds(20 * MINUTE);
    await world.deploy();
    await world.seconds(10 * MINUTE);
    await world.ticksOnly(2 * HOUR);

    expect(field(world.jobs(), 'date')).toEqual(['2026-06-15T06:00:00Z']);
  });

  test('a zone in which two more days have begun runs both, in order', async () => {
    const world = await moving('eastward', '2026-06-15T13:00:00Z');
    await world.seconds(20 * MINUTE);
    await world.deploy();
    await world.seconds(HOUR);

    expect(field(world.jobs(), 'ds')).toEqual(['2026-06-15', '2026-06-16']);
  });

  test("a day whose tick is the instant of another day's run still gets a run, which its date finds", async () => {
    const world = await moving('sameInstant', '2026-06-15T15:30:00Z');
    await world.seconds(HOUR);
    await world.deploy();
    await world.seconds(20 * MINUTE);

    expect(field(world.jobs(), 'ds')).toEqual(['2026-06-15', '2026-06-16']);
    expect((await world.run('sameInstant', { date: '2026-06-16' })).logicalDate).toBe('2026-06-15T16:00:01Z');
    expect(world.jobs()).toHaveLength(2);
  });

  test("a new schedule goes on past a first tick that was the old one's last, and whose day has run", async () => {
    const world = await moving('sameInstant', '2026-06-15T15:30:00Z');
    await world.seconds(HOUR);
    await world.run('sameInstant', { date: '2026-06-16' });
    await world.deploy();
    await world.ticksOnly(DAY);

    expect(field(world.jobs(), 'ds')).toEqual(['2026-06-15', '2026-06-16', '2026-06-17']);
  });

  test.each([
    ['refined', 8, ['14T06:00 15T06:00', '15T06:00 15T18:00']],
    ['coarsened', 4, ['15T04:10 15T06:10', '15T06:10 15T08:10', '15T08:10 15T12:00', '15T12:00 15T18:00']],
  ])('the first interval of a %s schedule begins where the last old one ended', async (id, hours, expected) => {
    const world = await moving(id);
    await world.ticksOnly(hours * HOUR);
    await world.deploy();
    await world.seconds(10 * MINUTE);
    await world.ticksOnly((13.5 - hours) * HOUR);

    expect(intervals(world.jobs())).toEqual(expected);
  });
});

describe('backfills', { tags: 'long' }, () => {
  const range = { from: '2026-03-01', to: '2026-03-03' };
  async function backfill(world, dag, options = {}) {
    await world.ended(await world.startMachine('backfill', { dag, ...range, ...options }));
    return world.client.backfill(dag);
  }

  test.each(['later', 'zoned', 'refined'])('the days of "%s" are skipped after its schedule has moved', async (id) => {
    const world = await startWorld(versions[0]);
    const { dates } = await backfill(world, id);
    await world.engine.deploy(versions[1]);
    const to = id === 'refined' ? '2026-03-03 06:00' : range.to;

    const preview = await world.client.previewBackfill({ dag: id, ...range, to });
    const again = await backfill(world, id, { to });

    expect(ledger(world)).toHaveLength(3);
    expect([preview.counts.pending, again.counts.skipped]).toEqual([0, again.total]);
    expect(new Set(field(again.dates, 'logicalDate'))).toEqual(new Set(field(dates, 'logicalDate')));
  });

  test.each([
    ['later', 'completed', 3],
    ['later', 'failed', 3],
    ['refined', 'failed', 3],
    ['refined', 'completed', 10],
  ])('after a move of "%s", reprocessing the %s runs does each period once', async (id, reprocess, jobs) => {
    const world = await startWorld(versions[0]);
    planJobs(world, () => ({ outcome: 'failed' }));
    await backfill(world, id);
    await world.engine.deploy(versions[1]);

    await backfill(world, id, { reprocess, to: '2026-03-03 07:00' });

    const repeated = ledger(world).slice(3);
    expect(repeated).toHaveLength(jobs);
    expect(field(repeated, 'from').slice(1)).toEqual(field(repeated, 'date').slice(0, -1));
  });

  test.each([
    ['later', ['2026-03-01', '2026-03-03']],
    ['earlier', ['2026-03-01', '2026-03-03']],
    ['zoned', ['2026-03-03']],
    ['coarsened', ['2026-03-02 16:10', '2026-03-02 18:10']],
  ])('the gaps between the old runs of "%s" are filled with no hour missed or repeated', async (id, dates) => {
    const world = await startWorld(versions[0]);
    for (const date of dates) await world.run(id, { date });
    await world.engine.deploy(versions[1]);

    await backfill(world, id);

    const all = ledger(world).toSorted((a, b) => a.date.localeCompare(b.date));
    const instants = (name) => field(all, name).map(Date.parse);
    expect(all.length).toBeGreaterThan(dates.length);
    expect(instants('from').slice(1)).toEqual(instants('to').slice(0, -1));
  });

  test('the rest of an old day has still run after a finer schedule has repeated a part of it', async () => {
    const world = await startWorld(versions[0]);
    await backfill(world, 'refined');
    await world.engine.deploy(versions[1]);
    await backfill(world, 'refined', { from: '2026-03-02 00:00', to: '2026-03-02 00:00', reprocess: 'completed' });

    await backfill(world, 'refined', { from: '2026-03-01 12:00', to: '2026-03-01 18:00' });

    expect(intervals(ledger(world).slice(3))).toEqual(['01T18:00 02T00:00']);
  });

  test('reprocessing days of two schedules keeps the interval of each', async () => {
    const world = await startWorld(versions[0]);
    await world.run('earlier', { date: range.from });
    await world.engine.deploy(versions[1]);
    await backfill(world, 'earlier');

    await backfill(world, 'earlier', { reprocess: 'completed' });

    expect(intervals(ledger(world).slice(3))).toEqual(intervals(ledger(world).slice(0, 3)));
  });

  test("a start that is paused between its look and its write does not double an old backfill's day", async () => {
    const world = await startWorld(versions[0]);
    await world.client.createBackfill({ dag: 'later', ...range, paused: true });
    await world.engine.deploy(versions[1]);
    let isHeld = false;
    world.engine.intercept = async (call, forward) => {
      if (!isHeld && JSON.stringify(call.input?.TransactItems ?? '').includes('2026-03-01T07:00:00Z')) {
        isHeld = true;
        await call.sleep(3000);
      }
      return forward();
    };

    const start = await world.start('later', { date: range.from });
    await world.client.changeBackfill('later', 'resume');
    await world.seconds(HOUR);

    expect(field(ledger(world), 'ds')).toEqual(['2026-03-01', '2026-03-02', '2026-03-03']);
    expect((await world.describe(start)).error).toBe('PlanChanged');
  });
});

describe('waitForDag', () => {
  test.each(['06:30', '08:00'])('at %s counts the run that the day had before the other dag moved', async (time) => {
    const world = await startWorld(versions[0]);
    await world.run('later', { date: '2026-03-01' });
    await world.engine.deploy(versions[1]);

    const { tasks } = await world.run('waiter', { date: `2026-03-01 ${time}` });

    expect(tasks.only).toMatchObject({ state: 'succeeded', output: { logicalDate: '2026-03-01T06:00:00Z' } });
  });

  test('keeps to its day when the other dag moves while it waits', async () => {
    const world = await moving('earlier', '2026-06-15T06:30:00Z');
    await world.start('byDay', { date: '2026-06-15' });
    await world.seconds(20 * MINUTE);
    await world.deploy();
    await world.seconds(20 * MINUTE);

    expect((await world.client.run('byDay', '2026-06-15')).tasks.only).toMatchObject({
      state: 'succeeded',
      output: { logicalDate: '2026-06-15T06:00:00Z' },
    });
  });
});

describe('a new dag with past ticks to catch up', () => {
  async function renamed() {
    const world = await moving('renamed');
    await world.client.setPaused('original', false);
    await world.seconds(10 * MINUTE);
    await world.deploy();
    await world.seconds(10 * MINUTE);
    return world;
  }

  test('starts paused, so that a rename does not run its history again', async () => {
    const world = await renamed();

    expect([ledger(world, { dag: 'original' }).length, world.jobs().length]).toEqual([4, 0]);
    expect((await world.describe(await world.start('renamed', { action: 'resume', dryRun: true }))).result).toEqual({
      dag: 'renamed',
      paused: true,
      runs: 4,
      dropped: 0,
    });
  });

  test('is resumed from a date, and says how many runs that starts', async () => {
    const world = await renamed();
    await world.run('renamed', { date: '2026-06-15' });

    expect(await world.client.setPaused('renamed', false, { from: '2026-06-14' })).toMatchObject({ runs: 1 });
    await world.seconds(10 * MINUTE);

    expect(field(world.jobs(), 'ds')).toEqual(['2026-06-15', '2026-06-14']);
  });

  test('drops the queued runs from before that date, and a later change of zone does not bring them back', async () => {
    const world = await moving('zoned');
    planJobs(world, forever);
    await world.seconds(10 * MINUTE);
    await world.client.setPaused('zoned', true);

    expect(await world.client.setPaused('zoned', false, { from: '2026-06-15' })).toMatchObject({ runs: 1, dropped: 2 });
    planJobs(world, () => ({}));
    world.databricks.finish(world.jobs()[0].id);
    await world.deploy();
    await world.seconds(10 * MINUTE);

    expect(field(world.jobs(), 'ds')).toEqual(['2026-06-12', '2026-06-15']);
  });

  test.each([
    ['original', '2026-07-01', 'give it a startDate'],
    ['later', '2026-06-01', 'Create a backfill'],
    ['waiter', '2026-06-01', 'no schedule'],
  ])('"%s" cannot be resumed from %s', async (id, from, advice) => {
    const world = await startWorld(versions[0]);
    await expect(world.client.setPaused(id, false, { from })).rejects.toThrow(advice);
  });
});

describe('triggerDag', () => {
  const date = '2026-03-01';
  const parent = (id, trigger, options = {}, load = job()) =>
    dag(id, { schedule: '0 6 * * *', ...options, tasks: { load, go: triggerDag({ after: ['load'], ...trigger }) } });
  const retried = { retries: 2, retryDelaySeconds: 10 };
  const app = assembly({
    startPaused: true,
    dags: [
      dag('plain', { tasks }),
      dag('seven', { tasks, schedule: '0 7 * * *', startPaused: false }),
      dag('middle', { tasks: { go: triggerDag({ dag: 'seven' }) } }),
      parent('berlin', { dag: 'plain' }, { schedule: '@daily', timeZone: 'Europe/Berlin' }),
      parent('evening', { dag: 'plain' }, { schedule: '0 19 * * *', timeZone: 'America/New_York' }),
      dag('eveningWaiter', {
        schedule: '0 19 * * *',
        timeZone: 'America/New_York',
        tasks: { wait: waitForDag({ dag: 'plain', timeoutSeconds: 60 }) },
      }),
      parent('far', { dag: 'middle', ...retried }, { schedule: '@daily', timeZone: 'Europe/Berlin' }),
      parent('six', { dag: 'seven' }),
      parent('jobless', { dag: 'seven' }, {}, noop()),
      parent('rerun', { dag: 'seven', ifSucceeded: 'rerun' }),
      parent('join', { dag: 'seven', ifSucceeded: 'join' }),
      parent('retried', { dag: 'seven', ...retried }),
      parent('impatient', { dag: 'seven', ...retried, timeoutSeconds: 600 }),
    ],
  });
  const childJobs = (world) => ledger(world, { task: 'only' });

  test.each([
    ['berlin', 'plain'],
    ['far', 'seven'],
  ])('gives the dag that "%s" triggers the same day, whatever its zone', async (id, child) => {
    const world = await startWorld(app);
    await world.run(id, { date });
    await world.run(child, { date });

    expect(childJobs(world)).toMatchObject([{ dag: child, ds: date }]);
  });

  // 19:00 in New York is the next day's midnight in the other dag.
  test.each([
    ['before', ['2026-03-01', '2026-03-02']],
    ['after', ['2026-03-02', '2026-03-01']],
  ])("gives a day its own run, if it comes %s another day's at the same instant", async (_, days) => {
    const world = await startWorld(app);
    for (const day of [...days, ...days]) {
      expect((await world.run(day === date ? 'evening' : 'plain', { date: day })).state).toBe('succeeded');
    }

    expect(field(childJobs(world), 'ds')).toEqual(days);
  });

  test('makes the run that a waiter with the same date waits for', async () => {
    const world = await startWorld(app);
    await world.run('evening', { date });

    expect((await world.run('eveningWaiter', { date })).state).toBe('succeeded');
  });

  test("starts that day's run of a scheduled dag, whose own tick then does nothing", async () => {
    const world = await startWorld(app, { now: '2026-03-01T06:00:00Z', schedules: 'all' });
    await world.run('six', { date });
    await world.seconds(2 * HOUR);

    expect(field(childJobs(world), 'date')).toEqual([`${date}T07:00:00Z`]);
  });

  test.each([
    ['six', 'has succeeded', 0],
    ['six', 'is running', 1200],
    ['jobless', 'has succeeded', 0],
  ])('"%s" fails on a run that began before its upstream task ended and %s', async (id, _, seconds) => {
    const world = await startWorld(app);
    planJobs(world, ({ task }) => ({ seconds: task === 'only' ? seconds : 30 }));
    await world.start('seven', { date });
    await world.seconds(60);

    const { error } = (await world.run(id, { date })).tasks.go;
    expect(error.name).toBe('TriggeredRunStale');
    expect(error.message).toMatch(/ifSucceeded: 'rerun'.*ifSucceeded: 'join'.*relatch run seven --date \S+ --rerun/);

    await world.over('seven', date);
    await world.run('seven', { date, rerun: true });
    expect([(await world.run(id, { date })).state, childJobs(world).length]).toEqual(['succeeded', 2]);
  });

  test.each([
    ['rerun', 0, 2],
    ['rerun', 1200, 2],
    ['join', 0, 1],
  ])("with ifSucceeded: '%s' and a job of %i seconds, the day has %i", async (id, seconds, jobs) => {
    const world = await startWorld(app);
    planJobs(world, ({ task }) => ({ seconds: task === 'only' ? seconds : 30 }));
    await world.start('seven', { date });
    await world.seconds(60);

    expect((await world.run(id, { date })).state).toBe('succeeded');
    expect((await world.run(id, { date })).state).toBe('succeeded');
    expect(field(childJobs(world), 'state')).toEqual(Array(jobs).fill('succeeded'));
  });

  test.each([
    ['retried', 'run', (client) => client.cancelRun('seven', date)],
    ['retried', 'task', (client) => client.cancelTask('seven', date, 'only')],
    ['far', 'run two dags down', (client) => client.cancelRun('seven', date)],
  ])('the retries of "%s" do not undo the cancel of a %s, but a person can', async (id, _, cancel) => {
    const world = await startWorld(app);
    planJobs(world, ({ task }) => (task === 'only' ? forever() : {}));
    await world.start(id, { date });
    await world.seconds(60);

    await cancel(world.client);
    await world.seconds(HOUR);
    expect(field(childJobs(world), 'state')).toEqual(['cancelled']);
    expect((await world.client.run(id, date)).tasks.go.error.message).toContain('does not retry');

    planJobs(world, () => ({}));
    expect((await world.run(id, { date })).state).toBe('succeeded');
  });

  test('retries a run that its own timeout has cancelled', async () => {
    const world = await startWorld(app);
    planJobs(world, ({ task }) => (task === 'only' && childJobs(world).length === 0 ? forever() : {}));

    expect((await world.run('impatient', { date })).state).toBe('succeeded');
    expect(field(childJobs(world), 'state')).toEqual(['cancelled', 'succeeded']);
  });
});
