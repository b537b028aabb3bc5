import { randomBytes } from 'node:crypto';
import * as z from 'zod';
import { Refusal } from '../model/errors.js';
import { put } from './changes.js';
import { codeKey } from './code-claims.js';
import { ignoreConflict } from './conflicts.js';
import type { Table } from './table.js';

// How secrets reach code on Lambda. Tasks share a function, so its role may read no secret, and the invocation must
// bring them. But Lambda repeats an invocation's payload in the event that tells of its end. So the payload has only the
// secrets XOR a random pad, and the table has only the pad. Python's standard library has no cipher, and this needs none.

const padSchema = z.object({ pad: z.base64() });
/** Secrets that are rotated between two sends may grow a little. */
const ROOM = 1024;

const xor = (data: Buffer, pad: string) =>
  Buffer.from(pad, 'base64')
    .subarray(0, data.length)
    .map((byte, at) => byte ^ data.readUInt8(at));

/** Gives the payload's `share`. Every send of one attempt uses the same pad, since any of them may be the one to arrive. */
export async function shareSecrets(table: Table, key: string, secrets: Record<string, string>): Promise<string> {
  const data = Buffer.from(JSON.stringify(secrets));
  const made = { pad: randomBytes(data.length + ROOM).toString('base64') };
  const isNew = await table.commit([put(codeKey(key, 'pad'), made, undefined)]).catch(ignoreConflict);
  const { pad } = isNew ? made : padSchema.parse(await table.get(padSchema, codeKey(key, 'pad')));
  const share = xor(data, pad);
  if (share.length < data.length) throw new Refusal('LimitExceeded', 'A secret grew while the code was being started.');
  return Buffer.from(share).toString('base64');
}

export async function joinSecrets(table: Table, { key, share }: { key: string; share?: string }) {
  if (share === undefined) return {};
  const { pad } = padSchema.parse(await table.get(padSchema, codeKey(key, 'pad')));
  return z
    .record(z.string(), z.string())
    .parse(JSON.parse(Buffer.from(xor(Buffer.from(share, 'base64'), pad)).toString()));
}
