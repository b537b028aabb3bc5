import { StartExecutionCommand } from '@aws-sdk/client-sfn';
import { expect, test } from 'vitest';
import { dag, databricksRunNow, snowflakeSql } from '../../lib/index.js';
import { sharedWorld } from '../connectors/shared-world.js';

const sql =
  "DELETE FROM {{ params.table | identifier }} WHERE at >= '{{ data_interval_start }}' AND r = {{ params.region }}";
const references = { token: '{{secrets/feeds/token}}', run: '{{job.run_id}}/{{ job.start_time.iso_date }}' };
const large = () => snowflakeSql({ sql: `SELECT '{{ ds }}${'x'.repeat(100_000)}'` });

const world = sharedWorld({
  vars: { bucket: 'lake' },
  dags: [
    dag('load', {
      schedule: '0 6 * * *',
      params: { region: 'emea', table: 'unused', limit: 5 },
      defaults: { snowflake: { warehouse: 'etl', role: 'loader' } },
      tasks: {
        orders: snowflakeSql({ sql, params: { table: 'orders' } }),
        items: snowflakeSql({ sql, params: { table: 'items' }, warehouse: 'big', after: ['orders'] }),
        score: databricksRunNow({
          job: '412',
          jobParameters: { ...references, from: '{{ vars.bucket }}/{{ tasks.orders.jobId }}' },
          request: { queue: { enabled: '{{ params.limit | gt(1) | native }}' } },
          after: ['items'],
        }),
      },
    }),
    dag('doubtful', {
      params: { day: '2026-03-01' },
      tasks: { a: snowflakeSql({ sql: "USE ROLE {{ params.day }}; SELECT '{{ params.day | add_days(1) }}'" }) },
    }),
    dag('large', { tasks: Object.fromEntries(Array.from({ length: 13 }, (_, index) => [`t${index}`, large()])) }),
  ],
});

test('render shows what a run then sends, and itself sends and stores nothing', async () => {
  const params = { region: "o'x", table: 'from_the_run' };
  const { logicalDate, tasks } = await world.client.render('load', { date: '2026-01-02', params });

  expect(logicalDate).toBe('2026-01-02T06:00:00Z');
  expect(tasks.orders.options).toEqual({
    sql: `DELETE FROM "ORDERS" WHERE at >= '2026-01-01T06:00:00Z' AND r = 'o''x'`,
    warehouse: 'etl',
    role: 'loader',
  });
  expect(tasks.items.options).toMatchObject({ sql: expect.stringContaining('"ITEMS"'), warehouse: 'big' });
  expect(tasks.score.options.jobParameters).toEqual({ ...references, from: 'lake/{{ tasks.orders.jobId }}' });
  expect([world.snowflake.requests, world.databricks.requests, world.engine.executions()]).toEqual([[], [], []]);
  expect((await world.client.runs('load')).runs).toEqual([]);

  const run = await world.run('load', { date: '2026-01-02', params });
  expect(world.jobsOf('snowflake').map(({ request }) => request.statement)).toEqual([
    tasks.orders.options.sql,
    tasks.items.options.sql,
  ]);
  expect(world.jobsOf('databricks')[0].request).toMatchObject({
    job_parameters: { ...references, from: `lake/${run.tasks.orders.jobId}` },
    queue: { enabled: true },
  });
});

test('render gives the warnings, and names the task whose template cannot be filled', async () => {
  expect((await world.client.render('doubtful')).tasks.a.warnings).toEqual([expect.stringContaining('| identifier')]);
  await expect(world.client.render('doubtful', { params: { day: 'soon' } })).rejects.toMatchObject({
    name: 'InvalidTemplate',
    message: expect.stringMatching(/task "a": sql: .*must look like/),
  });
});

test('render gives every task of a dag that takes several replies', async () => {
  expect(Object.keys((await world.client.render('large')).tasks)).toHaveLength(13);
});

test.each([
  ['{"limit": 1e999}', 'InvalidParams'],
  ['{"region": [1234567890123456789]}', 'InvalidParams'],
  [`{"region": ${'['.repeat(150)}${']'.repeat(150)}}`, 'LimitExceeded'],
])('the console refuses params that would not arrive as typed: %#', async (params, error) => {
  const { executionArn } = await world.sfn.send(
    new StartExecutionCommand({
      stateMachineArn: (await world.client.planStart('load')).machineArn,
      input: `{"date": "${world.date}", "params": ${params}}`,
    }),
  );
  expect(await world.ended(executionArn)).toMatchObject({ status: 'FAILED', error });
});
