import { DAY, MINUTE, SECOND } from '../../model/time/time.js';
import type { JobRef } from '../connector.js';
import type { Connection } from './api.js';

// Fivetran names no sync when it starts one. A connection runs one at a time, so "the next to end" stands for a job.

/** Which sync of a connection a task follows. Times are in epoch milliseconds. */
export interface NextSync {
  connectionId: string;
  /** The connection's latest success or failure before this sync, or 0. */
  previousEnd: number;
  /** An end at or before this time is an earlier sync's. */
  endsAfter: number;
  /** The same for a start. */
  startsAfter: number;
  /** For when an earlier sync was rescheduled and never taken up: that time, which is then no sign of this one. */
  oldReschedule?: number;
}

/** By then Fivetran, or a task that follows the sync, would have taken it up again. */
const LEFT_RESCHEDULED_AFTER = 20 * MINUTE;

/** Whether a sync is running, or will go on. A state that we do not know counts as running. */
export function isBusy({ status }: Connection, now: number): boolean {
  if (status.sync_state === 'rescheduled') return now < (status.rescheduled_for ?? 0) + LEFT_RESCHEDULED_AFTER;
  return !isIdle(status.sync_state);
}

export function isIdle(syncState: string): boolean {
  return syncState === 'scheduled' || syncState === 'paused';
}

/** The sync that is running at `now`, or else the first to start from then on. */
export function nextSyncOf(connectionId: string, connection: Connection, now: number): NextSync {
  const previousEnd = Math.max(connection.succeeded_at, connection.failed_at);
  if (isBusy(connection, now)) return { connectionId, previousEnd, endsAfter: previousEnd, startsAfter: now - DAY };
  const { sync_state, rescheduled_for = 0 } = connection.status;
  return {
    connectionId,
    previousEnd,
    // A sync that has just ended may not show in the timestamps yet, and would then pass for the next one.
    endsAfter: Math.max(previousEnd, now - 1),
    // The history may round a start down.
    startsAfter: now - SECOND,
    ...(sync_state === 'rescheduled' && { oldReschedule: rescheduled_for }),
  };
}

export function hasBegun(sync: NextSync, { succeeded_at, failed_at, status }: Connection): boolean {
  if (Math.max(succeeded_at, failed_at) > sync.endsAfter) return true;
  if (status.sync_state === 'rescheduled') return (status.rescheduled_for ?? 0) !== sync.oldReschedule;
  return !isIdle(status.sync_state);
}

/** Every task that looks at the connection comes to the same id for a sync, so that only one of them can claim it. */
export function syncId(connectionId: string, previousEnd: number): string {
  return `${connectionId}-${previousEnd ? `after-${new Date(previousEnd).toISOString()}` : 'first'}`;
}

export function refOf({ connectionId, previousEnd }: NextSync): JobRef {
  return {
    id: syncId(connectionId, previousEnd),
    url: `https://fivetran.com/dashboard/connections/${connectionId}/status`,
  };
}
