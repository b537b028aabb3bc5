import * as z from 'zod';
import { type CodeClaim, codeClaimSchema } from '../model/format/code.js';
import { put } from './changes.js';
import { ignoreConflict } from './conflicts.js';
import type { Stored, Table } from './table.js';

/** Starts the partition keys of the only items that the user's code may reach. */
export const CODE_PREFIX = 'code#';

const claimKey = (key: string) => ({ pk: CODE_PREFIX + key, sk: 'claim' });
// An item of its own, so that a claim has one writer.
const stopKey = (key: string) => ({ pk: CODE_PREFIX + key, sk: 'stop' });

export function getCodeClaim(table: Table, key: string): Promise<Stored<CodeClaim> | undefined> {
  return table.get(codeClaimSchema, claimKey(key));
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
  await table.commit([put(claimKey(key), ended, won)]).catch(ignoreConflict);
}

export async function askCodeToStop(table: Table, key: string, at: number): Promise<void> {
  await table.commit([put(stopKey(key), { at }, undefined)]).catch(ignoreConflict);
}

export async function isCodeAskedToStop(table: Table, key: string): Promise<boolean> {
  return (await table.get(z.object({}), stopKey(key))) !== undefined;
}
