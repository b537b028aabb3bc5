// The dags that `init` can write, each with its test and what to do next.

export interface Example {
  dag: string;
  /** `imported` is the extension by which the dag's file is imported. */
  test(imported: string): string;
  /** The files that are the same in a JavaScript app and a TypeScript one. */
  files: Record<string, string>;
  /** Commands under their headings, given the dag's file. */
  nextSteps(dagFile: string): Record<string, string[]>;
}

const DEPLOYING = 'To deploy it to your AWS account and turn on its schedule';
const DEPLOY = ['npx cdk bootstrap', 'npx cdk deploy'];

export const AIRBYTE: Example = {
  dag: `import { airbyteSync, dag } from 'relatch';

export const orders = dag('orders', {
  schedule: '0 6 * * *',
  timeZone: 'UTC',
  tasks: {
    // Put your own connection's id here. It is in the address of the connection's page in Airbyte.
    load: airbyteSync({ connectionId: '7c1d6c2e-5b1a-4f0e-9d55-2f6f0c1b9a10', retries: 2 }),
  },
});
`,
  test: (imported) => `import assert from 'node:assert/strict';
import { test } from 'node:test';
import { AirbyteStandIn, runDag } from 'relatch/testing';
import { orders } from '../dags/orders.${imported}';

test('orders syncs its connection once', async (context) => {
  const airbyte = await AirbyteStandIn.start();
  context.after(() => airbyte.close());

  const run = await runDag(orders, { date: '2026-03-01', credentials: { airbyte: airbyte.credentials } });

  assert.equal(run.state, 'succeeded');
  assert.equal(airbyte.jobs.length, 1);
});
`,
  files: {},
  nextSteps: (dagFile) => ({
    'Run it with no account, and then start runs on its web page': [
      'npx relatch --local --stand-ins run orders',
      'npx relatch dev --stand-ins',
    ],
    [`To run it against your Airbyte, put your connection's id in ${dagFile}, and`]: [
      `export RELATCH_CREDENTIALS_AIRBYTE='{"url": "https://api.airbyte.com/v1", "clientId": "...", "clientSecret": "..."}'`,
      'npx relatch --local credentials check',
      'npx relatch --local run orders',
    ],
    [DEPLOYING]: [
      ...DEPLOY,
      'aws secretsmanager create-secret --name relatch/credentials/airbyte --secret-string "$RELATCH_CREDENTIALS_AIRBYTE"',
      'npx relatch credentials check',
      'npx relatch resume orders',
    ],
  }),
};

export const PYTHON: Example = {
  dag: `import { dag, runPython } from 'relatch';

// All of its folder is shipped with it. List what it needs in py/requirements.txt.
const entry = new URL('../py/orders.py', import.meta.url);

export const orders = dag('orders', {
  schedule: '0 6 * * *',
  timeZone: 'UTC',
  tasks: {
    find: runPython({ entry, function: 'find', input: { day: '{{ ds }}' }, retries: 2 }),
    total: runPython({
      entry,
      function: 'total',
      input: { orders: '{{ tasks.find.output.orders | native }}' },
      after: ['find'],
    }),
  },
});
`,
  test: (imported) => `import assert from 'node:assert/strict';
import { test } from 'node:test';
import { runDag } from 'relatch/testing';
import { orders } from '../dags/orders.${imported}';

test('orders adds up the orders of its day', async () => {
  const run = await runDag(orders, { date: '2026-03-01' });

  assert.equal(run.state, 'succeeded');
  assert.deepEqual(run.tasks.total?.output, { count: 2, amount: '42.50' });
});

test('a day with no orders comes to 0', async () => {
  const run = await runDag(orders, { results: { find: { orders: [] } } });

  assert.deepEqual(run.tasks.total?.output, { count: 0, amount: '0' });
});
`,
  files: {
    'py/orders.py': `from decimal import Decimal


def find(day: str) -> dict[str, list[dict[str, str]]]:
    print(f"Looking for the orders of {day}")
    return {"orders": [{"id": f"{day}-1", "amount": "12.50"}, {"id": f"{day}-2", "amount": "30.00"}]}


def total(orders: list[dict[str, str]]) -> dict[str, object]:
    return {"count": len(orders), "amount": sum((Decimal(order["amount"]) for order in orders), Decimal(0))}
`,
  },
  nextSteps: () => ({
    'Run it with no account, read its log, and then start runs on its web page': [
      'npx relatch --local run orders --date 2026-03-01',
      'npx relatch --local logs orders 2026-03-01 find',
      'npx relatch dev',
    ],
    [DEPLOYING]: [...DEPLOY, 'npx relatch resume orders'],
  }),
};
