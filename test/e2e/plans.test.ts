import fc from 'fast-check';
import { expect, test } from 'vitest';
import { dag, waitForJob } from '../../lib/index.js';
import { graphs } from '../model/random-graph.js';
import { assembly, startWorld } from '../support/world.js';
import { field, forever, job, ledger, planJobs } from './jobs.js';

const date = '2026-03-01';
const MARCH = { dag: 'daily', from: '2026-03-01', to: '2026-03-03' };

const eight = (arbitrary) => fc.array(fc.noBias(arbitrary), { minLength: 8, maxLength: 8 });
const samples = fc
  .sample(
    fc.record({
      graph: graphs(8),
      rules: eight(fc.constantFrom('all_success', 'all_success', 'all_done', 'one_failed')),
      options: eight(fc.constantFrom({}, {}, { durable: false })),
      failsFirst: eight(fc.constantFrom(true, false, false)),
      failsAgain: eight(fc.boolean()),
    }),
    { seed: 19, numRuns: 40 },
  )
  .filter(({ graph }) => graph.length > 4)
  .slice(0, 6);

const app = assembly({
  dags: [
    ...samples.map(({ graph, rules, options }, index) => {
      const task = (after, at) => job({ after, ...options[at], ...(after.length > 0 && { triggerRule: rules[at] }) });
      return dag(`random${index}`, {
        tasks: Object.fromEntries(graph.map(({ id, after }, at) => [id, task(after, at)])),
      });
    }),
    dag('detached', { tasks: { start: job({ wait: false }), end: waitForJob({ task: 'start', after: ['start'] }) } }),
    dag('daily', {
      schedule: '@daily',
      timeZone: 'Europe/Berlin',
      params: { region: 'emea' },
      tasks: { load: job(), copy: job({ cancelOnStop: false }) },
    }),
  ],
});

const tasksThat = ({ tasks }, ...plans) => Object.keys(tasks).filter((id) => plans.includes(tasks[id]));

/** Carries out a start as it was previewed, and gives the tasks that got a job. */
async function carryOut(world, { dag, digest }, request = {}) {
  const before = ledger(world).length;
  await world.run(dag, { date, ...request, plan: digest });
  return field(ledger(world).slice(before), 'task').toSorted();
}

test.each(samples.map((sample, index) => [index, sample]))(
  'in random dag %i, a plan names the jobs that start, and no job starts unannounced',
  { tags: 'long' },
  async (index, { failsFirst, failsAgain }) => {
    const world = await startWorld(app);
    const id = `random${index}`;
    const failing = (fails) => planJobs(world, ({ task }) => (fails[task.slice(1)] ? { outcome: 'failed' } : {}));
    failing(failsFirst);
    await world.run(id, { date });

    failing(failsAgain);
    const risky = await world.client.previewStart(id, { date });
    expect(tasksThat(risky, 'start', 'start_if')).toEqual(expect.arrayContaining(await carryOut(world, risky)));

    failing([]);
    for (const request of [{}, { rerunFrom: 't1' }]) {
      const plan = await world.client.previewStart(id, { date, ...request });
      expect(await carryOut(world, plan, request)).toEqual(tasksThat(plan, 'start'));
    }
  },
);

test('a task that did not wait for its job is named once that job is known to have failed', async () => {
  const world = await startWorld(app);
  planJobs(world, () => ({ outcome: 'failed', seconds: 5 }));
  await world.run('detached', { date });
  planJobs(world, () => ({}));

  const plan = await world.client.previewStart('detached', { date });

  expect(plan.tasks).toEqual({ start: 'start', end: 'no_job' });
  expect(await carryOut(world, plan)).toEqual(['start']);
});

test('a start, a mark and a cancel are refused once what was shown no longer holds', async () => {
  const world = await startWorld(app);
  const { client } = world;
  const planChanged = { name: 'PlanChanged' };
  planJobs(world, ({ task }) => (task === 'load' ? { outcome: 'failed' } : {}));
  await world.run('daily', { date });
  const [start, cancel] = [await client.previewStart('daily', { date }), await client.previewCancel('daily', date)];

  await client.mark('daily', date, 'copy', 'failed', 'succeeded');
  await client.mark('daily', date, 'copy', 'failed', 'succeeded');
  const refused = await world.ended(await world.start('daily', { date, plan: start.digest }));
  expect([refused.error, ledger(world).length]).toEqual(['PlanChanged', 2]);
  await expect(client.mark('daily', date, 'load', 'succeeded', 'pending')).rejects.toMatchObject(planChanged);

  planJobs(world, forever);
  await world.start('daily', { date });
  await expect(client.cancelRun('daily', date, cancel.digest)).rejects.toMatchObject(planChanged);
  expect(await client.previewCancel('daily', date)).toMatchObject({ stops: ['load'], leaves: ['copy'] });
});

test('a cancel that the vendor has taken no longer shows the error of an earlier try', async () => {
  const world = await startWorld(app);
  planJobs(world, forever);
  await world.start('daily', { date });
  const waiting = async () => (await world.client.run('daily', date)).tasks.load.waiting;
  world.databricks.fault('cancel', { kind: 'status', status: 503 }, Infinity);
  await world.client.cancelRun('daily', date);
  await world.seconds(5);
  expect((await waiting()).message).toContain('503');

  world.databricks.clearFaults();
  world.databricks.fault('cancel', { kind: 'status', status: 200, body: {} }, Infinity);
  await world.seconds(60);

  expect([ledger(world, { task: 'load' })[0].state, await waiting()]).toEqual(['running', null]);
});

test('a backfill is refused if its dates have got runs since its preview', async () => {
  const world = await startWorld(app);
  const request = { ...MARCH, reprocess: 'completed' };
  const { digest } = await world.client.previewBackfill(request);
  await world.run('daily', { date });

  await expect(world.client.createBackfill({ ...request, plan: digest })).rejects.toMatchObject({
    name: 'PlanChanged',
  });
  expect(await world.client.backfillSummary('daily')).toBeNull();
});

test('a backfill replaces only params that it names, and cannot leave out every task; a bad range is given in local time', async () => {
  const world = await startWorld(app);
  const preview = (more) => world.client.previewBackfill({ ...MARCH, ...more });
  planJobs(world, () => ({ outcome: 'failed' }));
  await world.run('daily', { date, params: { region: 'apac' } });

  await expect(world.client.createBackfill({ ...MARCH, reprocess: 'failed' })).rejects.toMatchObject({
    name: 'ParamsDiffer',
    message: expect.stringContaining('has "apac" for the param region, whose default is "emea"'),
  });
  const asked = { reprocess: 'failed', params: { region: 'emea' } };
  expect((await preview(asked)).warning).toContain('region from "apac" to "emea"');
  expect((await preview({ reprocess: 'failed', params: { region: 'apac' } })).warning).toBeNull();
  await expect(preview({ skip: ['load', 'copy'] })).rejects.toThrow('Every task of dag "daily" is left out');
  await expect(preview({ from: '2062-01-01', to: '2062-01-02' })).rejects.toThrow('2062-01-01T00:00:00+01:00');
});

test('a cancel meant for one backfill leaves the next alone, and dropped dates are counted apart', async () => {
  const world = await startWorld(app);
  const { client } = world;
  planJobs(world, forever);
  const first = await client.createBackfill({ ...MARCH, maxActiveRuns: 1 });
  await world.seconds(5);
  await client.changeBackfill('daily', 'cancel', first.id);
  await world.seconds(60);
  const { dates, neverStarted } = await client.backfill('daily');
  expect([neverStarted, field(dates, 'reason')]).toEqual([2, [null, 'never_started', 'never_started']]);

  await client.createBackfill({ ...MARCH, paused: true });

  await expect(client.changeBackfill('daily', 'cancel', first.id)).rejects.toMatchObject({ name: 'PlanChanged' });
  expect(await client.backfillSummary('daily')).toMatchObject({ state: 'paused', cancelling: false });
});
