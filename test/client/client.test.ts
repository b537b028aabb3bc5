import { once } from 'node:events';
import { createServer } from 'node:http';
import { expect, onTestFinished, test, vi } from 'vitest';
import { poll } from '../../lib/client/poll.js';
import { findDag } from '../../lib/model/dag/manifest.js';
import { isAccepted, planStart } from '../../lib/operations/start.js';
import { TestClient } from '../support/client.js';

/** A client whose every call AWS answers in one way. */
async function clientAnswered(status, headers, body) {
  const server = createServer((_, response) => response.writeHead(status, headers).end(JSON.stringify(body)));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const client = new TestClient('relatch', { endpoint: `http://127.0.0.1:${server.address().port}` });
  onTestFinished(() => {
    client.close();
    server.close();
  });
  return client;
}

test.each([
  [403, 'ExpiredTokenException', 'BadAwsCredentials'],
  [403, 'UnrecognizedClientException', 'BadAwsCredentials'],
  [403, 'AccessDeniedException', 'AccessDenied'],
  [404, 'ResourceNotFoundException', 'NotDeployed'],
])("AWS's %i %s is explained as %s", async (status, type, name) => {
  const client = await clientAnswered(status, { 'x-amzn-errortype': type }, { message: 'No.' });
  await expect(client.dags()).rejects.toMatchObject({ name });
});

test.each([
  ['UnknownDag', { name: 'UnknownDag', message: 'Why.' }],
  ['TypeError', { name: 'FunctionFailed', message: 'relatch-control failed with TypeError: Why.' }],
])("a function's %s keeps its meaning", async (errorType, expected) => {
  const client = await clientAnswered(
    200,
    { 'x-amz-function-error': 'Unhandled' },
    { errorType, errorMessage: 'Why.' },
  );
  await expect(client.setPaused('orders', true)).rejects.toMatchObject(expected);
});

test('following rides out passing errors, and no others', async () => {
  const errors = [{ name: 'ThrottlingException' }, { code: 'ECONNRESET' }, { $fault: 'server' }, { name: 'Lasting' }];
  const look = () => Promise.reject(Object.assign(new Error(), errors.shift()));
  await expect(poll(look, {})).rejects.toMatchObject({ name: 'Lasting' });
});

const deployment = {
  name: 'relatch',
  machineArnPrefix: 'arn:aws:states:us-east-1:123456789012:stateMachine:',
  dags: [{ id: 'orders', timeZone: 'UTC', params: { region: 'emea' }, tasks: [{ id: 'load', after: [] }] }],
};
const NOW = Date.parse('2026-03-01T12:00:00.500Z');
const emptyTable = { get: async () => undefined, list: async () => [] };
const stack = {
  describe: async () => deployment,
  findDag: async (id) => findDag(deployment.dags, id),
  read: (reads) => reads(emptyTable),
};

function plan(dag, request) {
  const now = vi.spyOn(Date, 'now').mockReturnValue(NOW);
  return planStart(stack, { dag, ...request, requestId: 'id' }).finally(() => now.mockRestore());
}

test.each([
  ['order', {}, 'UnknownDag'],
  ['orders', { date: '03/01/2026' }, 'InvalidDate'],
  ['orders', { params: { regoin: 'apac' } }, 'InvalidParams'],
  ['orders', { date: '2026-03-01', rerunFrom: 'laod' }, 'UnknownTask'],
  ['orders', { rerun: true }, 'InvalidInput'],
  ['orders', { key: ' ' }, 'InvalidInput'],
  ['orders', { date: '2026-03-01T00:00:00Z_0123456789ab', key: 'k' }, 'InvalidInput'],
  ['orders', { date: '2026-03-01T00:00:00Z_0123456789ab' }, 'UnknownRun'],
])('a start of %s with %j is refused before anything is sent', async (dag, request, name) => {
  await expect(plan(dag, request)).rejects.toMatchObject({ name });
});

test('a start without a date sends the present instant, and names no run to continue', async () => {
  const { input, logicalDate } = await plan('orders', {});
  expect(input).toEqual({ at: '2026-03-01T12:00:00Z' });
  expect(logicalDate).toBe(input.at);
});

test("an earlier run's success does not pass for a rerun whose execution died before it began", async () => {
  const start = await plan('orders', { date: '2026-03-01', rerun: true });
  const died = { status: 'FAILED', error: 'States.Runtime', startedAt: NOW };
  const runStarted = (at) => ({ state: 'succeeded', start: { at }, execution: { arn: 'another' } });
  expect(() => isAccepted(start, died, runStarted(NOW - 1))).toThrow(/before it had started the run/);
  expect(isAccepted(start, died, runStarted(NOW + 1))).toBe(true);
});
