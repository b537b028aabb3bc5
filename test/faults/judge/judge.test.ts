import { afterAll, describe, expect, test } from 'vitest';
import { lightBundles } from '../light-bundles.js';
import { buildStack } from '../rig/stack.js';
import { judge } from './judge.js';
import * as ofRuns from './planted.js';
import * as ofEvents from './planted-events.js';
import * as ofLists from './planted-lists.js';
import * as ofPeriods from './planted-periods.js';
import * as ofScheduler from './planted-scheduler.js';
import { playStory } from './planting.js';

const code = await lightBundles();

function build(app) {
  const stack = buildStack(app, code);
  afterAll(stack.remove);
  return stack;
}

async function playAll(stories) {
  const [stack, next] = [build(stories.APP), stories.NEXT && build(stories.NEXT)];
  const played = {};
  for (const name of Object.keys(stories.STORIES)) played[name] = await playStory(stories, name, stack, next);
  return played;
}

describe.for([
  ['runs and tasks', ofRuns.PLANTED, await playAll(ofRuns)],
  ['periods', ofPeriods.PLANTED, await playAll(ofPeriods)],
  ['the scheduler', ofScheduler.PLANTED, await playAll(ofScheduler)],
  ['lists', ofLists.PLANTED, await playAll(ofLists)],
  ['events', ofEvents.PLANTED, await playAll(ofEvents)],
])('of %s', ([, planted, played]) => {
  test.for(Object.keys(played))('the judge passes the story "%s" as it really went', (story) => {
    expect(judge(played[story])).toEqual([]);
  });

  test.for(planted)('the judge says "%s" of a fault in the story "%s"', ([words, story, plant]) => {
    const evidence = structuredClone(played[story]);
    plant(evidence);
    expect(judge(evidence)).toContainEqual(expect.stringMatching(words));
  });
});
