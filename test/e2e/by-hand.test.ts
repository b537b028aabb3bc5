import { expect, test } from 'vitest';
import { dag } from '../../lib/index.js';
import { assembly, each, NOW, startWorld } from '../support/world.js';
import { field, forever, job, ledger, mostAtOnce, planJobs } from './jobs.js';

const date = '2026-03-01';
const app = assembly({
  dags: [
    dag('orders', {
      schedule: '0 6 * * *',
      timeZone: 'Europe/Berlin',
      params: { region: 'emea' },
      tasks: {
        load: job({ parameters: { region: '{{ params.region }}' } }),
        model: job({ after: ['load'] }),
        score: job({ after: ['model'] }),
      },
    }),
    dag('fresh', { tasks: { only: job({ durable: false }) } }),
  ],
});

const failing = (id) => (job) => ({ seconds: 5, outcome: job.task === id ? 'failed' : 'succeeded' });
const healthy = () => ({ seconds: 5 });
const tasksRun = (world) => field(ledger(world), 'task');

async function failedAtModel() {
  const world = await startWorld(app);
  planJobs(world, failing('model'));
  const execution = await world.start('orders', { date, params: { region: 'apac' } });
  await world.ended(execution);
  planJobs(world, healthy);
  return { world, execution };
}

test.each([[{}], [{ Comment: 'Insert your JSON here' }]])(
  'a console start with %j runs this instant',
  async (input) => {
    const world = await startWorld(app);

    const ended = await world.ended(await world.start('orders', input));

    expect(ended).toMatchObject({ status: 'SUCCEEDED', result: { logicalDate: NOW, state: 'succeeded' } });
  },
);

test('every way to type a date reaches the same run', async () => {
  const world = await startWorld(app);
  const forms = [
    '2026-03-01',
    '2026/03/01',
    '20260301',
    20260301,
    ' 2026-03-01 06:00 ',
    '2026-03-01T06:00+01:00',
    '2026-03-01T05:00:00Z',
  ];
  for (const date of forms) await world.ended(await world.start('orders', { date }));

  expect(field(ledger(world), 'date')).toEqual(Array(3).fill('2026-03-01T05:00:00Z'));
});

test.each([
  [{ dat: date }, 'InvalidInput', /"dat"; the keys are date, run, key, params, rerun, rerunFrom, action/],
  [{ action: 'halt' }, 'InvalidInput', /pause, resume, mark, retry or cancel/],
  [{ rerun: true }, 'InvalidInput', /needs a date/],
  [[], 'InvalidInput', /JSON object/],
  [{ date: '03/01/2026' }, 'InvalidDate', /March|ambiguous/],
  [{ params: { regoin: 'x' } }, 'InvalidParams', /region/],
  [{ params: { region: 1 } }, 'InvalidParams', /a string/],
  [{ date, rerunFrom: 'nope' }, 'UnknownTask', /load, model, score/],
  [{ date, rerunFrom: 'load' }, 'UnknownRun', /no run/],
  [{ action: 'mark', date, task: 'load', state: 'succeeded' }, 'UnknownRun', /no run/],
])('the input %j fails at once and starts nothing', async (input, error, message) => {
  const world = await startWorld(app);

  const ended = await world.describe(await world.start('orders', input));

  expect(ended).toEqual({ status: 'FAILED', error, result: expect.stringMatching(message) });
  expect([ledger(world), (await world.client.runs('orders')).runs]).toEqual([[], []]);
});

test('a failed run’s cause gives each task’s state, job id, link and error', async () => {
  const { world, execution } = await failedAtModel();

  const { error, result } = await world.describe(execution);

  expect(error).toBe('RunFailed');
  expect(each(result, 'state')).toEqual({ load: 'succeeded', model: 'failed', score: 'upstream_failed' });
  expect(result.tasks.model).toMatchObject({
    jobId: ledger(world)[1].id,
    url: expect.stringMatching(/^http/),
    error: { name: 'JobFailed' },
  });
});

test('starting a failed run’s date again continues it, with its params', async () => {
  const { world } = await failedAtModel();

  const run = await world.run('orders', { date });

  expect(run).toMatchObject({ state: 'succeeded', params: { region: 'apac' } });
  expect(each(run, 'decision')).toEqual({ load: 'already_succeeded', model: 'resubmitted', score: 'submitted' });
  expect(tasksRun(world)).toEqual(['load', 'model', 'model', 'score']);
});

test('other params need a rerun', async () => {
  const { world } = await failedAtModel();
  const params = { region: 'amer' };

  expect((await world.describe(await world.start('orders', { date, params }))).error).toBe('ParamsDiffer');
  const run = await world.run('orders', { date, params, rerun: true });

  expect(each(run, 'decision')).toEqual({ load: 'submitted', model: 'submitted', score: 'submitted' });
  expect(field(ledger(world, { task: 'load' }), 'region')).toEqual(['apac', 'amer']);
});

test('Redrive continues a failed run, as often as it fails', async () => {
  const { world, execution } = await failedAtModel();
  planJobs(world, failing('score'));
  await world.redrive(execution);
  expect((await world.ended(execution)).error).toBe('RunFailed');
  planJobs(world, healthy);

  await world.redrive(execution);

  expect((await world.ended(execution)).status).toBe('SUCCEEDED');
  expect(tasksRun(world)).toEqual(['load', 'model', 'model', 'score', 'score']);
});

test('Redrive of a rerun continues it and does not rerun again', async () => {
  const { world } = await failedAtModel();
  planJobs(world, failing('score'));
  const rerun = await world.start('orders', { date, rerun: true });
  await world.ended(rerun);
  planJobs(world, healthy);

  await world.redrive(rerun);
  await world.ended(rerun);

  expect(tasksRun(world).slice(2)).toEqual(['load', 'model', 'score', 'score']);
});

test('rerunFrom repeats one task and what follows it', async () => {
  const world = await startWorld(app);
  await world.run('orders', { date });

  const run = await world.run('orders', { date, rerunFrom: 'model' });

  expect(tasksRun(world)).toEqual(['load', 'model', 'score', 'model', 'score']);
  expect(field(run.tasks.model.attempts, 'jobId')).toEqual(field(ledger(world, { task: 'model' }), 'id'));
});

test('a second start points to the live one, and a rerun of it is refused', async () => {
  const world = await startWorld(app);
  planJobs(world, forever);
  const first = await world.start('orders', { date });

  const second = await world.describe(await world.start('orders', { date }));
  const rerun = await world.describe(await world.start('orders', { date, rerun: true }));

  expect(second).toMatchObject({ status: 'SUCCEEDED', result: { state: 'running', execution: first } });
  expect(rerun.error).toBe('RunInProgress');
  expect(ledger(world)).toHaveLength(1);
});

test('fifty starts at once make one job', async () => {
  const world = await startWorld(app);
  planJobs(world, () => ({ seconds: 30 }));

  await Promise.all(Array.from({ length: 50 }, () => world.start('orders', { date })));

  expect((await world.over('orders', date)).state).toBe('succeeded');
  expect(tasksRun(world)).toEqual(['load', 'model', 'score']);
});

test('runs over maxActiveRuns queue with no execution, and start oldest first', { tags: 'long' }, async () => {
  const world = await startWorld(app);
  planJobs(world, () => ({ seconds: 60 }));
  for (const day of ['05', '03', '04', '02']) await world.start('orders', { date: `2026-03-${day}` });
  const live = world.engine.executions().filter(({ status }) => status === 'RUNNING');

  expect(live).toHaveLength(2);
  await world.over('orders', '2026-03-04');
  expect(ledger(world, { task: 'load' }).map(({ date }) => date.slice(8, 10))).toEqual(['05', '02', '03', '04']);
  expect(mostAtOnce(ledger(world))).toBe(1);
});

test('a marked task stays settled, and the run goes on from it', async () => {
  const { world } = await failedAtModel();

  const marked = await world.describe(
    await world.start('orders', { action: 'mark', date, task: 'model', state: 'succeeded' }),
  );
  const run = await world.run('orders', { date });

  expect(marked.result).toMatchObject({
    state: 'failed',
    tasks: { model: { state: 'succeeded', decision: 'marked', error: null } },
  });
  expect(run).toMatchObject({ state: 'succeeded', tasks: { model: { decision: 'marked' } } });
  expect(tasksRun(world)).toEqual(['load', 'model', 'score']);
});

test('a mark changes the outcome of a run that is over, and a task marked failed runs again', async () => {
  const world = await startWorld(app);
  planJobs(world, failing('score'));
  await world.run('orders', { date });
  planJobs(world, healthy);

  expect((await world.client.mark('orders', date, 'score', 'succeeded')).state).toBe('succeeded');
  expect((await world.client.mark('orders', date, 'load', 'failed')).state).toBe('failed');
  expect((await world.run('orders', { date })).state).toBe('succeeded');
  expect(tasksRun(world)).toEqual(['load', 'model', 'score', 'load']);
});

test('a running task cannot be marked, and one that has not begun can', async () => {
  const world = await startWorld(app);
  planJobs(world, () => ({ seconds: 60 }));
  await world.start('orders', { date });

  await expect(world.client.mark('orders', date, 'load', 'succeeded')).rejects.toMatchObject({ name: 'RunInProgress' });
  await world.client.mark('orders', date, 'model', 'succeeded');

  expect((await world.over('orders', date)).state).toBe('succeeded');
  expect(tasksRun(world)).toEqual(['load', 'score']);
});

test('durable: false submits afresh once for each start, but not for a crash', async () => {
  const world = await startWorld(app);
  planJobs(world, () => ({ seconds: 60 }));
  world.crash(await world.start('fresh', { date }));
  await world.over('fresh', date);
  expect(ledger(world)).toHaveLength(1);

  expect((await world.run('fresh', { date })).tasks.only.decision).toBe('submitted');
  expect(ledger(world)).toHaveLength(2);
});
