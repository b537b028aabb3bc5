import { SECOND } from '../../../model/time/time.js';
import type { DagSummary } from '../../../operations/queries/listings.js';
import { useLive } from '../api.js';
import { localRange, localTime, number } from '../format.js';
import { ColumnHeads } from '../parts.js';
import { href } from '../route.js';
import { State } from '../state.js';

/** All of a dag's backfills, once it has had more than one. */
export function BackfillList({ dag, shown }: { dag: DagSummary; shown: string | null }) {
  const backfills = useLive('backfills', { dag: dag.id }, 10 * SECOND).data?.backfills ?? [];
  if (backfills.length < 2) return null;
  return (
    <section class="card" aria-label="All backfills" tabIndex={-1}>
      <table class="list">
        <ColumnHeads names={['All backfills', 'State', 'Created', 'Dates']} />
        <tbody>
          {backfills.map(({ id, state, createdAt, counts, ...range }) => (
            <tr key={id}>
              <th scope="row">
                <a
                  href={href({ dag: dag.id, view: 'backfill', id })}
                  aria-current={id === shown}
                  onClick={() => scrollTo(0, 0)}
                >
                  {localRange(range, dag.timeZone)}
                </a>
              </th>
              <td>
                <State state={state} />
              </td>
              <td>{localTime(createdAt, dag.timeZone)}</td>
              <td>
                {Object.entries(counts)
                  .flatMap(([each, count]) => (count > 0 ? `${number(count)} ${each}` : []))
                  .join(', ')}
              </td>
            </tr>
          ))}
        </tbody>
      </table>
    </section>
  );
}
