import type { RunRecord } from '../format/records.js';

/** A dag's queue has lanes: a pause holds only `schedule`, and the runs that a backfill triggered go last. */
export const LANES = ['hand', 'schedule', 'backfill'] as const;
export type Lane = (typeof LANES)[number];

export function laneOf({ start }: RunRecord): Lane {
  if (start.origin?.backfill) return 'backfill';
  return start.by === 'schedule' ? 'schedule' : 'hand';
}
