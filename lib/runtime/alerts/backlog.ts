import { isRemembered, isSummaryDue, mends, summariesOf } from '../../model/alerts/summary.js';
import type { Destination, Summaries } from '../../model/format/alerts.js';
import type { BackfillRecord } from '../../model/format/records.js';
import { getDelivery, listBackfillsWithAlerts, listQueuedAlerts } from '../../store/alerts.js';
import { getBackfill, getLatestBackfill } from '../../store/backfills.js';
import type { Context } from '../context.js';

// What a destination has yet to be told.

export interface DueSummary {
  backfill: BackfillRecord;
  /** A later backfill has made it good, so all that is due is to resolve its alert. */
  isMended?: boolean;
}

export async function dueSummaries(context: Context, to: Destination, told: Summaries[]): Promise<DueSummary[]> {
  const withAlerts = await listBackfillsWithAlerts(context.table, to);
  const awaitingEnd = told.filter(({ id, isFinal }) => !isFinal && !withAlerts.some((key) => key.id === id));
  const due: DueSummary[] = [];
  for (const key of [...withAlerts, ...awaitingEnd]) {
    const backfill = await getBackfill(context.table, key);
    if (backfill && isSummaryDue(backfill, summariesOf(told, key), withAlerts.includes(key), context.now())) {
      due.push({ backfill });
    }
  }
  for (const key of told.filter((each) => each.mayBeMended && isRemembered(each, context.now()))) {
    const latest = await getLatestBackfill(context.table, key.dag);
    const backfill = latest && latest.id !== key.id && (await getBackfill(context.table, key));
    if (backfill && mends(latest, backfill)) due.push({ backfill, isMended: true });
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
