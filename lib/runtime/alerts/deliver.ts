import { ConnectorError } from '../../connectors/connector-error.js';
import type { Posted } from '../../connectors/destinations/poster.js';
import { type Notice, noticeOf, plainerForms } from '../../model/alerts/notice.js';
import { isPager } from '../../model/alerts/routing.js';
import { summaryNotice, withSummary } from '../../model/alerts/summary.js';
import { type ErrorInfo, errorInfo } from '../../model/errors.js';
import type { Delivery, Destination } from '../../model/format/alerts.js';
import { HOUR, MINUTE, SECOND } from '../../model/time/time.js';
import { getDelivery, listQueuedAlerts, removeQueuedAlerts, saveDelivery } from '../../store/alerts.js';
import { ignoreConflict } from '../../store/conflicts.js';
import { dueSummaries, fewFailedDates, hasQueuedAlerts } from './backlog.js';
import { type DeliveryContext, openPoster } from './posters.js';

// One invocation at a time posts to a destination, which keeps its alerts in order and within its rate limit.

/** The function's timeout, so a lease outlasts the invocation that holds it. */
const LEASE = 4 * MINUTE;
/** After this long an invocation begins no post. The next sweep asks for the rest. */
const WORKING_TIME = 2 * MINUTE;
/** A `Retry-After` up to this long is waited out on the spot. */
const SHORT_PAUSE = 30 * SECOND;
/** For a post that got no reply to arrive all the same. A late trigger would reopen a page that has been resolved. */
const IN_TRANSIT = MINUTE;
const NOTICES_PER_POST = 10;
const ALERTS_PER_SUMMARY = 5000;

type Notices = [Notice, ...Notice[]];

/** Posts what is due. It throws if the destination does not take it, and the function's errors raise an alarm. */
export async function deliver(context: DeliveryContext, to: Destination): Promise<void> {
  const { table } = context;
  const until = context.now() + WORKING_TIME;
  do {
    const before = await getDelivery(table, to);
    if (before && context.now() < before.busyUntil) {
      if (before.error) throw undelivered(to, before.error);
      return;
    }
    const lease = { busyUntil: context.now() + LEASE, summaries: before?.summaries ?? [] };
    const held = await saveDelivery(table, to, lease, before).catch(ignoreConflict);
    if (!held) return;
    const after = await postAll(context, to, lease, until);
    await saveDelivery(table, to, after, held).catch(ignoreConflict);
    if (after.error) throw undelivered(to, after.error);
    // Whoever stored an alert after the last look found the lease taken, and left that alert to its holder.
  } while (context.now() < until && (await hasQueuedAlerts(context, to)));
}

function undelivered({ kind, credentials }: Destination, { name, message }: ErrorInfo): Error {
  const error = new Error(`Alerts for ${kind} (credentials "${credentials}") are kept for later. ${name}: ${message}`);
  return Object.assign(error, { name: 'AlertsUndelivered' });
}

function pauseAskedFor(error: unknown): number | undefined {
  const seconds = error instanceof ConnectorError ? error.retryAfterSeconds : undefined;
  return seconds === undefined ? undefined : Math.min(Math.max(seconds, 1) * SECOND, HOUR);
}

/** Gives how the delivery then stands. */
async function postAll(context: DeliveryContext, to: Destination, lease: Delivery, until: number): Promise<Delivery> {
  const { table, deployment } = context;
  let { summaries } = lease;
  try {
    const post = await postingTo(context, to, until);
    while (context.now() < until) {
      const queued = await listQueuedAlerts(table, to, NOTICES_PER_POST);
      const [first, ...rest] = queued.map(({ alert }) => noticeOf(alert));
      if (!first) break;
      await post([first, ...rest], (count) => removeQueuedAlerts(table, queued.slice(0, count)));
    }
    for (const { backfill, isMended } of await dueSummaries(context, to, summaries)) {
      if (context.now() >= until) break;
      const held = await listQueuedAlerts(table, to, ALERTS_PER_SUMMARY, backfill);
      const alerts = held.map(({ alert }) => alert);
      const summary = summaryNotice(
        { name: deployment.name, program: context.program, pageUrl: context.pageUrl },
        backfill,
        alerts,
      );
      const notice = isMended ? { ...summary, resolves: true } : summary;
      await post([notice], () => removeQueuedAlerts(table, held));
      const leftOpen = isPager(to) && !notice.resolves;
      if (held.length === ALERTS_PER_SUMMARY) continue;
      const page = leftOpen ? { failedDates: await fewFailedDates(context, backfill) } : undefined;
      summaries = withSummary(summaries, backfill, page, context.now());
    }
    return { busyUntil: 0, summaries };
  } catch (error) {
    const mayStillArrive = isPager(to) && error instanceof ConnectorError && !error.noEffect;
    const pause = pauseAskedFor(error) ?? (mayStillArrive ? IN_TRANSIT : 0);
    return { busyUntil: context.now() + pause, summaries, error: errorInfo(error) };
  }
}

/** Gives a function that gets one post accepted, has `settle` note how many notices it stood for, and then rests. */
async function postingTo(context: DeliveryContext, to: Destination, until: number) {
  const { poster, credentials } = await openPoster(context, to);
  const call = { credentials, now: context.now, signal: AbortSignal.timeout(LEASE) };
  const post = (notices: Notices): Promise<Posted> =>
    poster.post(notices, call).catch(async (error: unknown) => {
      const pause = pauseAskedFor(error);
      if (pause === undefined || pause > SHORT_PAUSE || context.now() > until) throw error;
      await context.sleep(pause);
      return post(notices);
    });
  return async (notices: Notices, settle: (count: number) => Promise<void>) => {
    const [first] = notices;
    let posted = await post(notices);
    for (const form of [...(notices.length > 1 ? [first] : []), ...plainerForms(first, context.program)]) {
      if ('count' in posted || context.now() > until) break;
      context.report.warn('Post refused', { to, subject: first.subject, error: errorInfo(posted.refusal) });
      await context.sleep(poster.pause);
      posted = await post([form]);
    }
    if ('refusal' in posted) throw posted.refusal;
    await settle(posted.count);
    await context.sleep(poster.pause);
  };
}
