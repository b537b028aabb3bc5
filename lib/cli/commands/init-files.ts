// Plain JavaScript and Node's own test runner, so that the app works with nothing installed but Relatch.

const APP = `// @ts-check
import { App, Stack } from 'aws-cdk-lib';
import { Relatch } from 'relatch';
import { orders } from './dags/orders.mjs';

// With startPaused, a deployment starts no scheduled run until you say: relatch resume orders
new Relatch(new Stack(new App(), 'Pipelines'), 'Relatch', { dags: [orders], startPaused: true });
`;

const DAG = `// @ts-check
import { airbyteSync, dag } from 'relatch';

export const orders = dag('orders', {
  schedule: '0 6 * * *',
  timeZone: 'UTC',
  tasks: {
    // Put your own connection's id here. It is in the address of the connection's page in Airbyte.
    load: airbyteSync({ connectionId: '7c1d6c2e-5b1a-4f0e-9d55-2f6f0c1b9a10', retries: 2 }),
  },
});
`;

const TEST = `import assert from 'node:assert/strict';
import { test } from 'node:test';
import { AirbyteStandIn, runDag } from 'relatch/testing';
import { orders } from '../dags/orders.mjs';

test('orders syncs its connection once', async (context) => {
  const airbyte = await AirbyteStandIn.start();
  context.after(() => airbyte.close());

  const run = await runDag(orders, { date: '2026-03-01', credentials: { airbyte: airbyte.credentials } });

  assert.equal(run.state, 'succeeded');
  assert.equal(airbyte.jobs.length, 1);
});
`;

export const json = (value: object) => `${JSON.stringify(value, null, 2)}\n`;

export const APP_FILES = {
  'cdk.json': json({ app: 'node app.mjs' }),
  'app.mjs': APP,
  'dags/orders.mjs': DAG,
  'test/orders.test.mjs': TEST,
};

export const GITIGNORE = 'node_modules\ncdk.out\n.relatch\n';
