import { expect, test } from 'vitest';
import { airbyteSync, dag, databricksRunNow, snowflakeSql } from '../../lib/index.js';
import { assembly, CONNECTION, each, startWorld } from '../support/world.js';

const orders = dag('orders', {
  schedule: '0 6 * * *',
  timeZone: 'Europe/Berlin',
  params: { region: 'emea' },
  tasks: {
    load: airbyteSync({ connectionId: CONNECTION, retries: 2 }),
    model: snowflakeSql({ sql: "CALL build_orders('{{ ds }}', {{ params.region }})", after: ['load'] }),
    score: databricksRunNow({ job: '412', jobParameters: { day: '{{ ds }}' }, after: ['model'] }),
  },
});
const app = assembly({ dags: [orders] });

test('a dag runs Airbyte, then Snowflake, then Databricks, with its templates filled in', async () => {
  const plan = () => ({ seconds: 90 });
  const world = await startWorld(app, { airbyte: { plan }, snowflake: { plan }, databricks: { plan } });

  const ended = await world.ended(await world.start('orders', { date: '2026-03-01', params: { region: "o'hare" } }));

  expect(ended).toMatchObject({
    status: 'SUCCEEDED',
    result: { state: 'succeeded', logicalDate: '2026-03-01T05:00:00Z' },
  });
  expect(each(ended.result, 'decision')).toEqual({ load: 'submitted', model: 'submitted', score: 'submitted' });
  const [[load], [model], [score]] = [world.airbyte.jobs, world.snowflake.jobs, world.databricks.jobs];
  expect(each(ended.result, 'jobId')).toEqual({ load: load.id, model: model.id, score: score.id });
  expect(model.startedAt).toBeGreaterThanOrEqual(load.endedAt);
  expect(score.startedAt).toBeGreaterThanOrEqual(model.endedAt);
  expect(model.request.statement).toBe("CALL build_orders('2026-03-01', 'o''hare')");
  expect(score.request.job_parameters).toEqual({ day: '2026-03-01' });
});
