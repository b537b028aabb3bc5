import { MINUTE, SECOND } from '../../model/time/time.js';
import type { AttemptCall, Job, JobStatus } from '../connector.js';
import { KEPT_DAYS, mayBePruned } from './marker-table.js';
import type { Marker } from './markers.js';

/** For the Postgres function to start and connect. A resend that comes too early costs only a connection. */
const FIRST_RESEND = 3 * SECOND;
/** SQL that is sent again under its key has only the rest of its timeout. After this long, a new attempt is the better way. */
const SAME_KEY_TIME = MINUTE;

type Attempt = Pick<AttemptCall<unknown>, 'since' | 'timeoutSeconds'>;

/** What a marker says of its job. With `give up`, the attempt must be settled before anything follows it. */
export function statusOfMarker(
  marker: Marker | undefined,
  { request, memo, startedAt }: Job<{ tableId: string }>,
  { since, timeoutSeconds }: Attempt,
  now: number,
): JobStatus | 'give up' {
  if (marker?.tableId !== request.tableId) {
    return {
      state: 'lost',
      message: 'The table of markers has been dropped since the SQL was sent, or the secret leads to another database.',
    };
  }
  const { outcome, isRunning, isCommitted } = marker;
  if (outcome) return outcome.state === 'succeeded' ? { state: outcome.state, output: outcome.output } : outcome;
  if (isRunning) return { state: 'active' };
  // It had begun, with no transaction.
  if (isCommitted) return 'give up';
  if (mayBePruned(since, now)) {
    return { state: 'lost', message: `The SQL has no marker, and markers are kept for only ${KEPT_DAYS} days.` };
  }

  const firstSent = startedAt ?? since;
  if (now - firstSent > Math.min(SAME_KEY_TIME, (timeoutSeconds * SECOND) / 2)) return 'give up';
  const lastSent = typeof memo === 'number' ? memo : firstSent;
  const isDue = now - lastSent >= Math.max(FIRST_RESEND, lastSent - firstSent);
  return isDue ? { state: 'active', stalled: true, memo: now } : { state: 'active' };
}
