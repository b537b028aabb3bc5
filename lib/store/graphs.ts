import { createHash } from 'node:crypto';
import * as z from 'zod';
import type { RunRecord } from '../model/format/run-record.js';
import { graphSchema } from '../model/format/run-record.js';
import type { Key } from './changes.js';
import { Recent } from './recent.js';
import type { Table } from './table.js';

// Every step reads its run's item, and DynamoDB charges by size. So a large graph is an item of its own, which all the
// runs with that graph share, and which never changes.

type Graph = RunRecord['graph'];

const INLINE_BYTES = 512;

const keyOf = (id: string): Key => ({ pk: `graph#${id}`, sk: 'graph' });
const recent = new Recent<Graph>(500);

/** The item that holds a graph, unless it is small enough to stay in its run's. */
export function graphItem(graph: Graph): { id: string; key: Key; record: object } | undefined {
  const text = JSON.stringify(graph);
  if (text.length <= INLINE_BYTES) return undefined;
  const id = createHash('sha256').update(text).digest('hex').slice(0, 32);
  return { id, key: keyOf(id), record: { graph } };
}

export function getGraph(table: Table, id: string): Promise<Graph> {
  return recent.get(id, async () => {
    const item = await table.get(z.object({ graph: graphSchema }), keyOf(id));
    if (!item) throw new Error(`The table has lost item ${keyOf(id).pk}, which holds a run's graph.`);
    return item.graph;
  });
}
