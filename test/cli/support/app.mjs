import { App, Stack } from 'aws-cdk-lib';
import { Secret } from 'aws-cdk-lib/aws-secretsmanager';
import { airbyteSync, dag, databricksRunNow, Relatch, snowflakeSql } from 'relatch';

const connectionId = '7c1d6c2e-5b1a-4f0e-9d55-2f6f0c1b9a10';
const job = (options) => databricksRunNow({ job: '412', pollSeconds: 1, ...options });

const dags = [
  dag('sync', { tasks: { load: airbyteSync({ connectionId, pollSeconds: 1 }) } }),
  dag('fragile', { tasks: { load: airbyteSync({ connectionId, pollSeconds: 1, durable: false }) } }),
  dag('batch', {
    tasks: { model: snowflakeSql({ sql: 'DELETE FROM a; DELETE FROM b; DELETE FROM c', pollSeconds: 1 }) },
  }),
  dag('pair', { tasks: { query: snowflakeSql({ sql: 'DELETE FROM a', pollSeconds: 1 }), slow: job() } }),
  dag('minutely', { schedule: '* * * * *', tasks: { only: job() } }),
  dag('daily', {
    schedule: '0 6 * * *',
    timeZone: 'Europe/Berlin',
    params: { region: 'emea' },
    tasks: {
      first: job({ jobParameters: { region: '{{ params.region }}', bucket: '{{ vars.bucket }}' } }),
      second: job({ after: ['first'] }),
    },
  }),
];

const stack = new Stack(new App(), 'Pipelines');
const credentials = { databricks: Secret.fromSecretNameV2(stack, 'Databricks', 'team/databricks') };
new Relatch(stack, 'Relatch', { dags, credentials, vars: { bucket: 'deployed-bucket' } });
