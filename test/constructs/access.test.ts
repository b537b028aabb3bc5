import { expect, test } from 'vitest';
import { awsEvent, dag, noop, runShell } from '../../lib/index.js';
import { OPERATIONS } from '../../lib/operations/table.js';
import { forever, job, ledger, planJobs } from '../e2e/jobs.js';
import { rawTable } from '../support/items.js';
import { appWithPeople, clientUnder, policiesOfRole, verdictFor } from '../support/people.js';
import { startWorld } from '../support/world.js';

const app = appWithPeople({
  pools: { warehouse: 2 },
  webhooks: true,
  vars: { stage: 'landing' },
  dags: [
    dag('orders', {
      schedule: '@daily',
      tasks: { load: job({ pool: 'warehouse', parameters: { stage: '{{ vars.stage }}' } }) },
    }),
    dag('paid', {
      startOn: [awsEvent({ pattern: { source: ['shop'] }, key: '{{ event.detail.id }}' })],
      tasks: { ship: job() },
    }),
    dag('mapped', { tasks: { each: noop({ forEach: [1, 2] }) } }),
    dag('shell', { tasks: { work: runShell({ command: 'true' }) } }),
  ],
});
const date = '2026-03-01';
const range = { dag: 'orders', from: '2026-04-01', to: '2026-04-02' };

const run = { dag: 'orders', date };
const task = { ...run, task: 'load' };
const ended = { dag: 'orders', date: '2026-03-02' };
const failed = { dag: 'orders', date: '2026-03-03', task: 'load' };

/** An input for each operation that needs one, in an order in which all succeed. */
const INPUTS = {
  isDead: { execution: 'arn:aws:states:us-east-1:123456789012:execution:relatch-dag-orders:none' },
  dag: { dag: 'orders' },
  render: run,
  runs: { dag: 'orders' },
  findRuns: { status: ['running'] },
  newerPage: { dag: 'orders', limit: 1, before: date },
  findDate: run,
  unfinishedRuns: { dag: 'orders', from: '2026', to: '2027' },
  run: { ...run, requests: true },
  runWithGraph: run,
  history: run,
  request: task,
  items: { dag: 'mapped', date, task: 'each' },
  item: { dag: 'mapped', date, task: 'each[1]' },
  logs: { dag: 'shell', date, task: 'work' },
  previousRun: ended,
  keptEvents: { dag: 'paid' },
  giveEvent: { dag: 'paid', event: { source: 'shop', detail: { id: 1 } } },
  settleEvent: { dag: 'paid', action: 'discard' },
  planStart: { ...ended, requestId: 'one' },
  previewStart: ended,
  previewRetry: failed,
  previewCancel: run,
  previewTaskCancel: task,
  previewMark: task,
  previewBackfill: range,
  previewBackfillCancel: { dag: 'orders' },
  backfills: { dag: 'orders' },
  backfill: { dag: 'orders' },
  backfillSummary: { dag: 'orders' },
  startRun: ended,
  pause: { dag: 'orders' },
  resume: { dag: 'orders' },
  dismiss: { dag: 'orders', date: failed.date },
  retry: failed,
  cancel: run,
  mark: { ...ended, task: 'load', state: 'succeeded' },
  reviveRun: { dag: 'orders', runId: `${date}T00:00:00Z` },
  changeBackfill: { dag: 'orders', action: 'cancel' },
  createBackfill: { ...range, paused: true },
};
const names = [...new Set([...Object.keys(INPUTS), ...Object.keys(OPERATIONS)])];
const [READS, CHANGES] = ['read', 'operate'].map((right) => names.filter((name) => OPERATIONS[name].right === right));
const call = (client, name) => client.call(name, INPUTS[name] ?? {});

async function busyWorld() {
  const world = await startWorld(app, { play: async () => ({ state: 'succeeded', output: {} }) });
  await world.run('shell', { date });
  world.engine.putEvent({ source: 'shop', detailType: 'Paid', detail: {} });
  await world.seconds(0);
  INPUTS.settleEvent.id = (await world.client.call('keptEvents', { dag: 'paid' })).events[0].id;
  await world.run('mapped', { date });
  await world.run('orders', { date: '2026-03-02' });
  await world.run('orders', { date: failed.date });
  await world.client.mark('orders', failed.date, 'load', 'failed');
  planJobs(world, forever);
  await world.start('orders', { date });
  await world.client.createBackfill({ ...range, paused: true });
  return world;
}

test('grantOperate allows every operation', async () => {
  const { engine } = await busyWorld();
  const client = clientUnder(engine, policiesOfRole(engine, 'Operator'));

  for (const name of [...READS, ...CHANGES]) await call(client, name);

  expect(await client.readsOnly()).toBe(false);
});

test('with grantRead, every read gives what an operator gets, and every change is refused by name', async () => {
  const world = await busyWorld();
  const reader = clientUnder(world.engine, policiesOfRole(world.engine, 'Reader'));
  const table = rawTable(world.engine);
  const timeless = (answer) => JSON.stringify(answer).replaceAll(/"(seconds|at|createdAt)":[^,}]+/g, '');
  expect((await reader.findRuns()).warning).toContain('until the sweeper has indexed them');
  await world.client.sweep();
  const before = await table.items();

  // These two tell a reader less: neither the webhooks' address, nor that they may act.
  const isTheSameForAll = (name) => name !== 'deployment' && name !== 'site';
  for (const name of READS) {
    const [asReader, asOperator] = [await call(reader, name), await call(world.client, name)].map(timeless);
    if (isTheSameForAll(name)) expect(asReader, name).toBe(asOperator);
  }
  for (const name of CHANGES) {
    const message = expect.stringContaining('given relatch.grantOperate(role)');
    await expect(call(reader, name), name).rejects.toMatchObject({ name: 'AccessDenied', message });
  }
  for (const name of CHANGES) {
    const direct = reader.stack.aws.invoke('read', { op: 'operate', name, input: INPUTS[name] ?? {} });
    await expect(direct, `${name}, sent to the read function`).rejects.toThrow('has no operation');
  }

  expect([await reader.readsOnly(), (await reader.findRuns()).warning]).toEqual([true, null]);
  expect([await table.items(), ledger(world).length]).toEqual([before, 3]);
});

test('neither a reader nor the function that it may invoke has a right that changes anything', async () => {
  const { engine } = await startWorld(app);
  const actionsOf = (role) =>
    policiesOfRole(engine, role).flatMap(({ Statement }) => Statement.flatMap(({ Action }) => Action));
  const invocable = [];
  for (const { name, arn } of engine.resources.filter(({ type }) => type === 'AWS::Lambda::Function')) {
    const use = { action: 'lambda:InvokeFunction', resource: arn };
    if ((await verdictFor(engine, policiesOfRole(engine, 'Reader'), use)) === 'Allowed') invocable.push(name);
  }

  const reads = ['dynamodb:GetItem', 'dynamodb:Query'];
  expect(invocable).toEqual(['relatch-read']);
  expect(actionsOf('Reader').toSorted()).toEqual([...reads, 'lambda:InvokeFunction', 'states:DescribeExecution']);
  expect(actionsOf('FunctionsReadRole').toSorted()).toEqual([
    ...reads,
    'logs:CreateLogStream',
    'logs:GetLogEvents',
    'logs:PutLogEvents',
  ]);
});

test('a role with no grant is told of both', async () => {
  const { engine } = await startWorld(app);

  await expect(clientUnder(engine, []).dags()).rejects.toThrow('grantRead(role) or relatch.grantOperate(role)');
});
