import { isRemembered, isSummaryDue, mends, summariesOf } from '../../model/alerts/summary.js';
import type { Destination, Summaries } from '../../model/format/alerts.js';
import type { BackfillRecord } from '../../model/format/backfill-record.js';
import { getDelivery, listBackfillsWithAlerts, listQueuedAlerts } from '../../store/alerts.js';
import { getBackfill, getLatestBackfill } from '../../store/backfills.js';
import { getRun } from '../../store/runs.js';
import { viewBackfill } from '../../store/views.js';
import type { Context } from '../context.js';

// What a destination has yet to be told.

export interface DueSummary {
  backfill: BackfillRecord;
  /** Later runs have made it good, so all that is due is to resolve its alert. */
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
    const backfill = await getBackfill(context.table, key);
    if (backfill && (await isMended(context, backfill, key))) due.push({ backfill, isMended: true });
  }
  return due;
}

async function isMended({ table }: Context, backfill: BackfillRecord, { failedDates = [] }: Summaries) {
  const latest = await getLatestBackfill(table, backfill.dag);
  if (latest && latest.id !== backfill.id && mends(latest, backfill)) return true;
  for (const logicalDate of failedDates) {
    if ((await getRun(table, { dag: backfill.dag, runId: logicalDate }))?.state !== 'succeeded') return false;
  }
  return failedDates.length > 0;
}

/** All of a destination's backfills share one item. */
const FAILED_DATES_KEPT = 20;

/** The dates at which an ended backfill did not succeed, if they are few enough to be mended one by one. */
export async function fewFailedDates({ table }: Context, backfill: BackfillRecord): Promise<string[] | undefined> {
  const { state, counts } = backfill;
  if (state !== 'failed' || counts.failed + counts.cancelled > FAILED_DATES_KEPT) return undefined;
  const { dates } = await viewBackfill(table, backfill);
  return dates.flatMap((date) => (date.state === 'failed' || date.state === 'cancelled' ? date.logicalDate : []));
}

export async function hasQueuedAlerts({ table }: Context, to: Destination): Promise<boolean> {
  return (await listQueuedAlerts(table, to, 1)).length > 0;
}

export async function hasBacklog(context: Context, to: Destination): Promise<boolean> {
  if (await hasQueuedAlerts(context, to)) return true;
  const { summaries = [] } = (await getDelivery(context.table, to)) ?? {};
  return (await dueSummaries(context, to, summaries)).length > 0;
}
