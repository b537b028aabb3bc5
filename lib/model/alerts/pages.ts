import type { Destination } from '../format/alerts.js';
import type { RunRecord } from '../format/run-record.js';
import { type Copies, isPager } from './routing.js';

// A page is an open alert in PagerDuty. The run or task that opens one notes it, for the run's end to resolve.

type Paged = Pick<RunRecord, 'paged' | 'pagers'>;

/** Notes the pages that the record's alerts open. */
export function withPages<T extends Paged>(record: T, { queued }: Copies): T {
  const opened = queued.flatMap(({ to, heldFor }) => (isPager(to) && !heldFor ? to.credentials : []));
  if (opened.length === 0) return record;
  return { ...record, paged: true, pagers: [...new Set([...(record.pagers ?? []), ...opened])] };
}

/** The dag's pagers, and any others that were paged for it and are still deployed. A resolve with no page does nothing. */
export function pagersToResolve(
  records: readonly Paged[],
  notify: readonly Destination[],
  deployed: readonly Destination[],
): Destination[] {
  if (!records.some(({ paged }) => paged)) return [];
  const present = notify.filter(isPager).map(({ credentials }) => credentials);
  const names = new Set([...present, ...records.flatMap(({ pagers = [] }) => pagers)]);
  return deployed.filter((to) => isPager(to) && names.has(to.credentials));
}
