import { App, Stack } from 'aws-cdk-lib';
import { ingest } from '../example/ingest.js';
import { orders } from '../example/orders.js';
import { Relatch, slack } from '../lib/index.js';

new Relatch(new Stack(new App(), 'Pipelines'), 'Relatch', {
  dags: [ingest, orders],
  // However many runs a backfill has going, the warehouse gets two jobs at a time.
  pools: { warehouse: 2 },
  notify: [slack()],
});
