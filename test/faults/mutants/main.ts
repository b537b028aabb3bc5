import '../../support/offline.js';
import { readFileSync } from 'node:fs';
import { judge } from '../judge/judge.js';
import * as ofRuns from '../judge/planted.js';
import * as ofEvents from '../judge/planted-events.js';
import * as ofLists from '../judge/planted-lists.js';
import * as ofPeriods from '../judge/planted-periods.js';
import * as ofScheduler from '../judge/planted-scheduler.js';
import { playStory } from '../judge/planting.js';
import { lightBundles } from '../light-bundles.js';
import { buildScenario, replay } from '../replay.js';
import { FAULTS } from '../rig/faults.js';
import { SCENARIOS } from '../scenarios.js';
import { playSchedule } from '../soak/schedule.js';
import { movesSchedules, SEEDS_PER_APP, stacks } from '../soak/stacks.js';
import { MUTANTS } from './list.js';
import * as ofMutants from './stories.js';

// Breaks the rules in one place at a time, and shows what the judge then says. No file changes. ONLY=words picks some.

const APPS = 80;
const SEEDS_OF_EACH_APP = 15;

const storiesWith = (name) =>
  [ofRuns, ofPeriods, ofScheduler, ofLists, ofEvents, ofMutants].find(({ STORIES }) => name in STORIES);
const asScenario = ({ APP: { dags, ...props }, NEXT }) => ({ dags, props, next: NEXT && (() => NEXT) });

const caseOf = (seed) => ({ name: `seed ${seed}`, play: ({ apps }) => playSchedule(apps, seed) });

/** The cases that may show a mutant. Each can be played with any code, and gives what the judge says. */
async function* casesFor({ scenario: name }, sound) {
  if (typeof name === 'number') {
    for (let seed = name; seed < APPS * SEEDS_PER_APP; seed++) if (movesSchedules(seed)) yield caseOf(seed);
    return;
  }
  const stories = storiesWith(name);
  if (stories) {
    const play = async ({ of }) => ({ problems: judge(await playStory(stories, name, of(name), of(name).next)) });
    yield { name, play };
  } else if (name) {
    const scenario = SCENARIOS[name];
    const play = ({ of }, fault) => replay(of(name), scenario, fault);
    yield { name, play };
    for (const point of (await play(sound)).points) {
      for (const fault of Object.keys(FAULTS)) {
        yield { name: `${name}, ${fault} at ${point}`, play: (code) => play(code, { point, fault }) };
      }
    }
  }
  for (let app = 0; app < APPS; app++) {
    for (let seed = app * SEEDS_PER_APP; seed < app * SEEDS_PER_APP + SEEDS_OF_EACH_APP; seed++) {
      yield caseOf(seed);
    }
  }
}

async function codeWith(mutant) {
  const bundles = await lightBundles({}, mutant);
  const [apps, built] = [stacks(bundles), {}];
  return {
    apps,
    of: (name) => (built[name] ??= buildScenario(SCENARIOS[name] ?? asScenario(storiesWith(name)), bundles)),
    remove() {
      for (const each of [apps, ...Object.values(built)]) each.remove();
    },
  };
}

/** A scenario's own expectations, and a story that cannot be played out, do not count: the judge must see it. */
const verdicts = ({ problems }) => problems.filter((text) => !/^(outcome|replay):/.test(text));

async function firstCatch(mutant, sound) {
  const mutated = await codeWith(mutant);
  try {
    for await (const { name, play } of casesFor(mutant, sound)) {
      const [problem] = await play(mutated).then(verdicts, () => []);
      if (problem && verdicts(await play(sound)).length === 0) return `${name}: ${problem}`;
    }
  } finally {
    mutated.remove();
  }
}

const chosen = MUTANTS.filter(({ name }) => new RegExp(process.env.ONLY ?? '').test(name));
const outdated = chosen.filter(({ file, from }) => !readFileSync(file, 'utf8').includes(from));
if (outdated.length > 0) throw new Error(`Update these in list.ts: ${outdated.map(({ name }) => name).join('; ')}`);

const sound = await codeWith(undefined);
let caught = 0;
for (const mutant of chosen) {
  const found = await firstCatch(mutant, sound);
  if (found) caught++;
  console.log(`${mutant.name}\n    ${found ? `caught by ${found}` : 'SURVIVED'}`);
}
sound.remove();
console.log(`${caught} of ${chosen.length} mutants of the rules were caught.`);
process.exitCode = caught === chosen.length ? 0 : 1;
