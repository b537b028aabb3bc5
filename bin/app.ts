import { App, Stack } from 'aws-cdk-lib';
import { airbyteSync, dag, databricksRunNow, Relatch, snowflakeSql } from '../lib/index.js';

const orders = dag('orders', {
  schedule: '0 6 * * *',
  timeZone: 'Europe/Berlin',
  params: { region: 'emea' },
  tasks: {
    load: airbyteSync({ connectionId: '7c1d6c2e-5b1a-4f0e-9d55-2f6f0c1b9a10', retries: 2 }),
    model: snowflakeSql({
      sql: `
        DELETE FROM daily_orders WHERE day = '{{ ds }}' AND region = {{ params.region }};
        INSERT INTO daily_orders SELECT * FROM raw_orders WHERE day = '{{ ds }}' AND region = {{ params.region }};
        CALL refresh_order_totals('{{ ds }}');`,
      after: ['load'],
    }),
    score: databricksRunNow({ job: '412', jobParameters: { day: '{{ ds }}' }, after: ['model'] }),
  },
});

new Relatch(new Stack(new App(), 'Pipelines'), 'Relatch', { dags: [orders] });
