import type { GraphNode } from '../../../model/dag/graph.js';

const COLUMN_GAP = 36;
const ROW_GAP = 16;

export interface Point {
  x: number;
  y: number;
}

export interface Drawing {
  width: number;
  height: number;
  /** The middle of each box's left side. */
  nodes: (Point & { id: string })[];
  /** From the right side of one box to the left side of the other. */
  edges: { from: string; to: string; points: Point[] }[];
}

/**
 * Places a sorted graph in columns, left to right. A task's edges that pass a column share a lane in it, so that no
 * edge runs behind a box.
 */
export function drawGraph(sorted: readonly GraphNode[], box: { width: number; height: number }): Drawing {
  const columnOf = new Map<string, number>();
  const lastNeeded = new Map<string, number>();
  const column = (id: string) => columnOf.get(id) ?? 0;
  for (const { id, after } of sorted) {
    columnOf.set(id, Math.max(0, ...after.map((upstream) => column(upstream) + 1)));
    for (const upstream of after) lastNeeded.set(upstream, Math.max(lastNeeded.get(upstream) ?? 0, column(id)));
  }

  // For each column, how far below the middle its boxes and lanes are.
  const offsets: Map<string, number>[] = [];
  const offset = (index: number, id: string) => offsets[index]?.get(id) ?? 0;
  let height = 0;
  for (let index = 0; index <= Math.max(...columnOf.values()); index++) {
    const slots = sorted.flatMap(({ id, after }) => {
      if (column(id) === index) {
        const pull = after.reduce((sum, upstream) => sum + offset(index - 1, upstream) / after.length, 0);
        return [{ id, size: box.height + ROW_GAP, pull }];
      }
      const passes = column(id) < index && index < (lastNeeded.get(id) ?? 0);
      return passes ? [{ id, size: ROW_GAP, pull: offset(index - 1, id) }] : [];
    });
    const total = slots.reduce((sum, { size }) => sum + size, 0);
    const placed = new Map<string, number>();
    let top = -total / 2;
    for (const { id, size } of slots.toSorted((a, b) => a.pull - b.pull)) {
      placed.set(id, top + size / 2);
      top += size;
    }
    offsets.push(placed);
    height = Math.max(height, total);
  }

  const left = (index: number, id: string) => ({
    x: index * (box.width + COLUMN_GAP),
    y: height / 2 + offset(index, id),
  });
  const route = (from: string, to: string): Point[] => {
    const crossings = Array.from({ length: column(to) - column(from) }, (_, step) => left(column(from) + step, from));
    return [
      ...crossings
        .flatMap(({ x, y }) => [
          { x, y },
          { x: x + box.width, y },
        ])
        .slice(1),
      left(column(to), to),
    ];
  };
  return {
    width: offsets.length * (box.width + COLUMN_GAP) - COLUMN_GAP,
    height,
    nodes: sorted.map(({ id }) => ({ id, ...left(column(id), id) })),
    edges: sorted.flatMap(({ id, after }) => after.map((from) => ({ from, to: id, points: route(from, id) }))),
  };
}

export type Direction = 'left' | 'right' | 'up' | 'down';

/** The box that an arrow key leads to. Sideways it follows an edge, if there is one to follow. */
export function neighbourOf({ nodes, edges }: Drawing, id: string, direction: Direction): string | undefined {
  const here = nodes.find((node) => node.id === id);
  if (!here) return undefined;
  const liesThatWay = ({ x, y }: Point) =>
    ({ left: x < here.x, right: x > here.x, up: x === here.x && y < here.y, down: x === here.x && y > here.y })[
      direction
    ];
  const joined = new Set(edges.flatMap(({ from, to }) => (from === id ? [to] : to === id ? [from] : [])));
  const nearestFirst = nodes
    .filter(liesThatWay)
    .toSorted(
      (a, b) => Math.abs(a.x - here.x) - Math.abs(b.x - here.x) || Math.abs(a.y - here.y) - Math.abs(b.y - here.y),
    );
  return (nearestFirst.find((node) => joined.has(node.id)) ?? nearestFirst[0])?.id;
}
