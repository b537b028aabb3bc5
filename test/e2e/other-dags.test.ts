import { describe, expect, test } from 'vitest';
import { dag, triggerDag, waitForDag, waitForJob } from '../../lib/index.js';
import { VirtualClock } from '../../lib/local/clock.js';
import { checkBetweenDags } from '../../lib/model/dag/between-dags.js';
import { DatabricksStandIn, runDag } from '../../lib/testing/index.js';
import { assembly, each, startWorld } from '../support/world.js';
import { field, forever, job, ledger, planJobs } from './jobs.js';

const date = '2026-03-01';
const [midnight, six] = [`${date}T00:00:00Z`, `${date}T06:00:00Z`];
const source = dag('source', { schedule: '@daily', tasks: { load: job(), slow: job({ after: ['load'] }) } });
const model = dag('model', {
  schedule: '0 6 * * *',
  tasks: { source: waitForDag({ dag: 'source' }), build: job({ after: ['source'] }) },
});
const marts = dag('marts', { params: { day: '' }, tasks: { mart: job({ parameters: { day: '{{ params.day }}' } }) } });
const publish = dag('publish', {
  schedule: '@daily',
  maxActiveRuns: 3,
  tasks: { go: triggerDag({ dag: 'marts', runParams: { day: '{{ ds }}' } }) },
});
const app = assembly({
  dags: [
    source,
    model,
    marts,
    publish,
    dag('early', { tasks: { only: waitForDag({ dag: 'source', task: 'load', date: '{{ ds | add_days(-1) }}' }) } }),
    dag('ended', { schedule: '@daily', endDate: '2026-03-01', tasks: { load: job() } }),
    dag('after_end', { tasks: { only: waitForDag({ dag: 'ended' }) } }),
    dag('patient', { tasks: { only: waitForDag({ dag: 'marts', timeoutSeconds: 900, ifTimedOut: 'skip' }) } }),
    dag('later', { tasks: { go: triggerDag({ dag: 'marts', wait: false }), end: waitForJob({ task: 'go' }) } }),
  ],
});

const taskOf = async (world, id, task, at = date) => (await world.client.run(id, at)).tasks[task];

describe('waitForDag', () => {
  test('finds the tick of another schedule, does not poll, and goes on within 2 s of its end', async () => {
    const world = await startWorld(app);
    planJobs(world, ({ task }) => ({ seconds: task === 'slow' ? 1200 : 0 }));
    let looks = 0;
    world.engine.intercept = (call, forward) => {
      if (call.kind === 'invoke' && call.payload.state?.task === 'source') looks++;
      return forward();
    };
    await world.start('source', { date });
    const run = await world.run('model', { date });

    expect(run.tasks.source).toMatchObject({ state: 'succeeded', output: { logicalDate: midnight } });
    const ended = Date.parse((await world.client.run('source', date)).endedAt);
    expect(ledger(world, { task: 'build' })[0].startedAt - ended).toBeLessThan(2000);
    expect(looks).toBeLessThanOrEqual(5);
  });

  test('keeps waiting for a run that failed, says why, and goes on once it is mended', async () => {
    const world = await startWorld(app);
    planJobs(world, ({ task }) => (task === 'slow' ? { seconds: 30, outcome: 'failed' } : {}));
    await world.start('source', { date });
    await world.start('model', { date });
    await world.over('source', date);
    await world.seconds(2);
    expect((await taskOf(world, 'model', 'source')).waiting).toMatchObject({
      reason: 'dag',
      message: expect.stringContaining(`ended as failed. To mend it: relatch run source --date ${midnight}`),
    });

    await world.client.mark('source', date, 'slow', 'succeeded');
    await world.seconds(2);
    expect((await taskOf(world, 'model', 'source')).state).toBe('succeeded');
  });

  test("gives the other run's present state as its reason, as soon as that changes", async () => {
    const world = await startWorld(app);
    const reason = async () => (await taskOf(world, 'patient', 'only')).waiting.message;
    planJobs(world, forever);
    await world.start('patient', { date });
    expect(await reason()).toContain('nobody has started');

    await world.start('marts', { date });
    expect(await reason()).toContain('is running');
    world.databricks.finish(ledger(world)[0].id, 'failed');
    await world.over('marts', date);
    expect(await reason()).toContain('has ended as failed');
    await world.start('marts', { date });
    expect(await reason()).toContain('is running');
  });

  test('says that the other dag is paused for just as long as it is', async () => {
    const world = await startWorld(app);
    const tomorrow = '2026-06-16';
    await world.start('model', { date: tomorrow });
    async function reasonOncePaused(paused) {
      await world.client.setPaused('source', paused);
      await world.seconds(2);
      return (await taskOf(world, 'model', 'source', tomorrow)).waiting.message;
    }

    expect(await reasonOncePaused(true)).toContain('whose dag is paused. To go on: relatch resume source');
    expect(await reasonOncePaused(false)).toMatch(/which has not started yet.$/);
  });

  test('waits for one task of another date, while the rest of that run goes on', async () => {
    const world = await startWorld(app);
    planJobs(world, ({ task }) => (task === 'slow' ? forever() : { seconds: 60 }));
    await world.start('source', { date });

    expect((await world.run('early', { date: '2026-03-02' })).state).toBe('succeeded');
    expect((await world.client.run('source', date)).state).toBe('running');
  });

  test('fails at once for a tick that will never run, but waits for one that a backfill has yet to reach', async () => {
    const world = await startWorld(app);
    expect((await world.run('model', { date })).tasks.source.error).toEqual({
      name: 'RunNotScheduled',
      message: expect.stringContaining(`relatch run source --date ${midnight}`),
    });

    planJobs(world, ({ task }) => ({ seconds: task === 'slow' ? 100 : 0 }));
    const range = { from: date, to: '2026-03-03' };
    await world.startMachine('backfill', { dag: 'source', ...range });
    await world.ended(
      await world.startMachine('backfill', { dag: 'model', ...range, reprocess: 'failed', backwards: true }),
    );
    expect((await world.client.backfill('model')).counts).toMatchObject({ succeeded: 3, failed: 0 });
  });

  test('waits for a tick that is still to come', async () => {
    const world = await startWorld(app, { now: '2026-02-28T23:00:00Z', schedules: 'all' });
    await world.start('early', { date: '2026-03-02' });
    expect((await taskOf(world, 'early', 'only', '2026-03-02')).waiting.message).toContain('has not started yet');
    expect((await world.over('early', '2026-03-02')).state).toBe('succeeded');
  });

  test("fails at once for a tick after the other dag's endDate", async () => {
    const world = await startWorld(app, { now: '2026-02-28T23:00:00Z' });
    expect((await world.run('after_end', { date: '2026-03-02' })).tasks.only.error.name).toBe('RunNotScheduled');
  });

  test('is skipped at its timeout if it is told to', async () => {
    const world = await startWorld(app);
    const run = await world.run('patient', { date });
    expect([run.state, run.tasks.only.state, run.seconds]).toEqual(['succeeded', 'skipped', 900]);
  });
});

describe('triggerDag', () => {
  test('starts the run once through a crash, with its params, and ends within 2 s of it', async () => {
    const world = await startWorld(app);
    planJobs(world, () => ({ seconds: 600 }));
    const execution = await world.start('publish', { date });
    world.crash(execution);
    const run = await world.over('publish', date);

    const other = await world.client.run('marts', date);
    expect([run.state, run.tasks.go.output.logicalDate, field(ledger(world), 'day')]).toEqual([
      'succeeded',
      midnight,
      [date],
    ]);
    expect(other).toMatchObject({ startedBy: 'trigger', triggeredBy: { dag: 'publish', task: 'go' } });
    expect(Date.parse(run.endedAt) - Date.parse(other.endedAt)).toBeLessThan(2000);
  });

  test('fails with the run, continues it, and reruns it', async () => {
    const world = await startWorld(app);
    planJobs(world, () => ({ outcome: 'failed' }));
    expect((await world.run('publish', { date })).tasks.go.error).toEqual({
      name: 'TriggeredRunFailed',
      message: expect.stringContaining('Its failed tasks: mart.'),
    });

    planJobs(world, () => ({}));
    expect((await world.run('publish', { date })).state).toBe('succeeded');
    expect((await world.run('publish', { date })).state).toBe('succeeded');
    expect(ledger(world)).toHaveLength(2);
    expect((await world.run('publish', { date, rerun: true })).state).toBe('succeeded');
    expect(ledger(world)).toHaveLength(3);
  });

  test('cancels a run that it started when it is stopped, and leaves one that it joined', async () => {
    const world = await startWorld(app);
    planJobs(world, forever);
    await world.stop(await world.start('publish', { date }));
    expect((await world.over('publish', date)).state).toBe('cancelled');
    expect([(await world.client.run('marts', date)).state, field(ledger(world), 'state')]).toEqual([
      'cancelled',
      ['cancelled'],
    ]);

    const day = '2026-03-02';
    await world.start('marts', { date: day, params: { day } });
    const execution = await world.start('publish', { date: day });
    expect(await taskOf(world, 'publish', 'go', day)).toMatchObject({
      decision: 'attached',
      waiting: { reason: 'dag' },
    });
    await world.stop(execution);
    await world.over('publish', day);
    expect((await world.client.run('marts', day)).state).toBe('running');
  });

  test('waits for a run that takes over 15 minutes to stop', { tags: 'long' }, async () => {
    const world = await startWorld(app, { databricks: { cancelSeconds: 3600 } });
    planJobs(world, forever);
    await world.stop(await world.start('publish', { date }));
    const { go } = (await world.over('publish', date)).tasks;

    expect((await taskOf(world, 'marts', 'mart')).error.name).toBe('OutcomeUnknown');
    expect(go).toMatchObject({ state: 'cancelled', attempts: [{ state: 'cancelled' }] });
  });

  test('fails on a run that has other params', async () => {
    const world = await startWorld(app);
    await world.run('marts', { date, params: { day: 'other' } });
    expect((await world.run('publish', { date })).tasks.go.error.name).toBe('ParamsDiffer');
  });

  test("keeps to the other dag's maxActiveRuns, and a backfill's runs queue last", async () => {
    const world = await startWorld(app);
    planJobs(world, () => ({ seconds: 60 }));
    const backfill = await world.startMachine('backfill', { dag: 'publish', from: date, to: '2026-03-03' });
    await world.start('marts', { date: '2026-05-01', params: { day: 'by hand' } });
    await world.ended(backfill);

    expect(field(ledger(world), 'day').indexOf('by hand')).toBe(1);
    expect(ledger(world)).toHaveLength(4);
  });

  test('with wait: false leaves the end to waitForJob, and a lost wake to the sweeper', async () => {
    const world = await startWorld(app, { schedules: 'sweep' });
    await world.seconds(1);
    world.engine.intercept = (call, forward) => (call.action === 'SendTaskSuccess' ? { payload: {} } : forward());
    await world.start('later', { date });
    world.engine.intercept = undefined;
    expect(each(await world.client.run('later', date), 'state')).toEqual({ go: 'succeeded', end: 'running' });
    expect((await world.over('later', date)).state).toBe('succeeded');
  });
});

test.each([
  [{ a: waitForDag({ dag: 'nope' }) }, 'There is no dag "nope"'],
  [{ a: waitForDag({ dag: 'source', task: 'nope' }) }, 'has no task "nope"'],
  [{ a: waitForDag({ dag: 'source', date: 'soon' }) }, 'soon'],
  [{ a: triggerDag({ dag: 'marts', runParams: { typo: '{{ ds }}' } }) }, 'has no param "typo"'],
  [{ a: waitForDag({ dag: 'mine' }) }, 'the run of mine waits for mine.a waits for the run of mine'],
  [{ a: waitForDag({ dag: 'theirs', date: '{{ ds }}' }) }, 'could never end'],
  [{ a: triggerDag({ dag: 'theirs' }) }, 'could never end'],
  [{ a: triggerDag({ dag: 'mine', wait: false, date: '{{ ds | add_days(1) }}' }) }, 'mine triggers mine'],
  [{ a: triggerDag({ dag: 'theirs', wait: false }) }, undefined],
  [{ a: waitForDag({ dag: 'mine', date: '{{ ds | add_days(-1) }}' }) }, undefined],
])('synthesis refuses a wait that could never end, and no other (%#)', (tasks, refusal) => {
  const theirs = dag('theirs', { tasks: { back: waitForDag({ dag: 'mine' }) } });
  const check = () => checkBetweenDags([source, marts, dag('mine', { tasks }), theirs]);
  if (refusal) expect(check).toThrow(refusal);
  else expect(check).not.toThrow();
});

test('runDag runs the dags that one waits for and triggers', async () => {
  const clock = new VirtualClock(Date.parse('2026-06-15T12:00:00Z'));
  const databricks = await DatabricksStandIn.start({ now: () => clock.now() });
  const all = dag('all', {
    tasks: { model: waitForDag({ dag: 'model' }), go: triggerDag({ dag: 'marts', after: ['model'] }) },
  });
  const credentials = { databricks: databricks.credentials };

  const run = await runDag(all, { date: `${date} 09:00`, with: [source, model, marts], credentials, clock }).finally(
    () => databricks.close(),
  );

  expect(run.state).toBe('succeeded');
  expect(run.otherRuns.map(({ dag, logicalDate, state }) => [dag, logicalDate, state])).toEqual([
    ['source', midnight, 'succeeded'],
    ['model', six, 'succeeded'],
    ['marts', `${date}T09:00:00Z`, 'succeeded'],
  ]);
});

test.each(['marts', 'source'])(
  'a start of a bare date is refused if "%s" has a run at another time of that day',
  async (id) => {
    const world = await startWorld(app);
    await world.run(id, { date: six });

    expect(await world.ended(await world.start(id, { date }))).toMatchObject({
      error: 'InvalidDate',
      result: expect.stringContaining(`To continue or repeat that, give ${six}. For one more run, give ${midnight}.`),
    });
    expect((await world.run(id, { date: midnight })).logicalDate).toBe(midnight);
  },
);
