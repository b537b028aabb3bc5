import type { BackfillRecord } from '../format/backfill-record.js';
import type { TaskState } from '../format/common.js';

/** For a task or a run. */
export function isOver(state: TaskState): boolean {
  return state !== 'pending' && state !== 'running';
}

/** Whether a backfill holds its dag's lock. */
export function isActive({ state }: { state: BackfillRecord['state'] | 'pending' }): boolean {
  return state === 'running' || state === 'paused';
}

/** A mark may have changed the state of a run since it was dismissed. */
export function isDismissed({ state, dismissed }: { state: string; dismissed?: object }): boolean {
  return state === 'failed' && dismissed !== undefined;
}
