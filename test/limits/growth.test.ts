import { expect, test } from 'vitest';
import { dagOf } from '../support/graphs.js';
import { assembly, startWorld } from '../support/world.js';

const app = assembly({ dags: [dagOf('usual', 3, 'chain'), dagOf('tenfold', 30, 'chain')] });

const total = (counts) => Object.values(counts).reduce((sum, n) => sum + (typeof n === 'number' ? n : total(n)), 0);

test('ten times the tasks take no more than ten times the steps, calls and logging', async () => {
  const world = await startWorld(app);
  // Unlike seconds, these counts are the same on any machine.
  const workSoFar = async (dag) => {
    expect((await world.run(dag, { date: '2026-03-01' })).state).toBe('succeeded');
    const { transitions, invocations, calls, fetches, logBytes } = world.engine.counters;
    return { transitions: total(transitions), invocations: total(invocations), calls: total(calls), fetches, logBytes };
  };

  const [usual, both] = [await workSoFar('usual'), await workSoFar('tenfold')];

  for (const [what, count] of Object.entries(usual)) expect(both[what] - count, what).toBeLessThanOrEqual(10 * count);
});
