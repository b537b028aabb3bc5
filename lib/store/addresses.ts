import * as z from 'zod';
import { put } from './changes.js';
import { ignoreConflict } from './conflicts.js';
import type { Table } from './table.js';

/** Says that a vendor has answered properly at the URL in a secret. */
export const knownAddressSchema = z.object({ at: z.number() });

const keyOf = (fingerprint: string) => ({ pk: 'addresses', sk: fingerprint });

export async function isAddressStored(table: Table, fingerprint: string): Promise<boolean> {
  return (await table.get(knownAddressSchema, keyOf(fingerprint))) !== undefined;
}

/** A conflict means that it is stored already. */
export async function storeAddress(table: Table, fingerprint: string, at: number): Promise<void> {
  await table.commit([put(keyOf(fingerprint), { at }, undefined)]).catch(ignoreConflict);
}
