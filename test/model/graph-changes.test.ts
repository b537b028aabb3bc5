import fc from 'fast-check';
import { expect, test } from 'vitest';
import { mayHaveJob } from '../../lib/model/job/attempts.js';
import {
  afterRenames,
  isGraphOutdated,
  nextGraphChange,
  renameWarning,
  withGraphOf,
} from '../../lib/model/run/graph-changes.js';
import { aRun, aTask, withIntent, withJob } from '../store/records.js';
import { seeded } from '../support/random.js';
import { graphs } from './random-graph.js';

const OPTIONS = { seed: 1, numRuns: 300 };
const DEPLOYMENTS = 5;

const graphOf = (dag) => dag.tasks.map(({ id, after }) => ({ id, after }));
const workOf = (task) => (task.attempt ?? task.intent)?.key;

/** A run in which each task has got to a point of its own. Each record's `output` says whose it was at first. */
function runOn(graph, { pick }) {
  const run = { ...aRun('d'), graph };
  const ended = (task) => ({ ...task, state: 'succeeded', attempt: { ...task.attempt, outcome: 'succeeded' } });
  const records = graph.flatMap(({ id }) => {
    const task = { ...aTask(run, id, 'start'), output: { first: id } };
    const following = withJob(withIntent(task), id);
    return pick([[], task, withIntent(task), following, ended(following)]);
  });
  return { run, records: new Map(records.map((task) => [task.task, task])) };
}

/** Makes the writes that a deployment calls for, or only the first few. None may lose work, or hide a job from the run. */
function deploy(state, dag, { byPerson, writes = Infinity }) {
  const { records } = state;
  const work = () => [...records.values()].flatMap((task) => workOf(task) ?? []).sort();
  // One write moves each record and one drops what did no work. Before any of those, one may retire ids with no record.
  const [before, most] = [work(), 2 * (records.size + 1)];
  if (byPerson) state.run = withGraphOf(dag, state.run);
  for (let made = 0; made < writes && isGraphOutdated(state.run, dag); made++) {
    const change = nextGraphChange(state.run, dag, [...records.values()]);
    if (!change) return;
    expect(made, 'writes so far').toBeLessThan(most);
    state.run = change.run;
    if (change.rename) {
      records.delete(change.rename.from.task);
      records.set(change.rename.renamed.task, change.rename.renamed);
    }

    const ids = state.run.graph.map(({ id }) => id);
    expect(work()).toEqual(before);
    expect(ids).toEqual([...new Set(ids)]);
    expect(ids).toEqual(expect.arrayContaining(state.run.graph.flatMap(({ after }) => after)));
    expect(ids).toEqual(expect.arrayContaining([...records.values()].filter(mayHaveJob).map(({ task }) => task)));
  }
}

test('each record follows its task through any renames, also those that are undone without renamedFrom', () => {
  const property = fc.property(graphs(6), fc.integer(), (graph, seed) => {
    const dice = seeded(seed);
    const state = runOn(graph, dice);
    const recorded = [...state.records.keys()];
    // Only a record remembers a former id, so only a task that has one is renamed back.
    const histories = new Map(graph.map(({ id }) => [id, [id]]));
    const idNow = (first) => histories.get(first).at(-1);

    for (let deployment = 0; deployment < DEPLOYMENTS; deployment++) {
      for (const [first, history] of histories) {
        if (dice.chance(0.4)) history.push(`${first}_${deployment}`);
        else if (history.length > 1 && recorded.includes(first) && dice.chance(0.5)) history.pop();
      }
      const tasks = graph.map(({ id, after }) => ({
        id: idNow(id),
        after: after.map(idNow),
        renamedFrom: histories.get(id).slice(0, -1),
      }));
      deploy(state, { tasks }, { byPerson: dice.chance(0.5) });

      expect(state.run.graph).toEqual(graphOf({ tasks }));
      const places = [...state.records].map(([id, { output }]) => [output.first, id]);
      expect(Object.fromEntries(places)).toEqual(Object.fromEntries(recorded.map((first) => [first, idNow(first)])));
    }
  });
  fc.assert(property, OPTIONS);
});

test.each([true, false])(
  'a job follows renamedFrom, not a new task that has a former id (by a person: %s)',
  (byPerson) => {
    const task = (id, ...renamedFrom) => ({ id, after: [], renamedFrom });
    const dag = { tasks: [task('first'), task('third', 'second')] };
    const run = { ...aRun('d'), graph: [{ id: 'second', after: [] }] };
    const following = { ...withJob(withIntent(aTask(run, 'second', 'start')), '7'), formerIds: ['first'] };

    const { records } = afterRenames(byPerson ? withGraphOf(dag, run) : run, dag, [following]);

    expect([...records.values()]).toMatchObject([{ task: 'third', attempt: { jobId: '7' } }]);
  },
);

test('no work is lost, whatever deployments remove, add or rename, and however early the next one comes', () => {
  const property = fc.property(graphs(6), fc.integer(), (graph, seed) => {
    const dice = seeded(seed);
    const state = runOn(graph, dice);
    const pool = Array.from({ length: 8 }, (_, index) => `t${index}`);

    for (let deployment = 0; deployment < DEPLOYMENTS; deployment++) {
      const ids = pool.filter(() => dice.chance(0.5));
      // `dag()` refuses a former id that is still in use, or that two tasks claim.
      const heirs = pool.filter((id) => !ids.includes(id) && dice.chance(0.7)).map((id) => [id, dice.pick(ids)]);
      const tasks = ids.map((id, index) => ({
        id,
        after: ids.slice(0, index).filter(() => dice.chance(0.3)),
        renamedFrom: heirs.filter(([, heir]) => heir === id).map(([former]) => former),
      }));
      deploy(state, { tasks }, { byPerson: dice.chance(0.5), writes: dice.pick([0, 1, 2, Infinity, Infinity]) });
    }
  });
  fc.assert(property, OPTIONS);
});

test.each([
  [['model'], undefined],
  [undefined, expect.stringContaining("renamedFrom: 'model'")],
])('a start warns of a rename from its first write on, only if it is unannounced (%j)', (renamedFrom, warning) => {
  const run = { ...aRun('d'), graph: [{ id: 'model', after: [] }] };

  expect(renameWarning(withGraphOf({ tasks: [{ id: 'build', after: [], renamedFrom }] }, run))).toEqual(warning);
});
