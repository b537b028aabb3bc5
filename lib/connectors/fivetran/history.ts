import * as z from 'zod';
import { DAY, MINUTE, SECOND } from '../../model/time/time.js';
import { instant, listOf } from '../kit/http.js';
import { ask, errorOf, type FivetranCall } from './api.js';
import type { NextSync } from './sync.js';

const PAGE_SIZE = 1000;
const PATIENCE = 5 * SECOND;

/** `RESCHEDULED` is no end, and Fivetran does not say what `INCOMPLETE` means. */
const OUTCOMES = new Map<unknown, RecordedEnd['state']>([
  ['COMPLETED', 'succeeded'],
  ['FAILURE', 'failed'],
  ['CANCELED', 'cancelled'],
  ['PAUSED', 'cancelled'],
]);

const entrySchema = z.object({
  start: instant,
  end: instant,
  status: z.unknown(),
  reason: z.string().optional().catch(undefined),
});
const pageSchema = z.object({
  data: z.object({ items: listOf(entrySchema, PAGE_SIZE), next_cursor: z.string().nullish() }),
});

export interface RecordedEnd {
  state: 'succeeded' | 'failed' | 'cancelled';
  endedAt: number;
  reason?: string;
}

/**
 * How the sync ended, by the connection's history. Undefined if that does not tell: not every account has a history,
 * and it may lag. It throws only for an outage. The sync was not over at `since`.
 */
export async function recordedEnd(call: FivetranCall, sync: NextSync, since: number): Promise<RecordedEnd | undefined> {
  // Fivetran takes an omitted bound to be an hour from the other.
  const query = {
    start_time: new Date(sync.startsAfter).toISOString(),
    end_time: new Date(Math.min(sync.startsAfter + DAY, call.now()) + MINUTE).toISOString(),
    limit: PAGE_SIZE,
  };
  const reply = await ask(call, 'GET', `/connections/${sync.connectionId}/sync-history`, {
    query,
    timeoutMs: PATIENCE,
  });
  if (reply.status === 429 || reply.status >= 500) throw errorOf(reply);
  const page = reply.match(pageSchema)?.data;
  // The order of pages is not documented, so the first of several may lack the sync.
  if (!page || page.next_cursor) return undefined;

  const [first] = page.items
    .map(({ start = 0, end = Infinity, ...rest }) => ({ start, end, ...rest }))
    .filter(
      ({ start, end, status }) =>
        start > sync.startsAfter && end > sync.endsAfter && end >= since && status !== 'RESCHEDULED',
    )
    .sort((a, b) => a.end - b.end);
  const state = OUTCOMES.get(first?.status);
  return first && state && first.end < Infinity ? { state, endedAt: first.end, reason: first.reason } : undefined;
}
