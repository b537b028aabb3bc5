import { afterAll, expect, test } from 'vitest';
import { lightBundles } from '../light-bundles.js';
import { playSchedule } from './schedule.js';
import { mapsLists, movesSchedules, SEEDS_PER_APP, stacks, takesEvents } from './stacks.js';
import { storyOf } from './story.js';

// A share of the soak. `main.ts` runs the whole.

const apps = stacks(await lightBundles());
afterAll(() => apps.remove());

async function failuresOf(first, count) {
  const failures = [];
  for (let seed = first; seed < first + count; seed++) {
    const { problems } = await playSchedule(apps, seed);
    if (problems.length > 0) failures.push(`SEEDS=${seed} npm run test:soak: ${problems.join('; ')}`);
  }
  return failures;
}

test('random schedules break no promise', async () => {
  expect(await failuresOf(2 * SEEDS_PER_APP + 1, 12)).toEqual([]);
});

test.for([0, 1, 3, 4])('random schedules of app %i break no promise', { tags: 'long' }, async (app) => {
  expect(await failuresOf(app * SEEDS_PER_APP + 1, 12)).toEqual([]);
});

test.for([300, 500])('schedules with lists or events break no promise, from seed %i', async (first) => {
  expect(mapsLists(first) || takesEvents(first)).toBe(true);
  expect(await failuresOf(first, 3)).toEqual([]);
});

test.for([255, 270])(
  'deployments that move a schedule break no promise, from seed %i',
  { tags: 'long' },
  async (first) => {
    expect(movesSchedules(first)).toBe(true);
    expect(await failuresOf(first, 4)).toEqual([]);
  },
);

test('a seed replays exactly, whatever was played before it', { tags: 'long' }, async () => {
  const stories = async (seeds) => {
    const told = {};
    for (const seed of seeds) told[seed] = storyOf(await playSchedule(apps, seed, { traced: true }));
    return told;
  };
  expect(await stories([203, 202, 201])).toEqual(await stories([201, 202, 203]));
});
