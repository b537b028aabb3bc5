import { eventsAlert } from '../../model/alerts/alert.js';
import { digestOf } from '../../model/digest.js';
import type { ErrorInfo } from '../../model/errors.js';
import { timeOf } from '../../model/events/occasions.js';
import { capError } from '../../model/job/attempts.js';
import type { JsonObject } from '../../model/json.js';
import { formatInstant, HOUR } from '../../model/time/time.js';
import { putCopies } from '../../store/alerts.js';
import { retryOnConflict } from '../../store/conflicts.js';
import { getKeptEvent, getLastTold, listKeptEvents, putKeptEvent, putLastTold, storeBody } from '../../store/events.js';
import { announce } from '../alerts/announce.js';
import { copiesFor, stampOf } from '../alerts/raise.js';
import type { ControlContext } from '../context.js';

/** Stores an event that cannot start a run. While others are kept too, there is an alert at most once an hour. */
export async function keepEvent(
  context: ControlContext,
  { dag, source, event }: { dag: string; source: string; event: JsonObject },
  error: ErrorInfo,
): Promise<void> {
  const { table } = context;
  const at = timeOf(event, context.now());
  const id = `${formatInstant(at).replaceAll(/[-:]/g, '')}-${digestOf(event).slice(0, 12)}`;
  const kept = { dag, id, at, source, error: capError(error), ...(await storeBody(table, event)) };
  const alerts = await retryOnConflict(async () => {
    if (await getKeptEvent(table, dag, id)) return undefined;
    // In this order, so that of two first events only one finds both no other event and the same note of the last alert.
    const told = await getLastTold(table, dag);
    const hasOthers = (await listKeptEvents(table, dag, { limit: 1 })).length > 0;
    const isDue = !told || !hasOthers || context.now() - told.at >= HOUR;
    // The cause may quote the event, which stays in the table.
    const cause = { name: 'EventKept', message: `An event could not start a run (${error.name}), and has been kept.` };
    const alerts = copiesFor(context, isDue ? eventsAlert(stampOf(context), dag, at, cause, 'listEvents') : undefined);
    const note = isDue ? [putLastTold(dag, context.now(), told)] : [];
    await table.commit([putKeptEvent(kept, undefined), ...note, ...putCopies(alerts)]);
    return alerts;
  });
  context.report.warn('Event kept', { dag, id, error: error.name });
  if (alerts) await announce(context, alerts);
}
