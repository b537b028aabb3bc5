import type { RunRecord } from '../format/run-record.js';

/**
 * A dag's queue has lanes: a pause holds only `schedule` and `event`, and the runs that a backfill triggered go last. No run is
 * started from `past`, where runs wait for an earlier one to be mended.
 */
export const LANES = ['hand', 'schedule', 'event', 'backfill', 'past'] as const;
export type Lane = (typeof LANES)[number];

export function laneOf({ start, waitsForPast }: RunRecord): Lane {
  if (waitsForPast !== undefined) return 'past';
  if (start.origin?.backfill) return 'backfill';
  return start.by === 'schedule' || start.by === 'event' ? start.by : 'hand';
}
