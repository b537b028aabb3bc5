import { useState } from 'preact/hooks';
import type { DagSummary } from '../../client/client.js';
import type { DateDocument } from '../../model/backfill/documents.js';
import { localTime, number, words } from './format.js';
import { href, routeToRun } from './route.js';
import { StateIcon } from './state.js';

const PAGE = 60;

/** A date's state or, in a dry run, what would be done with it. */
export const kindOf = ({ action, state }: DateDocument) => (action ? `to ${action}` : state);

interface DatesProps {
  dag: DagSummary;
  dates: DateDocument[];
  /** How many dates there are of each kind. */
  counts: Record<string, number>;
}

/** Up to 100,000 dates in running order, a page at a time. Each count is also a filter. */
export function Dates({ dag, dates, counts }: DatesProps) {
  const [view, setView] = useState<{ kind?: string; start: number }>({ start: 0 });
  const { kind } = view;
  const matching = kind ? dates.filter((date) => kindOf(date) === kind) : dates;
  const start = view.start < matching.length ? view.start : 0;
  const end = Math.min(start + PAGE, matching.length);
  const turn = (label: string, to: number) => {
    const possible = to >= 0 && to < matching.length;
    return (
      <button type="button" aria-disabled={!possible} onClick={() => possible && setView({ kind, start: to })}>
        {label}
      </button>
    );
  };
  return (
    <>
      <div class="buttons filters">
        <button type="button" aria-pressed={!kind} onClick={() => setView({ start: 0 })}>
          All {number(dates.length)}
        </button>
        {Object.entries(counts)
          .filter(([each, count]) => count > 0 || each === kind)
          .map(([each, count]) => (
            <button
              key={each}
              type="button"
              aria-pressed={each === kind}
              onClick={() => setView({ kind: each, start: 0 })}
            >
              {number(count)} {each}
            </button>
          ))}
      </div>
      <ol class="dates" aria-label="Dates">
        {matching.slice(start, end).map((date) => {
          const untouched = date.action === 'run' || (!date.action && date.state === 'pending');
          return (
            <li key={date.logicalDate} class="date">
              <StateIcon state={date.state} />
              <a href={untouched ? undefined : href(routeToRun(dag, date.logicalDate))}>
                {localTime(date.logicalDate, dag.timeZone)}
              </a>
              <small>{words(date.reason ?? kindOf(date))}</small>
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
