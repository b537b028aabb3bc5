import { App, Stack } from 'aws-cdk-lib';
import { Bucket } from 'aws-cdk-lib/aws-s3';
import * as relatch from 'relatch';
import { acme } from './acme.mjs';

const stack = new Stack(new App(), 'Pipelines');
const bucket = new Bucket(stack, 'Landing');
const sql = 'SELECT 1';

const jobs = {
  airbyte: relatch.airbyteSync({ connectionId: '7c1d6c2e-5b1a-4f0e-9d55-2f6f0c1b9a10', pollSeconds: 300 }),
  query: relatch.snowflakeSql({ sql, credentials: 'other-warehouse' }),
  check: relatch.snowflakeCheck({ sql, expect: 'all_true' }),
  sensor: relatch.waitForSql({ sql }),
  postgres: relatch.postgresSql({ sql }),
  postgresCheck: relatch.postgresCheck({ sql, expect: 'all_true' }),
  postgresSensor: relatch.waitForSql({ vendor: 'postgres', sql }),
  runNow: relatch.databricksRunNow({ job: 412, wait: false }),
  submit: relatch.databricksSubmitRun({
    request: { tasks: [{ task_key: 'a', notebook_task: { notebook_path: '/a' } }] },
  }),
  dbt: relatch.dbtCloudJob({ job: '123' }),
  fivetran: relatch.fivetranSync({ connectionId: 'calm_river' }),
  machine: relatch.stepFunction({ stateMachine: 'publish' }),
  lambda: relatch.lambdaInvoke({ function: 'score' }),
  ecs: relatch.ecsTask({ cluster: 'data', taskDefinition: 'dbt', subnets: ['subnet-1'] }),
  glue: relatch.glueJob({ name: 'clean' }),
  shell: relatch.runShell({ command: 'exit 1', secrets: { TOKEN: 'vendor' } }),
  models: relatch.dbtCore({ project: new URL('../../faults/vendors/programs-project/', import.meta.url) }),
  image: relatch.runContainer({ image: 'work' }),
  files: relatch.waitForS3({ bucket, key: '{{ ds }}.csv' }),
  tell: relatch.slackMessage({ text: 'Loaded {{ ds }}' }),
  own: acme.task({}),
  watch: relatch.waitForJob({ task: 'runNow' }),
};
const echo = relatch.runCode({
  entry: new URL('./echo.mjs', import.meta.url),
  input: {
    rows: '{{ tasks.airbyte.output.rowsSynced | native }}',
    id: '{{ tasks.query.output.rows.0.ID }}',
    day: '{{ tasks.query.output.rows.1.DAY | add_days(1) | ds }}',
    result: '{{ tasks.watch.output.result }}',
    note: "{{ tasks.lambda.output.note | default('none') }}",
    keys: '{{ tasks.files.output.keys | native }}',
    bucket: '{{ vars.bucket }}',
  },
  when: '{{ tasks.lambda.output.files.count | gt(0) }}',
  after: Object.keys(jobs),
});
const dags = [
  relatch.dag('all', { tasks: { ...jobs, echo } }),
  relatch.dag('one', { tasks: { airbyte: jobs.airbyte } }),
  relatch.dag('fails', { params: { go: 'perhaps' }, tasks: { never: relatch.noop({ when: '{{ params.go }}' }) } }),
];
new relatch.Relatch(stack, 'Relatch', {
  dags,
  notify: [relatch.slack(), relatch.pagerDuty()],
  vars: { bucket: bucket.bucketName },
  connectors: [new URL('./acme.mjs', import.meta.url)],
});
