import * as z from 'zod';
import { digestOf } from '../model/digest.js';
import type { RunRecord } from '../model/format/run-record.js';
import { type Change, put } from './changes.js';
import type { Range, Table } from './table.js';

// A run's id holds its date, so a start that gives only a key needs these items to find the key's run.

const partitionOf = (dag: string, key: string) => `keys#${dag}#${digestOf(key)}`;
const schema = z.object({ runId: z.string() });

/** The latest run with this key. Only `triggerDag` gives a key several, one for each date. */
export async function getRunIdOfKey(table: Table, dag: string, key: string, range?: Range) {
  return (await table.list(schema, partitionOf(dag, key), { ...range, backwards: true, limit: 1 }))[0]?.runId;
}

/**
 * For the write that makes a run. Two starts or events of one key may both find it without a run, and pick different
 * dates. So each also claims the key: the second is a conflict, reads again and finds the first one's run.
 */
export function keyChanges({ dag, runId, key, start }: RunRecord): Change[] {
  if (key === undefined) return [];
  const pk = partitionOf(dag, key);
  const claim = start.by === 'trigger' ? [] : [put({ pk: `first-of-${pk}`, sk: 'run' }, { runId }, undefined)];
  return [put({ pk, sk: runId }, { runId }, undefined), ...claim];
}
