import { knownAddressSchema } from '../model/format/records.js';
import { put } from './changes.js';
import type { Table } from './table.js';

const keyOf = (fingerprint: string) => ({ pk: 'addresses', sk: fingerprint });

export async function isAddressStored(table: Table, fingerprint: string): Promise<boolean> {
  return (await table.get(knownAddressSchema, keyOf(fingerprint))) !== undefined;
}

/** Losing the race means that it is stored. */
export async function storeAddress(table: Table, fingerprint: string, at: number): Promise<void> {
  await table.commit([put(keyOf(fingerprint), { at }, undefined)]);
}
