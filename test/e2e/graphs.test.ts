import fc from 'fast-check';
import { expect, test } from 'vitest';
import { dag, snowflakeSql, waitForJob } from '../../lib/index.js';
import { dependsOn, graphs } from '../model/random-graph.js';
import { assembly, each, startWorld } from '../support/world.js';
import { field, forever, job, ledger, planJobs } from './jobs.js';

const date = '2026-03-01';
const fates = fc.array(
  fc.record({ seconds: fc.noBias(fc.integer({ min: 100, max: 900 })), die: fc.noBias(fc.nat(5)) }),
  {
    minLength: 8,
    maxLength: 8,
  },
);
const samples = fc
  .sample(fc.tuple(graphs(8), fates), { seed: 11, numRuns: 60 })
  .filter(([graph]) => graph.length > 4)
  .slice(0, 12);

const app = assembly({
  vars: { stage: 'landing' },
  dags: [
    ...samples.map(([graph], index) =>
      dag(`random${index}`, {
        tasks: Object.fromEntries(graph.map(({ id, after }) => [id, job({ after, pollSeconds: 20 })])),
      }),
    ),
    dag('rules', {
      tasks: {
        load: job(),
        model: job({ after: ['load'] }),
        report: job({ after: ['model'] }),
        tidy: job({ after: ['model'], triggerRule: 'all_done' }),
        rescue: job({ after: ['load'], triggerRule: 'one_failed' }),
        page: job({ after: ['rescue'] }),
      },
    }),
    dag('detached', {
      tasks: {
        start: job({ wait: false }),
        meanwhile: job({ after: ['start'], parameters: { of: '{{ tasks.start.jobId }}' } }),
        end: waitForJob({ task: 'start', after: ['meanwhile'] }),
      },
    }),
    dag('values', {
      schedule: '0 6 * * *',
      tasks: {
        constructor: snowflakeSql({ sql: 'SELECT 1' }),
        use: job({
          after: ['constructor'],
          parameters: {
            q: '{{ tasks.constructor.output.queryIds }}',
            stage: '{{ vars.stage }}',
            from: '{{ data_interval_start }}',
          },
        }),
        missing: job({ after: ['constructor'], parameters: { x: '{{ tasks.constructor.output.nope }}' } }),
      },
    }),
    dag('past', { maxActiveRuns: 3, tasks: { first: job(), inOrder: job({ after: ['first'], dependsOnPast: true }) } }),
    dag('retrying', { tasks: { only: job({ retries: 2, retryDelaySeconds: 300 }) } }),
  ],
});

test('on random graphs a task waits for its own upstream tasks and no other, and a failure stops no sibling', {
  tags: 'long',
}, async () => {
  const world = await startWorld(app);
  const fateOf = (index, task) => samples[index][1][Number(task.slice(1))];
  planJobs(world, ({ dag, task }) => {
    const { seconds, die } = fateOf(Number(dag.slice(6)), task);
    return { seconds, outcome: die === 0 ? 'failed' : 'succeeded' };
  });
  const began = world.clock.now();
  for (const index of samples.keys()) await world.start(`random${index}`, { date });
  await world.seconds(8 * 1000);

  for (const [index, [graph]] of samples.entries()) {
    const states = each(await world.client.run(`random${index}`, date), 'state');
    const jobOf = (task) => ledger(world, { dag: `random${index}`, task });
    for (const { id, after } of graph) {
      if (graph.some((other) => dependsOn(graph, id, other.id) && fateOf(index, other.id).die === 0)) {
        expect([states[id], jobOf(id)]).toEqual(['upstream_failed', []]);
        continue;
      }
      const outcome = fateOf(index, id).die === 0 ? 'failed' : 'succeeded';
      expect([states[id], field(jobOf(id), 'state')]).toEqual([outcome, [outcome]]);
      const free = Math.max(began, ...after.map((upstream) => jobOf(upstream)[0].endedAt));
      // One poll to notice the end. Every other job takes longer than that.
      expect(jobOf(id)[0].startedAt - free).toBeGreaterThanOrEqual(0);
      expect(jobOf(id)[0].startedAt - free).toBeLessThanOrEqual(80_000);
    }
  }
  expect(field(ledger(world), 'state')).toContain('failed');
});

test('after a failure, all_done and one_failed tasks run, and the run still fails', async () => {
  const world = await startWorld(app);
  planJobs(world, ({ task }) => ({ outcome: task === 'load' ? 'failed' : 'succeeded' }));

  const run = await world.run('rules', { date });

  expect(run.state).toBe('failed');
  expect(each(run, 'state')).toEqual({
    load: 'failed',
    model: 'upstream_failed',
    report: 'upstream_failed',
    tidy: 'succeeded',
    rescue: 'succeeded',
    page: 'succeeded',
  });
});

test('with no failure, a one_failed task and what follows it are skipped, and the run succeeds', async () => {
  const world = await startWorld(app);

  const run = await world.run('rules', { date });

  expect(run).toMatchObject({
    state: 'succeeded',
    tasks: { rescue: { state: 'skipped' }, page: { state: 'skipped' } },
  });
  expect(field(ledger(world), 'task').sort()).toEqual(['load', 'model', 'report', 'tidy']);
});

test('a failed job is retried after its delay until the retries are spent, and its ids stay visible', async () => {
  const world = await startWorld(app);
  planJobs(world, () => ({ seconds: 10, outcome: 'failed' }));

  const { tasks } = await world.run('retrying', { date });

  const jobs = ledger(world);
  expect(tasks.only).toMatchObject({ state: 'failed', decision: 'resubmitted', jobId: jobs[2].id });
  expect(field(tasks.only.attempts, 'jobId')).toEqual(field(jobs, 'id'));
  expect(jobs[1].startedAt - jobs[0].endedAt).toBeGreaterThanOrEqual(300_000);
});

test('a task with wait: false ends at once, and waitForJob ends with its job', async () => {
  const world = await startWorld(app);
  planJobs(world, ({ task }) => (task === 'start' ? { seconds: 600 } : {}));
  await world.start('detached', { date });

  expect(each(await world.client.run('detached', date), 'state')).toEqual({
    start: 'succeeded',
    meanwhile: 'succeeded',
    end: 'running',
  });
  const run = await world.over('detached', date);
  const [started, meanwhile] = ledger(world);
  expect(run).toMatchObject({ state: 'succeeded', tasks: { end: { jobId: started.id } } });
  expect([started.state, meanwhile.of, ledger(world).length]).toEqual(['succeeded', started.id, 2]);
});

test('continuing a run whose awaited job failed starts that job again, and no other', async () => {
  const world = await startWorld(app);
  planJobs(world, ({ task }) => (task === 'start' ? { seconds: 60, outcome: 'failed' } : {}));
  expect((await world.run('detached', { date })).tasks.end.state).toBe('failed');
  planJobs(world, () => ({ seconds: 60 }));

  const run = await world.run('detached', { date });

  expect(field(ledger(world), 'task')).toEqual(['start', 'meanwhile', 'start']);
  expect(run).toMatchObject({ state: 'succeeded', tasks: { end: { jobId: ledger(world)[2].id } } });
});

test('a stop cancels a job that its task no longer waits for', async () => {
  const world = await startWorld(app);
  planJobs(world, ({ task }) => (task === 'start' ? forever() : {}));
  await world.stop(await world.start('detached', { date }));

  expect((await world.over('detached', date)).state).toBe('cancelled');
  expect(field(ledger(world), 'state')).toEqual(['cancelled', 'succeeded']);
});

test('templates reach upstream outputs, vars and the tick before; a missing output fails its task with no job', async () => {
  const world = await startWorld(app);

  const run = await world.run('values', { date });

  expect(ledger(world)).toMatchObject([{ task: 'use', stage: 'landing', from: '2026-02-28T06:00:00Z' }]);
  expect(JSON.parse(ledger(world)[0].q)).toEqual([world.snowflake.jobs[0].id]);
  expect(run.tasks.missing).toMatchObject({ state: 'failed', error: { name: 'InvalidTemplate' } });
});

test('dependsOnPast keeps a task in date order while the rest of the runs overlap', async () => {
  const world = await startWorld(app);
  planJobs(world, ({ task, date }) => ({ seconds: task === 'first' && date.startsWith('2026-03-01') ? 900 : 30 }));
  const dates = ['2026-03-01', '2026-03-02', '2026-03-03'];
  for (const date of dates) await world.start('past', { date });

  expect((await world.over('past', dates[2])).state).toBe('succeeded');
  const inOrder = ledger(world, { task: 'inOrder' });
  expect(field(inOrder, 'date')).toEqual(dates.map((day) => `${day}T00:00:00Z`));
  expect(inOrder[2].startedAt).toBeGreaterThanOrEqual(inOrder[1].endedAt);
  expect(new Set(field(ledger(world, { task: 'first' }), 'startedAt')).size).toBe(1);
});

test('a job that waitForJob sees succeed while the run is being stopped is not started again', async () => {
  const world = await startWorld(app);
  planJobs(world, ({ task }) => (task === 'start' ? forever() : {}));
  const execution = await world.start('detached', { date });
  const [{ id }] = ledger(world);
  let polls = 0;
  // The watcher's poll is under way when the stop comes, and is answered before the poll that the stop makes.
  world.engine.intercept = (call, forward) =>
    call.kind === 'fetch' && ++polls <= 2 ? call.sleep(polls * 2000).then(forward) : forward();
  await world.clock.runUntil(() => polls === 1);
  await world.stop(execution);
  world.databricks.finish(id);
  await world.over('detached', date);
  planJobs(world, () => ({}));

  expect((await world.run('detached', { date })).state).toBe('succeeded');
  expect(field(ledger(world, { task: 'start' }), 'id')).toEqual([id]);
});
