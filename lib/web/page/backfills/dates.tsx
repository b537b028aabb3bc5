import type { DateDocument } from '../../../model/backfill/documents.js';
import { dateKind, dateRemarks } from '../../../model/backfill/kinds.js';
import type { DagSummary } from '../../../operations/queries/listings.js';
import { countEach, localTime, number, words } from '../format.js';
import { href } from '../route.js';
import { StateIcon } from '../state.js';
import { storesByKey, useStore } from '../store.js';

const PAGE = 60;

const places = storesByKey<{ kind?: string; start: number }>({ start: 0 });

interface DatesProps {
  dag: DagSummary;
  /** Names the list, whose filter and page are kept while the user looks at a run. */
  id: string;
  dates: DateDocument[];
}

/** Up to 100,000 dates in running order, a page at a time. Each count is also a filter. */
export function Dates({ dag, id, dates }: DatesProps) {
  const place = places(id);
  const view = useStore(place);
  const { kind } = view;
  const counts = { ...(kind && { [kind]: 0 }), ...countEach(dates.map(dateKind)) };
  const matching = kind ? dates.filter((date) => dateKind(date) === kind) : dates;
  const start = view.start < matching.length ? view.start : 0;
  const end = Math.min(start + PAGE, matching.length);
  const turn = (label: string, to: number) => {
    const possible = to >= 0 && to < matching.length;
    return (
      <button type="button" aria-disabled={!possible} onClick={() => possible && place.set({ kind, start: to })}>
        {label}
      </button>
    );
  };
  return (
    <>
      <div class="buttons filters">
        <button type="button" aria-pressed={!kind} onClick={() => place.set({ start: 0 })}>
          All {number(dates.length)}
        </button>
        {Object.entries(counts)
          .toSorted(([a], [b]) => a.localeCompare(b))
          .map(([each, count]) => (
            <button
              key={each}
              type="button"
              aria-pressed={each === kind}
              onClick={() => place.set({ kind: each, start: 0 })}
            >
              {number(count)} {each}
            </button>
          ))}
      </div>
      <ol class="dates" aria-label="Dates">
        {matching.slice(start, end).map((date) => {
          const isUntouched = ['to run', 'pending', 'never started'].includes(dateKind(date));
          return (
            <li key={date.logicalDate} class="date">
              <StateIcon state={date.reason === 'never_started' ? 'pending' : date.state} />
              <a href={isUntouched ? undefined : href({ dag: dag.id, run: date.logicalDate })}>
                {localTime(date.logicalDate, dag.timeZone)}
              </a>
              <small>{[words(date.reason ?? dateKind(date)), ...dateRemarks(date)].join(': ')}</small>
            </li>
          );
        })}
      </ol>
      {matching.length > PAGE && (
        <div class="buttons">
          {turn('Previous', start - PAGE)}
          {turn('Next', start + PAGE)}
          <small>
            {number(start + 1)} to {number(end)} of {number(matching.length)}
          </small>
        </div>
      )}
    </>
  );
}
