import { holderSchema, type TaskRecord } from '../model/format/records.js';
import { type Change, put } from './changes.js';
import type { Table } from './table.js';

const turnKey = (turn: string) => ({ pk: `turn#${turn}`, sk: 'turn' });
const claimKey = (turn: string, jobId: string) => ({ pk: `turn#${turn}`, sk: `claim#${jobId}` });

export function getTurn(table: Table, turn: string) {
  return table.get(holderSchema, turnKey(turn));
}

export function getClaim(table: Table, turn: string, jobId: string) {
  return table.get(holderSchema, claimKey(turn, jobId));
}

const turnHeldBy = (task: TaskRecord | undefined) => (task?.intent?.holdsTurn ? task.intent.turn : undefined);

/** Turns and claims are derived from the task's record and written with it, so neither can outlive or miss it. */
export function turnChanges(task: TaskRecord, before: TaskRecord | undefined): Change[] {
  const changes: Change[] = [];
  const holder = { dag: task.dag, logicalDate: task.logicalDate, task: task.task };
  const [had, has] = [turnHeldBy(before), turnHeldBy(task)];
  if (had !== undefined && had !== has) changes.push({ kind: 'remove', key: turnKey(had) });
  if (has !== undefined && had !== has) {
    changes.push(put(turnKey(has), { ...holder, turn: has, key: task.intent?.key }, undefined));
  }
  const { turn, jobId, key } = task.attempt ?? {};
  if (turn !== undefined && jobId !== undefined && key !== before?.attempt?.key) {
    changes.push(put(claimKey(turn, jobId), { ...holder, turn, jobId, key }, undefined));
  }
  return changes;
}
