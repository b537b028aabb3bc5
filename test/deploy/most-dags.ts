import { LIMITS } from '../../lib/model/limits.js';
import { dagOf, range } from '../support/graphs.js';

/** As many scheduled dags as a Relatch holds, each of 50 densely connected tasks, all with the longest names. */
export function mostDags() {
  const one = dagOf('d', 50, 'dense', { schedule: '@daily', nameLength: LIMITS.nameLength });
  return range(LIMITS.dags).map((n) => ({ ...one, id: `${n}`.padStart(LIMITS.nameLength, 'd') }));
}
