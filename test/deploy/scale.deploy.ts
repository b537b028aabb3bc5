import { expect, test } from 'vitest';
import { LIMITS } from '../../lib/model/limits.js';
import { dagOf } from '../support/graphs.js';
import { assembly, startWorld } from '../support/world.js';
import { mostDags } from './most-dags.js';

// Too slow for `npm test`. The engine enforces AWS's limits on payloads and histories.

const app = assembly({ dags: [dagOf('big', LIMITS.tasksPerDag, 'dense', { nameLength: LIMITS.nameLength })] });

test('the largest dag, densely connected and with the longest names, runs each task once', async () => {
  const world = await startWorld(app);

  const ended = await world.ended(await world.start('big', { date: '2026-03-01' }));

  expect(ended).toMatchObject({ status: 'SUCCEEDED', result: { state: 'succeeded' } });
  expect(new Set(world.snowflake.committed).size).toBe(LIMITS.tasksPerDag);
  expect(world.snowflake.jobs).toHaveLength(LIMITS.tasksPerDag);
  const { writeUnits, readUnits } = world.engine.counters;
  console.info(`The run took ${writeUnits} write units and ${readUnits} read units.`);
});

const dags = mostDags();
const most = assembly({ dags });

test('with the most dags, the client lists them all, the sweeper finishes, and a run takes each task once', async () => {
  const world = await startWorld(most);

  expect(await world.client.dags()).toHaveLength(LIMITS.dags);
  await world.client.sweep();
  const run = await world.run(dags.at(-1).id, { date: '2026-03-01' });

  expect(run.state).toBe('succeeded');
  expect(world.snowflake.jobs).toHaveLength(50);
});
