import { expect, test } from 'vitest';
import { assembly, startWorld } from '../support/world.js';
import { DAGS, history, storeAsReleased } from './stored-runs.js';

const app = assembly({ dags: DAGS });
const FILTERS = [{}, { status: ['failed'] }, { tag: 'rare' }, { status: ['cancelled'] }, { limit: 250 }];

async function costsWith(count) {
  const { engine, client } = await startWorld(app);
  await storeAsReleased(engine, history(count));
  await client.findRuns();
  const costs = [];
  for (const filter of FILTERS) {
    const before = engine.counters.readUnits;
    const { runs } = await client.findRuns(filter);
    costs.push({ filter: JSON.stringify(filter), rows: runs.length, readUnits: engine.counters.readUnits - before });
  }
  return costs;
}

test('listing runs costs the same with 100,000 stored as with 2,000', { timeout: 1_800_000 }, async () => {
  const [few, many] = [await costsWith(2000), await costsWith(100_000)];

  console.table(many);
  expect(many).toEqual(few);
  expect(many.map(({ rows }) => rows)).toEqual([25, 25, 3, 0, 250]);
});
