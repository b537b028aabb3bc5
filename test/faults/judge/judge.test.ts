import { afterAll, expect, test } from 'vitest';
import { lightBundles } from '../light-bundles.js';
import { openRig } from '../rig/rig.js';
import { buildStack } from '../rig/stack.js';
import { judge } from './judge.js';
import { APP, PLANTED, plan, STORIES } from './planted.js';

const { remove, ...stack } = buildStack(APP, await lightBundles());
afterAll(remove);

const played = {};
for (const [name, story] of Object.entries(STORIES)) {
  const rig = await openRig(stack, { plan, sockets: false });
  await story(rig);
  await rig.quiet();
  played[name] = structuredClone(rig.evidence());
  await rig.close();
}

test.for(Object.keys(STORIES))('the judge passes the story "%s" as it really went', (story) => {
  expect(judge(played[story])).toEqual([]);
});

test.for(PLANTED)('the judge says "%s" of a fault in the story "%s"', ([words, story, plant]) => {
  const evidence = structuredClone(played[story]);
  plant(evidence);
  expect(judge(evidence)).toContainEqual(expect.stringMatching(words));
});
