import * as z from 'zod';
import { MINUTE } from '../model/time/time.js';
import { put } from './changes.js';
import { ignoreConflict } from './conflicts.js';
import type { Table } from './table.js';

export const WEBHOOKS_PARTITION = 'webhooks';

/** When a vendor last called its webhook address. */
export const heardSchema = z.object({ vendor: z.string(), at: z.number() });

export function listHeard(table: Table) {
  return table.list(heardSchema, WEBHOOKS_PARTITION);
}

/** To the minute, so that a burst of deliveries is one write. */
export async function noteHeard(table: Table, vendor: string, at: number): Promise<void> {
  const key = { pk: WEBHOOKS_PARTITION, sk: vendor };
  const before = await table.get(heardSchema, key);
  if (before && at - before.at < MINUTE) return;
  await table.commit([put(key, { vendor, at }, before)]).catch(ignoreConflict);
}
