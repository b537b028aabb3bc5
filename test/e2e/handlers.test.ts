import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { REGISTRY } from '../../lib/connectors/registry.js';
import { dag, databricksRunNow } from '../../lib/index.js';
import { assembly, NOW, startWorld } from '../support/world.js';

const app = assembly({ dags: [dag('score', { tasks: { score: databricksRunNow({ job: '412' }) } })] });

test('each metric is a log line in the embedded metric format, with one empty set of dimensions', async () => {
  const world = await startWorld(app, { databricks: { plan: () => ({ outcome: 'failed' }) } });
  await world.run('score', { date: '2026-03-01' });
  world.databricks.plan = () => ({});
  await world.run('score', { date: '2026-03-01' });

  const records = world.engine.logs.filter(({ line }) => line.includes('_aws')).map(({ line }) => JSON.parse(line));
  expect(records).toEqual(
    ['RunsFailed', 'Resubmits', 'RunsSucceeded'].map((Name) => ({
      _aws: {
        Timestamp: expect.toSatisfy((time) => time >= Date.parse(NOW) && time <= world.clock.now()),
        CloudWatchMetrics: [{ Namespace: 'Relatch/relatch', Dimensions: [[]], Metrics: [{ Name, Unit: 'Count' }] }],
      },
      [Name]: 1,
    })),
  );
});

test('each connector is registered under the name that is stored with its jobs', async () => {
  const loaded = await Promise.all([...REGISTRY.values()].map((load) => load()));
  expect(loaded.map(({ name }) => name)).toEqual([...REGISTRY.keys()]);
});

test("the job bundle holds neither the CDK nor a built-in connector's grants", () => {
  const bundle = readFileSync('dist/lambdas/job.js', 'utf8');
  expect(['aws-cdk-lib', 'stateMachineArn comes to'].filter((text) => bundle.includes(text))).toEqual([]);
});

test.each(['job', 'control', 'recovery'])('the %s bundle leaves out credential sources that Lambda lacks', (name) => {
  const bundle = readFileSync(`dist/lambdas/${name}.js`, 'utf8');
  expect(bundle.includes('AWS_SECRET_ACCESS_KEY')).toBe(true);
  expect(bundle.includes('sso_start_url')).toBe(false);
});
