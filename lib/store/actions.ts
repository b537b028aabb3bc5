import * as z from 'zod';
import { type Action, actionSchema } from '../model/format/actions.js';
import { type Key, put } from './changes.js';
import { retryOnConflict } from './conflicts.js';
import type { Table } from './table.js';

/** A run, or without `runId` the dag itself. */
export interface ActionSubject {
  dag: string;
  runId?: string;
}

const partitionOf = ({ dag, runId = '' }: ActionSubject) => `actions#${dag}#${runId}`;
const storedSchema = actionSchema.extend({ number: z.number() });

/** A request is sent again within moments, so it is among these. */
const REPEATS_SOUGHT = 20;

/** Newest first. */
export function listActions(table: Table, subject: ActionSubject, limit: number) {
  return table.list(storedSchema, partitionOf(subject), { backwards: true, limit });
}

/** Gives the new item's key, or undefined if this request is listed already. */
export function addAction(table: Table, subject: ActionSubject, action: Action): Promise<Key | undefined> {
  return retryOnConflict(async () => {
    const latest = await listActions(table, subject, REPEATS_SOUGHT);
    if (action.requestId && latest.some(({ requestId }) => requestId === action.requestId)) return undefined;
    const number = (latest[0]?.number ?? 0) + 1;
    const key = { pk: partitionOf(subject), sk: String(number).padStart(9, '0') };
    await table.commit([put(key, { ...action, number }, undefined)]);
    return key;
  });
}
