import fc from 'fast-check';
import { expect, test } from 'vitest';
import { settingsSchema, TRIGGER_RULES } from '../../lib/model/dag/task.js';
import { followersOf, nextFor, prerequisitesOf, progressOf } from '../../lib/model/run/ready.js';
import { isSettled } from '../../lib/model/run/tries.js';
import { aRun } from '../store/records.js';
import { seededRandom } from '../support/random.js';
import { dependsOn, graphs } from './random-graph.js';

const OPTIONS = { seed: 1, numRuns: 300 };

/** How a task ends if it runs. Its own `when` may skip it. */
const outcome = fc.constantFrom('succeeded', 'succeeded', 'failed', 'skipped');
const traits = fc.record({
  triggerRule: fc.constantFrom(...TRIGGER_RULES),
  outcomes: fc.tuple(outcome, outcome),
  isLeftOut: fc.constantFrom(false, false, false, true),
  readsAncestors: fc.boolean(),
});
const dags = graphs(9).chain((graph) =>
  fc.tuple(...graph.map(() => fc.noBias(traits))).map((chosen) => ({
    id: 'd',
    tasks: graph.map(({ id, after }, index) => {
      const { triggerRule, readsAncestors, ...own } = chosen[index];
      const tasks = graph.map((other) => other.id).filter((other) => readsAncestors && dependsOn(graph, id, other));
      return { id, after, settings: settingsSchema.parse({ triggerRule }), uses: { tasks }, ...own };
    }),
  })),
);

/** The table in docs/guides/dags.md. */
function verdict(rule, ends) {
  const some = (end) => ends.includes(end);
  const all = (end) => ends.every((each) => each === end);
  const unmet = some('failed') ? 'upstream_failed' : 'skipped';
  const [runs, otherwise] = {
    all_success: [all('succeeded'), unmet],
    all_done: [true],
    none_failed: [!some('failed'), 'upstream_failed'],
    none_failed_min_one_success: [!some('failed') && some('succeeded'), unmet],
    one_success: [some('succeeded'), unmet],
    one_failed: [some('failed'), 'skipped'],
    all_failed: [all('failed'), 'skipped'],
  }[rule];
  return runs || ends.length === 0 ? 'runs' : otherwise;
}

/** What the manual says of a start: each task's end, and which of them run. */
function promised(dag, start, before = {}) {
  const [states, counted, ran] = [{}, {}, []];
  for (const { id, after, settings, outcomes, isLeftOut } of dag.tasks) {
    const ends = after.map((upstream) => counted[upstream]);
    const ruled = before[id] === 'succeeded' ? 'succeeded' : verdict(settings.triggerRule, ends);
    if (ruled === 'runs' && isLeftOut) {
      [states[id], counted[id]] = ['skipped', 'succeeded'];
      continue;
    }
    if (ruled === 'runs') ran.push(id);
    states[id] = ruled === 'runs' ? outcomes[start] : ruled;
    counted[id] = states[id] === 'upstream_failed' ? 'failed' : states[id];
  }
  return { states, ran: ran.sort() };
}

/** One start, with turns and ends in a random order. After its first turn, a task gets another only as a follower. */
function carryOut(dag, start, records, random) {
  const run = {
    ...aRun(dag.id),
    graph: dag.tasks.map(({ id, after }) => ({ id, after })),
    skip: dag.tasks.filter(({ isLeftOut }) => isLeftOut).map(({ id }) => id),
    start: { id: `start ${start}`, by: 'person', at: 0 },
  };
  const hasEnded = (id) => isSettled(run, records.get(id));
  const ran = [];
  const due = new Map();
  const offerTurns = (ids) => {
    for (const id of ids) due.set(`turn ${id}`, () => turn(id));
  };

  function turn(id) {
    if (records.get(id)?.launch) return;
    if (!hasEnded(id)) decide(dag.tasks.find((task) => task.id === id));
    if (hasEnded(id)) offerTurns(followersOf(run, id));
  }

  function decide({ id, after, uses, outcomes }) {
    const awaited = prerequisitesOf(run, dag, id);
    const prerequisites = awaited.every(hasEnded) ? awaited.map((other) => records.get(other)) : undefined;
    const next = nextFor(id, records.get(id), { run, dag, prerequisites, past: undefined, now: 0 });
    if (next) records.set(id, next);
    if (next?.state !== 'running') return;
    const unfinished = [...after, ...uses.tasks].filter((other) => !hasEnded(other));
    expect(unfinished, `what ${id} began before`).toEqual([]);
    ran.push(id);
    records.set(id, { ...next, launch: { since: 0, deaths: 0 } });
    due.set(`end ${id}`, () => {
      records.set(id, { ...next, state: outcomes[start] });
      offerTurns([id]);
    });
  }

  offerTurns(run.graph.map(({ id }) => id));
  while (due.size > 0) {
    const [name, step] = [...due][Math.floor(random() * due.size)];
    due.delete(name);
    step();
    expect(progressOf(run, records).is).toBe(run.graph.every(({ id }) => hasEnded(id)) ? 'finished' : 'going');
  }
  expect(progressOf(run, records).is).toBe('finished');
  return { states: Object.fromEntries([...records].map(([id, { state }]) => [id, state])), ran: ran.sort() };
}

test('in any order, every task ends as its trigger rule says, and runs at most once and after its prerequisites', () => {
  const property = fc.property(dags, fc.integer(), (dag, seed) => {
    expect(carryOut(dag, 0, new Map(), seededRandom(seed))).toEqual(promised(dag, 0));
  });
  fc.assert(property, OPTIONS);
});

test('a continued run keeps its successes, and decides every other task anew, after the tasks that it reads', () => {
  const property = fc.property(dags, fc.integer(), (dag, seed) => {
    const [records, random] = [new Map(), seededRandom(seed)];
    const { states } = carryOut(dag, 0, records, random);
    expect(carryOut(dag, 1, records, random)).toEqual(promised(dag, 1, states));
  });
  fc.assert(property, OPTIONS);
});
