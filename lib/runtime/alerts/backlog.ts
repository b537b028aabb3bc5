import { isSummaryDue, summariesOf } from '../../model/alerts/summary.js';
import type { Destination, Summaries } from '../../model/format/alerts.js';
import type { BackfillRecord } from '../../model/format/records.js';
import { getDelivery, listBackfillsWithAlerts, listQueuedAlerts } from '../../store/alerts.js';
import { getBackfill } from '../../store/backfills.js';
import type { Context } from '../context.js';

// What a destination has yet to be told.

/** The backfills that it is due a summary of. */
export async function dueSummaries(context: Context, to: Destination, told: Summaries[]): Promise<BackfillRecord[]> {
  const withAlerts = await listBackfillsWithAlerts(context.table, to);
  const awaitingEnd = told.filter(({ id, isFinal }) => !isFinal && !withAlerts.some((key) => key.id === id));
  const due: BackfillRecord[] = [];
  for (const key of [...withAlerts, ...awaitingEnd]) {
    const backfill = await getBackfill(context.table, key);
    if (backfill && isSummaryDue(backfill, summariesOf(told, key), withAlerts.includes(key), context.now())) {
      due.push(backfill);
    }
  }
  return due;
}

export async function hasQueuedAlerts({ table }: Context, to: Destination): Promise<boolean> {
  return (await listQueuedAlerts(table, to, 1)).length > 0;
}

export async function hasBacklog(context: Context, to: Destination): Promise<boolean> {
  if (await hasQueuedAlerts(context, to)) return true;
  const { summaries = [] } = (await getDelivery(context.table, to)) ?? {};
  return (await dueSummaries(context, to, summaries)).length > 0;
}
