import { describe, expect, test } from 'vitest';
import { airbyteSync, dag, waitForDag } from '../../lib/index.js';
import { assembly, CONNECTION, each, startWorld } from '../support/world.js';
import { field, forever, job, ledger, planJobs } from './jobs.js';

const date = '2026-03-01';
const app = assembly({
  dags: [
    dag('crossed', { tasks: { a: job(), b: job(), both: job({ after: ['a', 'b'] }), right: job({ after: ['b'] }) } }),
    dag('ordered', { schedule: '@daily', maxActiveRuns: 2, tasks: { only: job() } }),
    dag('later', { tasks: { only: waitForDag({ dag: 'ordered' }), build: job({ after: ['only'] }) } }),
    dag('sync', {
      schedule: '@daily',
      maxActiveRuns: 4,
      tasks: { only: airbyteSync({ connectionId: CONNECTION, pollSeconds: 5 }) },
    }),
    dag('retried', {
      tasks: { first: job({ retries: 2, retryDelaySeconds: 600 }), second: job({ after: ['first'] }) },
    }),
  ],
});

const waitingIn = async (world, id, day = date) => each(await world.client.run(id, day), 'waiting');
const isCall = (call, op) => call.kind === 'invoke' && call.payload.op === op;

/** A run that is parked until another dag's has ended. */
async function behindOtherRun(intercept?) {
  const world = await startWorld(app);
  world.engine.intercept = intercept;
  planJobs(world, ({ dag }) => (dag === 'ordered' ? forever() : {}));
  await world.start('ordered', { date });
  await world.start('later', { date });
  /** Ends the first run's job, and gives the seconds from that run's end to the second job's start. */
  const release = async () => {
    world.databricks.finish(ledger(world)[0].id);
    const [first, second] = [await world.over('ordered', date), await world.over('later', date)];
    expect([first.state, second.state, ledger(world).length]).toEqual(['succeeded', 'succeeded', 2]);
    return (ledger(world)[1].startedAt - Date.parse(first.endedAt)) / 1000;
  };
  return { world, release };
}

describe('a parked wait', () => {
  test('of 20 minutes takes at most 15 transitions, and ends within 2 s of the end that it waits for', async () => {
    const steps = [];
    const { world, release } = await behindOtherRun((call, forward) => {
      const { op, state, waiter } = call.kind === 'invoke' ? call.payload : {};
      if ((state ?? waiter)?.dag === 'later' && (state ?? waiter).task === 'only') steps.push(op);
      return forward();
    });
    await world.seconds(20 * 60);
    expect((await waitingIn(world, 'later')).only).toMatchObject({
      reason: 'dag',
      message: expect.stringContaining(`"ordered" for ${date}`),
    });
    world.databricks.finish(ledger(world)[0].id);
    await world.over('ordered', date);

    // Each step is followed by a Choice.
    expect(steps.length + steps.filter((op) => op === 'step').length).toBeLessThanOrEqual(15);
    expect(steps).toContain('park');
    expect(await release()).toBeLessThan(2);
  });

  test('whose wake is lost ends at its timeout', async () => {
    const tokens = new Set();
    const { release } = await behindOtherRun((call, forward) => {
      if (isCall(call, 'park')) tokens.add(call.payload.token);
      return call.action === 'SendTaskSuccess' && tokens.has(call.input.taskToken) ? {} : forward();
    });

    const delay = await release();
    expect([delay > 2, delay <= 421]).toEqual([true, true]);
  });

  test('is not missed by a wake that comes before its token is stored', async () => {
    const { release } = await behindOtherRun(async (call, forward) => {
      if (isCall(call, 'park')) await call.sleep(20_000);
      return forward();
    });

    expect(await release()).toBeLessThan(21);
  });

  test('for an upstream task needs no execution, and is ended by that task', async () => {
    const world = await startWorld(app);
    for (const [day, slow] of [
      [date, 'a'],
      ['2026-03-02', 'b'],
    ]) {
      planJobs(world, ({ task }) => ({ seconds: task === slow ? 100 : 0 }));
      await world.start('crossed', { date: day });
      await world.seconds(50);
      expect((await waitingIn(world, 'crossed', day)).both).toMatchObject({
        reason: 'upstream',
        message: `The end of ${slow}.`,
      });
      expect((await world.client.run('crossed', day)).tasks.both.execution).toBeNull();

      const { tasks } = await world.over('crossed', day);
      expect(Date.parse(tasks.both.attempts[0].startedAt) - Date.parse(tasks[slow].attempts[0].endedAt)).toBeLessThan(
        30_000,
      );
    }
  });

  test('for a turn on an Airbyte connection is served by logical date, whatever the order of arrival', {
    tags: 'long',
  }, async () => {
    const world = await startWorld(app);
    world.airbyte.plan = () => ({ seconds: 600 });
    const days = ['2026-03-04', '2026-03-03', '2026-03-01', '2026-03-02'];
    for (const day of days) await world.start('sync', { date: day });
    expect((await waitingIn(world, 'sync')).only).toMatchObject({ reason: 'turn', until: expect.any(String) });

    const jobs = [];
    for (const day of days) jobs.push((await world.over('sync', day)).tasks.only.jobId);
    const ids = field(world.airbyte.jobs, 'id');
    expect(jobs).toEqual([ids[0], ids[3], ids[1], ids[2]]);
    const gaps = world.airbyte.jobs.slice(1).map((next, index) => next.startedAt - world.airbyte.jobs[index].endedAt);
    expect(Math.max(...gaps)).toBeLessThanOrEqual(7000);
  });
});

test('a task says that it waits for a retry, for a vendor and for an old job, and a run what it is queued behind', async () => {
  const world = await startWorld(app);
  planJobs(world, () => ({ outcome: 'failed' }));
  await world.start('retried', { date });
  await world.seconds(30);
  const { first, second } = await waitingIn(world, 'retried');
  expect(first).toMatchObject({ reason: 'retry_delay', message: 'The delay before retry 1 of 2.' });
  expect([Date.parse(first.until) > world.clock.now(), second.reason]).toEqual([true, 'upstream']);

  planJobs(world, forever);
  await world.seconds(600);
  expect((await waitingIn(world, 'retried')).first).toBeNull();
  const outage = world.databricks.fault('status', { kind: 'status', status: 503 }, Infinity);
  await world.seconds(120);
  expect((await waitingIn(world, 'retried')).first).toMatchObject({
    reason: 'vendor',
    message: expect.stringContaining('503'),
  });
  await outage.release();

  world.engine.intercept = (call, forward) => (call.kind === 'event' ? undefined : forward());
  world.engine.failExecution((await world.client.run('retried', date)).execution);
  await world.start('retried', { date, rerun: true });
  expect((await waitingIn(world, 'retried')).first).toMatchObject({ reason: 'old_job' });

  for (const day of [date, '2026-03-02', '2026-03-03']) await world.start('ordered', { date: day });
  expect((await world.client.run('ordered', '2026-03-03')).waiting).toMatchObject({
    reason: 'queue',
    message: expect.stringMatching(/maxActiveRuns.*2026-03-01.*2026-03-02/),
  });
});

describe('the execution of a task', () => {
  const children = (world) =>
    world.engine.executions().filter(({ stateMachineArn }) => stateMachineArn.endsWith('-job'));

  test('fails if the task does, aborts no sibling and is not started again', async () => {
    const world = await startWorld(app);
    planJobs(world, ({ task }) => (task === 'a' ? { outcome: 'failed' } : { seconds: 60 }));

    const run = await world.run('crossed', { date });

    expect(each(run, 'state')).toEqual({ a: 'failed', b: 'succeeded', both: 'upstream_failed', right: 'succeeded' });
    expect(await world.describe(run.tasks.a.execution)).toMatchObject({
      status: 'FAILED',
      error: 'Relatch.TaskFailed',
    });
    expect(field(children(world), 'status').sort()).toEqual(['FAILED', 'SUCCEEDED', 'SUCCEEDED']);
    expect(run.tasks.a.execution).toMatch(/:crossed\.a\.20260301T000000Z\.\w+$/);
  });

  test('is started again if it crashed, under the same execution of the run', async () => {
    const world = await startWorld(app);
    planJobs(world, () => ({ seconds: 60 }));
    const execution = await world.start('retried', { date });

    for (let crash = 0; crash < 3; crash++) {
      world.engine.failExecution(children(world).at(-1).executionArn);
      await world.seconds(10);
    }

    expect((await world.ended(execution)).status).toBe('SUCCEEDED');
    expect(field(ledger(world), 'task')).toEqual(['first', 'second']);
  });
});
