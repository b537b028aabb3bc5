import { expect, it } from 'vitest';
import { databricksRunNow, databricksSubmitRun } from '../../lib/connectors/databricks/task.js';
import { snowflakeSql } from '../../lib/connectors/snowflake/task.js';
import { dag } from '../../lib/model/dag/dag.js';
import { renderOptions } from '../../lib/model/template/template.js';

const tasks = {
  model: snowflakeSql({ sql: 'SELECT 1' }),
  own: snowflakeSql({ sql: 'SELECT 2', retries: 3, warehouse: 'big' }),
  score: databricksRunNow({ job: '412' }),
  once: databricksSubmitRun({ request: { tasks: [{ task_key: 'a' }] } }),
};
const withDefaults = (defaults) =>
  Object.fromEntries(dag('d', { defaults, tasks }).tasks.map((task) => [task.id, task]));

it("puts a vendor's defaults over the dag's and under the task's own", () => {
  const { model, own, score, once } = withDefaults({
    retries: 1,
    snowflake: { retries: 2, warehouse: 'etl', credentials: 'prod' },
    databricks: { jobParameters: { a: 'b' } },
    airbyte: { ifRunning: 'wait' },
  });
  expect(model).toMatchObject({ settings: { retries: 2, credentials: 'prod' }, options: { warehouse: 'etl' } });
  expect(own).toMatchObject({ settings: { retries: 3 }, options: { warehouse: 'big' } });
  expect(score).toMatchObject({
    settings: { retries: 1, credentials: 'databricks' },
    options: { jobParameters: { a: 'b' } },
  });
  expect(once.options).not.toHaveProperty('jobParameters');
});

it.each([
  [{ credentials: 'snowflake_prod' }, "defaults: { snowflake: { credentials: 'snowflake_prod' } }"],
  [{ snowflake: { warehous: 'etl' } }, 'defaults.snowflake.warehous'],
  [{ snowflak: {} }, 'snowflak'],
  [{ snowflake: 'etl' }, "that vendor's options"],
  [{ snowflake: { retries: -1 } }, 'retries'],
])('refuses the defaults %j', (defaults, fix) => {
  expect(() => withDefaults(defaults)).toThrow(fix);
});

it.each([
  ['{{ secret/feeds/token }}', 'not a known name'],
  ['{{ param.region }}', 'not a known name'],
  ['{{ task.score.output.x }}', 'not a known name'],
  ['{{tasks.first.values.n}}', 'not a known name'],
])('does not take %s for a reference of Databricks', (text, message) => {
  const score = databricksRunNow({ job: '412', jobParameters: { text } });
  expect(() => dag('d', { tasks: { score } })).toThrow(message);
});

it.each([
  [{ table: 't_{{ ds }}' }, 'a param is sent as it is'],
  [{ table: 'my table' }, 'part of an unquoted name'],
  [{ table: JSON.parse(`${'['.repeat(7000)}${']'.repeat(7000)}`) }, 'limit of 100 levels'],
])("refuses a task's params that cannot be right: %#", (params, message) => {
  const load = snowflakeSql({ sql: 'DESC TABLE raw_{{ params.table | identifier }}', params });
  expect(() => dag('d', { tasks: { load } })).toThrow(message);
});

it("leaves {{run_id}} to Databricks, and fills {{ run_id }} as Airflow's users write it", () => {
  const { options, templateRules } = databricksRunNow({
    job: '412',
    jobParameters: { text: '{{run_id}} {{ run_id }}' },
  });
  expect(renderOptions(options, templateRules, { runId: 'ours' }).jobParameters.text).toBe('{{run_id}} ours');
});
