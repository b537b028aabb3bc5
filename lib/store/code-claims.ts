import * as z from 'zod';
import { type CodeClaim, codeClaimSchema, codeEndSchema } from '../model/format/code.js';
import { jsonBytes } from '../model/json.js';
import { LIMITS } from '../model/limits.js';
import { put } from './changes.js';
import { ignoreConflict } from './conflicts.js';
import { getParts, putParts } from './parts.js';
import type { Stored, Table } from './table.js';

/** Starts the partition keys of the only items that the user's code may reach. */
export const CODE_PREFIX = 'code#';

export const codeKey = (key: string, sk: string) => ({ pk: CODE_PREFIX + key, sk });
const claimKey = (key: string) => codeKey(key, 'claim');
// An item of its own, so that a claim has one writer.
const stopKey = (key: string) => codeKey(key, 'stop');

export async function getCodeClaim(table: Table, key: string): Promise<Stored<CodeClaim> | undefined> {
  const claim = await table.get(codeClaimSchema, claimKey(key));
  if (claim?.endParts === undefined) return claim;
  return { ...claim, end: codeEndSchema.parse(await getParts(table, codeKey(key, 'end'), claim.endParts)) };
}

/** Undefined if the attempt has been claimed already. */
export async function winCodeClaim(
  table: Table,
  key: string,
  claim: CodeClaim,
): Promise<Stored<CodeClaim> | undefined> {
  const rev = await table.commit([put(claimKey(key), claim, undefined)]).catch(ignoreConflict);
  return rev === undefined ? undefined : { ...claim, rev };
}

/** Only the claim's winner writes this, so a conflict means that an earlier try of this write took effect. */
export async function endCodeClaim(table: Table, key: string, won: Stored<CodeClaim>, ended: CodeClaim): Promise<void> {
  const isLarge = jsonBytes(ended.end) > LIMITS.inlineBytes;
  const inParts = isLarge && { end: undefined, endParts: await putParts(table, codeKey(key, 'end'), ended.end) };
  await table.commit([put(claimKey(key), { ...ended, ...inParts }, won)]).catch(ignoreConflict);
}

export async function askCodeToStop(table: Table, key: string, at: number): Promise<void> {
  await table.commit([put(stopKey(key), { at }, undefined)]).catch(ignoreConflict);
}

export async function isCodeAskedToStop(table: Table, key: string): Promise<boolean> {
  return (await table.get(z.object({}), stopKey(key))) !== undefined;
}
