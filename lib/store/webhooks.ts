import { heardSchema } from '../model/format/records.js';
import { MINUTE } from '../model/time/time.js';
import { put } from './changes.js';
import type { Table } from './table.js';

export const WEBHOOKS_PARTITION = 'webhooks';

export function listHeard(table: Table) {
  return table.list(heardSchema, WEBHOOKS_PARTITION);
}

/** To the minute, so that a burst of deliveries is one write. */
export async function noteHeard(table: Table, vendor: string, at: number): Promise<void> {
  const key = { pk: WEBHOOKS_PARTITION, sk: vendor };
  const before = await table.get(heardSchema, key);
  if (!before || at - before.at >= MINUTE) await table.commit([put(key, { vendor, at }, before)]);
}
