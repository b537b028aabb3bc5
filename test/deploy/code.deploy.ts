import { CreateTableCommand, DynamoDBClient } from '@aws-sdk/client-dynamodb';
import { expect, test } from 'vitest';
import { loadDeployment } from '../../lib/local/template/deployment.js';
import { assembly } from '../support/world.js';
import { startMoto } from './judges.js';

// lambdaInvoke's connector and the runner against moto's Lambda and DynamoDB. Without Docker moto runs no function and
// delivers no queued request, so its replies are set here, and the test hands each request to the runner.

const { endpoint } = await startMoto();
const [table] = loadDeployment(assembly({ dags: [] }), undefined, () => undefined).tables;
await new DynamoDBClient({ endpoint }).send(new CreateTableCommand({ ...table, BillingMode: 'PAY_PER_REQUEST' }));
Object.assign(process.env, { AWS_ENDPOINT_URL: endpoint, RELATCH_TABLE: table.TableName, RELATCH_RUNNER: 'runner' });
const { lambdaInvokeConnector: connector } = await import('../../lib/connectors/code/connector.js');
const { handler } = await import('../../lambdas/code.js');

const deliver = (request) => handler(request, { getRemainingTimeInMillis: () => 60_000 });
const tellMoto = (path, body) =>
  fetch(`${endpoint}/moto-api/${path}`, {
    method: 'POST',
    headers: { 'content-type': 'application/json' },
    body: JSON.stringify(body),
  });

async function attempt(key, name) {
  const call = { key, since: Date.now(), now: Date.now, timeoutSeconds: 60, signal: AbortSignal.timeout(60_000) };
  const { request } = await connector.prepare({ function: name, input: { day: 1 } }, call);
  const job = { id: key, request };
  return {
    request,
    submit: (resend) => connector.submit(request, { ...call, resend }),
    status: () => connector.status(job, call),
    cancel: () => connector.cancel(job, call),
  };
}

// First, because moto knows of no missing function once it is told to do without Docker.
test('lambdaInvoke names a function that does not exist', async () => {
  const { request, status } = await attempt('missing', 'none');
  await deliver(request);

  expect(await status()).toMatchObject({ state: 'failed', error: { name: 'UnknownFunction' } });
  await expect(deliver({ op: 'check', function: 'none' })).rejects.toMatchObject({ name: 'UnknownFunction' });
});

test('lambdaInvoke calls its function once for two deliveries, and not at all after a cancel', async () => {
  await tellMoto('config', { lambda: { use_docker: false } });
  const [first, cancelled, last] = await Promise.all(
    ['first', 'cancelled', 'last'].map((key) => attempt(key, 'score')),
  );
  expect(await first.submit(false)).toEqual({ kind: 'started', job: { id: 'first' } });
  expect(await first.status()).toEqual({ state: 'active' });
  await tellMoto('static/lambda-simple/response', { results: ['{"call":1}', '{"call":2}'] });

  await Promise.all([deliver(first.request), deliver(first.request)]);
  await cancelled.cancel();
  await deliver(cancelled.request);
  await deliver(last.request);

  expect(await first.submit(true)).toMatchObject({ existing: true });
  expect(await first.status()).toMatchObject({ state: 'succeeded', output: { call: 1 } });
  expect(await cancelled.status()).toMatchObject({ state: 'cancelled' });
  expect(await last.status()).toMatchObject({ state: 'succeeded', output: { call: 2 } });
});
