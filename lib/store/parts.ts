import { gunzipSync, gzipSync } from 'node:zlib';
import * as z from 'zod';
import { LIMITS } from '../model/limits.js';
import { type Key, put } from './changes.js';
import { ignoreConflict } from './conflicts.js';
import type { Table } from './table.js';

// A value that is too large for one item: its JSON, compressed, in numbered items. launcher/claims.py has the same form.
// The parts are stored before whatever refers to them, and a key only ever has one value, so they need no transaction.

const PART_LENGTH = 300_000;
/** The user's code can write some of these items, so a value is not trusted to be as small as it should be. */
const [MOST_PARTS, MOST_BYTES] = [100, 8 * LIMITS.outputBytes];

const partSchema = z.object({ text: z.string() });
const keysOf = ({ pk, sk }: Key, length: number) =>
  Array.from({ length }, (_, index) => ({ pk, sk: `${sk}#${index}` }));

/** Gives the number of parts. */
export async function putParts(table: Table, key: Key, value: unknown): Promise<number> {
  const text = gzipSync(JSON.stringify(value)).toString('base64');
  const keys = keysOf(key, Math.ceil(text.length / PART_LENGTH));
  for (const [index, each] of keys.entries()) {
    const part = { text: text.slice(index * PART_LENGTH, (index + 1) * PART_LENGTH) };
    await table.commit([put(each, part, undefined)]).catch(ignoreConflict);
  }
  return keys.length;
}

export async function getParts(table: Table, key: Key, count: number): Promise<unknown> {
  const parts = await Promise.all(keysOf(key, Math.min(count, MOST_PARTS)).map((each) => table.get(partSchema, each)));
  const packed = Buffer.from(parts.map((part) => part?.text).join(''), 'base64');
  return JSON.parse(gunzipSync(packed, { maxOutputLength: MOST_BYTES }).toString());
}
