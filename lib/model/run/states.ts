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
