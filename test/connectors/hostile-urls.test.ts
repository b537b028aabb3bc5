import fc from 'fast-check';
import { expect, test } from 'vitest';
import { airbyteConnector } from '../../lib/connectors/airbyte/connector.js';
import { databricksRunNowConnector } from '../../lib/connectors/databricks/connector.js';
import { send } from '../../lib/connectors/kit/http.js';
import { AirbyteStandIn } from '../../lib/testing/airbyte/stand-in.js';
import { DatabricksStandIn } from '../../lib/testing/databricks/stand-in.js';
import { attemptOf, startStandIn } from './harness.js';

const MARKS = ["'", '"', '\\', '$$', '--', '/*', '{{', '}}', '/', '../', '?', '#', '&', '=', '+', '%2F', ' ', '😀'];
const hostile = fc.array(fc.constantFrom(...MARKS), { minLength: 1, maxLength: 5 }).map((parts) => parts.join(''));
const settings = { seed: 20260301, numRuns: 100 };

test('a hostile value in a query arrives as that one value', async () => {
  const { vendor, clock } = await startStandIn(AirbyteStandIn, { auth: 'none' });
  const call = { signal: new AbortController().signal, now: clock.now };

  const arrives = async (value) => {
    await send({ vendor: 'Airbyte', method: 'GET', url: `${vendor.credentials.url}/jobs`, query: { value } }, call);
    expect([...vendor.requests.at(-1).query]).toEqual([['value', value]]);
  };

  await fc.assert(fc.asyncProperty(hostile, arrives), settings);
});

test.each([
  ['connectionId', airbyteConnector, AirbyteStandIn, '7c1d6c2e-5b1a-4f0e-9d55-2f6f0c1b9a10'],
  ['job', databricksRunNowConnector, DatabricksStandIn, '412'],
])('a hostile %s is refused, or makes the same request as the plain id', async (option, connector, StandIn, id) => {
  const { vendor, clock } = await startStandIn(StandIn, { auth: 'token' });
  async function prepared(value) {
    const before = vendor.requests.length;
    const parsed = connector.options.safeParse({ [option]: value });
    const attempt = parsed.success && attemptOf(connector, { [option]: value }, vendor.credentials, clock);
    const outcome = attempt ? await attempt.prepare().catch((error) => error.name) : 'InvalidInput';
    return { outcome, urls: vendor.requests.slice(before).map(({ path, query }) => `${path}?${query}`) };
  }
  const plain = await prepared(id);
  expect(plain.outcome.kind).toBe('ready');

  const harmless = async (marks, leads) => {
    expect([plain, { outcome: 'InvalidInput', urls: [] }]).toContainEqual(
      await prepared(leads ? marks + id : id + marks),
    );
  };

  await fc.assert(fc.asyncProperty(hostile, fc.boolean(), harmless), settings);
});
