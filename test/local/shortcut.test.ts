import { expect, onTestFinished, test, vi } from 'vitest';
import { dag } from '../../lib/index.js';
import { VirtualClock } from '../../lib/local/clock.js';
import { startEngine } from '../../lib/local/engine.js';
import { DirectRequest } from '../../lib/local/lambda/direct-request.js';
import { isOver } from '../../lib/model/run/states.js';
import { DatabricksStandIn } from '../../lib/testing/databricks/stand-in.js';
import { secretsFrom } from '../../lib/testing/stack.js';
import { job } from '../e2e/jobs.js';
import { TestClient } from '../support/client.js';
import { assembly, NOW } from '../support/world.js';

const DATES = ['01', '02', '03', '04'].map((day) => `2026-03-${day}`);
const assemblyDir = assembly({
  dags: [
    dag('daily', {
      schedule: '@daily',
      maxActiveRuns: 2,
      tasks: { a: job(), b: job(), c: job({ after: ['a', 'b'] }) },
    }),
  ],
});

/** Starts each date twice at once, so that writes conflict, and cancels one. */
async function play(intercept?) {
  const clock = new VirtualClock(Date.parse(NOW));
  const databricks = await DatabricksStandIn.start({ now: () => clock.now(), plan: () => ({ seconds: 30 }) });
  const secrets = secretsFrom({ databricks: databricks.credentials });
  const engine = await startEngine({ assemblyDir, clock, secrets, intercept });
  const client = new TestClient(engine.name, engine.clientConfig);
  const requests = vi.spyOn(DirectRequest.prototype, 'end').mockClear();
  onTestFinished(async () => {
    requests.mockRestore();
    client.close();
    await Promise.all([engine.close(), databricks.close()]);
  });

  await Promise.all([...DATES, ...DATES].map((date) => client.call('startRun', { dag: 'daily', date })));
  await client.call('cancel', { dag: 'daily', date: DATES[3] });
  const states = async () =>
    (await Promise.all(DATES.map((date) => client.run('daily', date)))).map(({ state }) => state);
  await clock.runUntil(async () => (await states()).every(isOver));

  expect([engine.errors, engine.logs.filter(({ line }) => line.includes('Exception'))]).toEqual([[], []]);
  const services = requests.mock.contexts.map(({ options }) => options.headers['x-amz-target']?.split('.')[0]);
  return {
    states: await states(),
    services: new Set(services),
    succeeded: databricks.jobs.filter(({ state }) => state === 'succeeded').length,
  };
}

test('functions reach the table and the machines without HTTP unless a call may be intercepted, to the same end', async () => {
  const direct = await play();
  const whole = await play((_call, forward) => forward());

  const end = { states: ['succeeded', 'succeeded', 'succeeded', 'cancelled'], succeeded: 9 };
  expect(direct).toEqual({ ...end, services: new Set(['secretsmanager']) });
  expect(whole).toEqual({ ...end, services: new Set(['secretsmanager', 'DynamoDB_20120810', 'AWSStepFunctions']) });
});
