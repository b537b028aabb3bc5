import fc from 'fast-check';
import { expect, test } from 'vitest';
import { layoutOf } from '../../lib/model/dag/layout.js';
import { dependsOn, graphs } from './random-graph.js';

const graph = (edges) => Object.entries(edges).map(([id, after]) => ({ id, after }));

/** Each task with the tasks that the nesting makes it wait for. */
function waits(layout, before = []) {
  return layout.flatMap((step, index) => {
    const earlier = [...before, ...layout.slice(0, index).flat(Infinity)];
    return typeof step === 'string' ? [[step, earlier]] : step.flatMap((branch) => waits(branch, earlier));
  });
}

test('the nesting holds every task once, behind none but its own ancestors', () => {
  fc.assert(
    fc.property(graphs(12), (tasks) => {
      const found = waits(layoutOf(tasks));
      expect(found.map(([task]) => task).sort()).toEqual(tasks.map(({ id }) => id).sort());
      expect(found.flatMap(([task, earlier]) => earlier.filter((other) => !dependsOn(tasks, task, other)))).toEqual([]);
    }),
    { seed: 4, numRuns: 300 },
  );
});

test('a diamond needs no gate', () => {
  expect(layoutOf(graph({ a: [], b: ['a'], c: ['a'], d: ['b', 'c'] }))).toEqual(['a', [['b'], ['c']], 'd']);
});

test('an edge that would hold back an unrelated task is left to the gate', () => {
  expect(layoutOf(graph({ a: [], b: [], c: ['a'], d: ['a', 'b'] }))).toEqual([
    [
      ['a', 'c'],
      ['b', 'd'],
    ],
  ]);
});
