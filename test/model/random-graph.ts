import fc from 'fast-check';

/** Acyclic graphs, upstream first, of every density. */
export const graphs = (maxTasks) =>
  fc
    .record({ size: fc.integer({ min: 1, max: maxTasks }), density: fc.integer({ min: 1, max: 6 }) })
    .chain(({ size, density }) =>
      fc.array(fc.noBias(fc.nat(9)), { minLength: size * size, maxLength: size * size }).map((dice) =>
        Array.from({ length: size }, (_, task) => ({
          id: `t${task}`,
          after: Array.from({ length: task }, (_, upstream) => upstream)
            .filter((upstream) => dice[task * size + upstream] < density)
            .map((upstream) => `t${upstream}`),
        })),
      ),
    );

export function dependsOn(graph, task, upstream) {
  return graph.find(({ id }) => id === task).after.some((id) => id === upstream || dependsOn(graph, id, upstream));
}
