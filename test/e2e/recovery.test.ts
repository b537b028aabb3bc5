import { expect, test } from 'vitest';
import { dag } from '../../lib/index.js';
import { AwsError } from '../../lib/local/engine.js';
import { assembly, each, startWorld } from '../support/world.js';
import { field, forever, job, ledger, logged, loseEvents, planJobs } from './jobs.js';

const date = '2026-03-01';
const app = assembly({
  dags: [
    dag('pair', { tasks: { left: job(), right: job() } }),
    dag('chain', { tasks: { a: job(), b: job({ after: ['a'] }), c: job({ after: ['b'] }) } }),
    dag('wide', { maxActiveRuns: 20, tasks: { only: job() } }),
    dag('long', { tasks: { only: job({ pollSeconds: 10 }) } }),
  ],
});
const changed = assembly({
  dags: [dag('chain', { tasks: { c: job(), b: job({ after: ['c'] }), added: job({ after: ['b'] }) } })],
});

async function running(dag, options?) {
  const world = await startWorld(app, options);
  planJobs(world, forever);
  return { world, execution: await world.start(dag, { date }) };
}

function finishAll(world) {
  planJobs(world, () => ({}));
  for (const { id } of ledger(world)) world.databricks.finish(id);
}

test('a crashed run restarts at once, cancels nothing and repeats no failed job', async () => {
  const { world, execution } = await running('pair');
  world.databricks.finish(ledger(world, { task: 'left' })[0].id, 'failed');
  await world.seconds(60);

  world.crash(execution);
  await world.seconds(1);

  expect((await world.client.run('pair', date)).tasks.right.decision).toBe('reconnected');
  finishAll(world);
  expect(each(await world.over('pair', date), 'state')).toEqual({ left: 'failed', right: 'succeeded' });
  expect([ledger(world).length, world.databricks.count('cancel')]).toEqual([2, 0]);
});

test("the death of a run's own execution touches no task, however often it happens", async () => {
  const { world } = await running('chain', { schedules: 'sweep' });
  for (let crashes = 0; crashes < 8; crashes++) {
    world.engine.failExecution((await world.client.run('chain', date)).execution);
    await world.seconds(crashes < 3 ? 1 : 600);
  }
  const { execution } = await world.client.run('chain', date);
  finishAll(world);

  const { result } = await world.ended(execution);
  expect(each(result, 'decision')).toEqual({ a: 'submitted', b: 'submitted', c: 'submitted' });
});

test.each([
  ['advance', (call) => call.payload?.op === 'advance'],
  ["start of a task's execution", (call) => call.action === 'StartExecution' && call.input.name?.startsWith('chain.')],
  ["wake of the run's execution", (call) => call.action === 'SendTaskSuccess'],
])('if every %s is lost for a while, that costs only time', async (_, isLost) => {
  const { world, execution } = await running('chain', { schedules: 'sweep' });
  finishAll(world);
  world.engine.intercept = (call, forward) => (isLost(call) ? { payload: {} } : forward());
  await world.seconds(400);
  world.engine.intercept = undefined;
  await world.seconds(600);

  expect((await world.describe(execution)).result).toMatchObject({ state: 'succeeded' });
  expect(field(ledger(world), 'task')).toEqual(['a', 'b', 'c']);
});

test('no further task starts after a stop whose event is lost', async () => {
  const { world, execution } = await running('chain');
  loseEvents(world);
  await world.stop(execution);
  finishAll(world);

  expect([(await world.over('chain', date)).state, field(ledger(world), 'task')]).toEqual(['cancelled', ['a']]);
});

test('the sweeper restarts a crashed run whose event was lost, from the index and with no scan', async () => {
  const { world, execution } = await running('chain', { schedules: 'sweep' });
  loseEvents(world);
  world.crash(execution);
  finishAll(world);

  const run = await world.over('chain', date);

  expect(each(run, 'decision')).toEqual({ a: 'already_succeeded', b: 'submitted', c: 'submitted' });
  expect(world.engine.counters.calls).not.toHaveProperty('dynamodb:Scan');
});

async function twentyRunning() {
  const world = await startWorld(app);
  planJobs(world, forever);
  const dates = Array.from({ length: 20 }, (_, index) => `2026-03-${index + 10}`);
  const executions = [];
  for (const date of dates) executions.push(await world.start('wide', { date }));
  loseEvents(world);
  world.crash(executions[0]);
  await world.stop(executions[1]);
  const decisions = () =>
    Promise.all(dates.map(async (date) => (await world.client.run('wide', date)).tasks.only.decision));
  return { world, decisions };
}

const ONE_RESTARTED = ['reconnected', ...Array(19).fill('submitted')];
const ONE_CANCELLED = ['running', 'cancelled', ...Array(18).fill('running')];

test('a sweep lists a busy dag once, and asks only about the runs that are not running', { tags: 'long' }, async () => {
  const { world, decisions } = await twentyRunning();

  await world.client.sweep();
  await world.seconds(5);

  expect(world.engine.counters.calls).toMatchObject({ 'states:ListExecutions': 1, 'states:DescribeExecution': 2 });
  expect([await decisions(), field(ledger(world), 'state')]).toEqual([ONE_RESTARTED, ONE_CANCELLED]);
});

test.each([
  ['lags', () => ({ executions: [] })],
  ['is refused', () => Promise.reject(new AwsError('AccessDeniedException', 'No.'))],
])(
  'a sweep whose listing %s asks about each run, and takes no live one for dead',
  { tags: 'long' },
  async (_, listing) => {
    const { world, decisions } = await twentyRunning();
    world.engine.intercept = (call, forward) => (call.action === 'ListExecutions' ? listing() : forward());

    await world.client.sweep();
    await world.seconds(5);

    expect([await decisions(), field(ledger(world), 'state')]).toEqual([ONE_RESTARTED, ONE_CANCELLED]);
  },
);

test('a job that failed during a crash is not repeated by the restart', async () => {
  const { world, execution } = await running('chain', { schedules: 'sweep' });
  loseEvents(world);
  world.crash(execution);
  world.databricks.finish(ledger(world)[0].id, 'failed');

  expect([(await world.over('chain', date)).state, ledger(world).length]).toEqual(['failed', 1]);
});

test('restarts are paced and bounded: then the task fails with an alert, and a person’s start still reconnects', async () => {
  const { world } = await running('chain', { schedules: 'sweep' });
  const executionOfTask = async () => (await world.client.run('chain', date)).tasks.a.execution;
  const replacedAtOnce = [];
  for (let crashes = 0; crashes < 6; crashes++) {
    const execution = await executionOfTask();
    world.engine.failExecution(execution);
    await world.seconds(1);
    replacedAtOnce.push((await executionOfTask()) !== execution);
    await world.clock.runUntil(async () => (await executionOfTask()) !== execution || world.alerts().length > 0);
  }

  const [{ id }] = ledger(world);
  const error = { name: 'OutcomeUnknown', message: expect.stringContaining('Its execution died 6 times in a row') };
  expect(replacedAtOnce).toEqual([true, true, true, false, false, false]);
  expect(await world.client.run('chain', date)).toMatchObject({ state: 'failed', tasks: { a: { jobId: id, error } } });
  expect(world.alerts()).toMatchObject([{ tasks: [{ error }] }]);
  await world.start('chain', { date });
  finishAll(world);
  expect((await world.over('chain', date)).tasks.a).toMatchObject({ jobId: id, decision: 'reconnected' });
});

test('deaths that a person follows with a sweep, as each start of dev does, never add up', async () => {
  const { world } = await running('chain');
  for (let crashes = 0; crashes < 7; crashes++) {
    world.crash((await world.client.run('chain', date)).execution);
    await world.seconds(1);
    await world.client.sweep();
  }
  expect((await world.client.run('chain', date)).state).toBe('running');
});

test('while the table is down nothing is submitted, and afterwards the run goes on', async () => {
  const { world } = await running('chain', { schedules: 'sweep' });
  finishAll(world);
  world.engine.intercept = (call, forward) => {
    if (call.action === 'TransactWriteItems' || call.action === 'PutItem')
      throw new AwsError('AccessDeniedException', 'Down.');
    return forward();
  };
  await world.seconds(1800);
  expect(ledger(world)).toHaveLength(1);

  world.engine.intercept = undefined;

  expect((await world.over('chain', date)).state).toBe('succeeded');
  expect(field(ledger(world), 'task')).toEqual(['a', 'b', 'c']);
});

test('a job that outlasts one execution’s history is handed to the next', { tags: 'long' }, async () => {
  const { world, execution } = await running('long');
  await world.seconds(2100 * 10);
  finishAll(world);

  expect((await world.ended(execution)).result.tasks.only).toMatchObject({ state: 'succeeded', decision: 'submitted' });
  expect(field(world.engine.executions(), 'status')).toEqual(['SUCCEEDED', 'SUCCEEDED', 'SUCCEEDED']);
  expect(ledger(world)).toHaveLength(1);
});

test('a run in flight keeps its graph through a deployment that removes, adds and reorders tasks, and a crash', async () => {
  const { world, execution } = await running('chain');
  await world.engine.deploy(changed);
  world.crash(execution);
  finishAll(world);

  expect(each(await world.over('chain', date), 'state')).toEqual({ a: 'succeeded', b: 'succeeded', c: 'succeeded' });
  expect(field(ledger(world), 'task')).toEqual(['a', 'b', 'c']);
});

test("a person's start takes the new graph, follows the job of a removed task, and only an added task waits for it", async () => {
  const { world, execution } = await running('chain');
  await world.engine.deploy(changed);
  planJobs(world, () => ({}));
  loseEvents(world);
  world.crash(execution);
  await world.start('chain', { date });
  await world.seconds(600);
  const waiting = await world.client.run('chain', date);
  expect(each(waiting, 'state')).toEqual({ c: 'succeeded', b: 'succeeded', added: 'pending', a: 'running' });
  expect(waiting.tasks.added.waiting).toMatchObject({ reason: 'old_job', message: expect.stringContaining('"a"') });

  finishAll(world);

  const { state, tasks } = await world.over('chain', date);
  expect([state, tasks.a.jobId]).toEqual(['succeeded', ledger(world)[0].id]);
});

test('removing a dag in flight cancels nothing, and the alert names its jobs', async () => {
  const { world } = await running('pair', { schedules: 'sweep' });

  await world.engine.deploy(changed);
  await world.seconds(600);

  expect(field(ledger(world), 'state')).toEqual(['running', 'running']);
  expect(world.alerts()).toMatchObject([{ dag: 'pair', error: { name: 'DagRemoved' } }]);
  expect(world.alerts()[0].error.message).toContain('first deploy the dag again');
  expect(field(world.alerts()[0].tasks, 'jobId').sort()).toEqual(field(ledger(world), 'id').sort());
});

test('a failed run publishes one message, with the error, the link and the command that continues it', async () => {
  const world = await startWorld(app, { schedules: 'sweep' });
  planJobs(world, () => ({ outcome: 'failed' }));

  const run = await world.run('chain', { date });
  await world.seconds(1200);

  const { jobId, url, error } = run.tasks.a;
  expect(world.alerts()).toEqual([
    expect.objectContaining({
      version: 1,
      dag: 'chain',
      tasks: [{ task: 'a', jobId, url, error }],
      continueWith: 'relatch --name relatch run chain --date 2026-03-01T00:00:00Z',
    }),
  ]);
});

test('an alert that could not be published is sent by the sweeper, once', async () => {
  const world = await startWorld(app, { schedules: 'sweep' });
  planJobs(world, () => ({ outcome: 'failed' }));
  world.engine.intercept = (call, forward) => {
    if (call.service === 'sns') throw new AwsError('AuthorizationError', 'No.');
    return forward();
  };
  await world.run('chain', { date });
  world.engine.intercept = undefined;
  expect(world.alerts()).toEqual([]);

  await world.seconds(1200);

  expect(world.alerts()).toHaveLength(1);
});

test('logs carry the dag, run, task, job id and decision, and metrics count reconnects and outcomes', async () => {
  const { world, execution } = await running('long');
  world.crash(execution);
  await world.seconds(1);
  finishAll(world);
  await world.over('long', date);

  const where = { dag: 'long', runId: '2026-03-01T00:00:00Z', task: 'only', jobId: ledger(world)[0].id };
  expect(logged(world, 'Decided')).toMatchObject([
    { ...where, decision: 'submitted' },
    { ...where, decision: 'reconnected' },
  ]);
  const metrics = logged(world, undefined).flatMap((line) => line._aws?.CloudWatchMetrics[0].Metrics ?? []);
  expect(field(metrics, 'Name')).toEqual(['Reconnects', 'RunsSucceeded']);
});

test("a sweeper's chore that fails is logged by its name, and holds up no other", async () => {
  const { world, execution } = await running('pair');
  world.engine.intercept = (call, forward) => {
    if (call.kind === 'event') return undefined;
    const isListingAlerts = call.action === 'Query' && call.input.ExpressionAttributeValues[':pk']?.S === 'alerts';
    if (isListingAlerts) throw new AwsError('ValidationException', 'No.');
    return forward();
  };
  world.crash(execution);

  await expect(world.client.sweep()).rejects.toThrow('ValidationException');

  expect(logged(world, 'Chore failed')).toMatchObject([{ chore: 'publishLostAlerts' }]);
  expect((await world.client.run('pair', date)).execution).not.toBe(execution);
});
