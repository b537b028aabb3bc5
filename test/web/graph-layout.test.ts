import fc from 'fast-check';
import { expect, test } from 'vitest';
import { drawGraph } from '../../lib/web/page/runs/graph-layout.js';

const BOX = { width: 168, height: 52 };
const graphs = fc
  .array(fc.array(fc.nat(), { maxLength: 3 }), { minLength: 1, maxLength: 20, size: 'max' })
  .map((tasks) =>
    tasks.map((picks, index) => ({
      id: `t${index}`,
      after: index === 0 ? [] : [...new Set(picks.map((pick) => `t${pick % index}`))],
    })),
  );

test('boxes never overlap, and each edge joins its two tasks from left to right without touching a third', () => {
  const check = (graph) => {
    const { nodes, edges, width, height } = drawGraph(graph, BOX);
    const node = (id) => nodes.find((each) => each.id === id);
    const touching = ({ x, y }, reach) =>
      nodes.filter((box) => x >= box.x && x <= box.x + BOX.width && Math.abs(y - box.y) <= reach);

    expect(nodes.flatMap((each) => touching(each, BOX.height))).toEqual(nodes);
    expect(nodes.every(({ x, y }) => x + BOX.width <= width && Math.abs(y - height / 2) < height / 2)).toBe(true);
    expect(edges).toHaveLength(graph.flatMap(({ after }) => after).length);
    for (const { from, to, points } of edges) {
      expect(points.flatMap((point) => touching(point, BOX.height / 2))).toEqual([node(from), node(to)]);
      expect(points.slice(1).every(({ x }, index) => x > points[index].x && x - points[index].x <= BOX.width)).toBe(
        true,
      );
    }
  };
  fc.assert(fc.property(graphs, check), { seed: 1, numRuns: 100 });
});
