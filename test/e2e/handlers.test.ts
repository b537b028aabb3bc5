import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { BUILT_IN } from '../../lib/connectors/built-in.js';
import { dag, databricksRunNow } from '../../lib/index.js';
import { BUILT_IN_LOADERS } from '../../lib/runtime/aws/connectors.js';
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

test('the job function can load every built-in connector', async () => {
  const loaded = await Promise.all([...BUILT_IN_LOADERS].map(async ([name, load]) => [name, await load()]));
  expect(loaded).toEqual(BUILT_IN.map((connector) => [connector.name, connector]));
});

test.each(['job', 'control', 'recovery'])('the %s bundle leaves out credential sources that Lambda lacks', (name) => {
  const bundle = readFileSync(`dist/lambdas/${name}.js`, 'utf8');
  expect(bundle.includes('AWS_SECRET_ACCESS_KEY')).toBe(true);
  expect(bundle.includes('sso_start_url')).toBe(false);
});
