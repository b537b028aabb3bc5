import { expect, onTestFinished, test } from 'vitest';
import { dag, fivetranSync } from '../../lib/index.js';
import { FivetranStandIn } from '../../lib/testing/index.js';
import { assembly, startWorld } from '../support/world.js';

const date = '2026-03-01';
const sync = (options = {}) => fivetranSync({ connectionId: 'calm_river', ...options });
const app = assembly({
  dags: [dag('careless', { tasks: { sync: sync({ durable: false }) } }), dag('other', { tasks: { sync: sync() } })],
});

test('no task takes the sync of a trigger that `durable: false` left behind before it showed', {
  tags: 'long',
}, async () => {
  const world = await startWorld(app);
  const now = () => world.clock.now();
  const fivetran = await FivetranStandIn.start({
    now,
    scheduleType: 'manual',
    startLagSeconds: 20,
    plan: () => ({ seconds: 60 }),
  });
  onTestFinished(() => fivetran.close());
  world.credentials.fivetran = fivetran.credentials;
  world.engine.intercept = (call, forward) => (call.kind === 'event' ? undefined : forward());

  const execution = await world.start('careless', { date });
  await world.start('other', { date });
  expect(fivetran.count('submit')).toBe(1);
  world.crash(execution);
  await world.start('careless', { date });
  const runs = [await world.over('careless', date), await world.over('other', date)];

  expect(runs.map(({ state }) => state)).toEqual(['succeeded', 'succeeded']);
  expect(fivetran.jobs).toHaveLength(3);
});
