import * as z from 'zod';
import { type Launch, launchSchema } from '../model/format/launch.js';
import { type Json, jsonBytes } from '../model/json.js';
import { LIMITS } from '../model/limits.js';
import { put } from './changes.js';
import { codeKey } from './code-claims.js';
import { ignoreConflict } from './conflicts.js';
import { getParts, putParts } from './parts.js';
import type { Table } from './table.js';

// What the job function leaves for the code, beside its claim.

interface WithInput {
  key: string;
  input?: Json;
  inputParts?: number;
}

/** The request with a large input moved out of it. */
export async function withInputStored<Request extends WithInput>(table: Table, request: Request): Promise<Request> {
  if (jsonBytes(request.input) <= LIMITS.inlineBytes) return request;
  const inputParts = await putParts(table, codeKey(request.key, 'input'), request.input);
  return { ...request, input: undefined, inputParts };
}

export async function withInputRead<Request extends WithInput>(table: Table, request: Request): Promise<Request> {
  if (request.inputParts === undefined) return request;
  return {
    ...request,
    input: z.json().parse(await getParts(table, codeKey(request.key, 'input'), request.inputParts)),
  };
}

/** A Fargate task's overrides hold 8 KB, and anyone who may describe the task can read them. So its launch is stored. */
export async function putLaunch(table: Table, launch: Launch): Promise<void> {
  await table.commit([put(codeKey(launch.key, 'launch'), launch, undefined)]).catch(ignoreConflict);
}

export function getLaunch(table: Table, key: string): Promise<Launch | undefined> {
  return table.get(launchSchema, codeKey(key, 'launch'));
}
