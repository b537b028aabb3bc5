import { dag, snowflakeSql } from '../../lib/index.js';

export const range = (count: number) => Array.from({ length: count }, (_, index) => index);

/** The upstream tasks of task `n`, for each shape of graph. */
export const SHAPES = {
  chain: (n) => (n > 0 ? [n - 1] : []),
  wide: () => [],
  /** Each task follows the ten before the last: nearly as many edges as a dag may have, and none of it a chain. */
  dense: (n) => range(Math.max(0, n - 1)).slice(-10),
  /** Each step of a chain has a leaf beside it, which nests branches as deeply as they can go. */
  deep: (n) => (n > 1 ? [n - 2 - (n % 2)] : []),
};

export function dagOf(id: string, tasks: number, shape: keyof typeof SHAPES, { nameLength = 20, ...options } = {}) {
  const name = (n) => `${n}`.padStart(nameLength, 't');
  const task = (n) => snowflakeSql({ sql: `SELECT ${n}`, after: SHAPES[shape](n).map(name) });
  return dag(id, { ...options, tasks: Object.fromEntries(range(tasks).map((n) => [name(n), task(n)])) });
}
