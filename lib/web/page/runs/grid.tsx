import { useEffect, useLayoutEffect, useMemo, useState } from 'preact/hooks';
import type { DagSummary } from '../../../operations/queries/listings.js';
import { call, useLive, useWork } from '../api.js';
import { localRange, type NamedRun, runTitle } from '../format.js';
import { Loaded, Problem } from '../parts.js';
import { amend, go, href, type Route } from '../route.js';
import { useSize, widestName } from '../size.js';
import { Legend } from '../state.js';
import { GridTable } from './grid-table.js';

/** In pixels, as in grid.css. */
const COLUMN = 24;
const SCROLLBAR = 16;
const FEWEST_COLUMNS = 6;

interface GridProps {
  dag: DagSummary;
  route: Route;
  /** The selected run's id. */
  selected: string;
}

/** As many runs as fit, oldest on the left, and the way to the others. */
export function Grid(props: GridProps) {
  const { box, width } = useSize();
  const ids = props.dag.tasks.map(({ id }) => id);
  const widest = useMemo(() => widestName(ids, '14px'), [ids.join()]);
  const names = Math.min(Math.max(widest + 20, 150), width - SCROLLBAR - FEWEST_COLUMNS * COLUMN);
  const limit = Math.min(Math.max(Math.floor((width - names - SCROLLBAR) / COLUMN), FEWEST_COLUMNS), 100);
  return (
    <div ref={box} style={{ '--names': `${names}px` }}>
      {width > 0 && <GridPage {...props} limit={limit} />}
    </div>
  );
}

/** The `before` of the page that has this run in its middle. */
async function pageAround(dag: string, runId: string, limit: number): Promise<string | undefined> {
  return (await call('newerPage', { dag, limit: Math.ceil(limit / 2), before: runId })) ?? undefined;
}

function GridPage({ dag, route, selected, limit }: GridProps & { limit: number }) {
  const { before } = route;
  const live = useLive('runs', { dag: dag.id, limit, before });
  const work = useWork();
  const { runs = [], next } = live.data ?? {};
  const [from, to] = [runs.at(-1)?.logicalDate, runs[0]?.logicalDate];

  // The grid turns to the selected run, unless the user has since turned away from it.
  const isAway = route.away === selected;
  useLayoutEffect(() => {
    if (route.away && !isAway) amend({ away: undefined });
  }, [route.away, isAway]);
  const isOffPage = !live.outdated && Boolean((next && selected < next) || (before && selected >= before));
  useEffect(() => {
    if (!isOffPage || isAway) return;
    let wanted = true;
    pageAround(dag.id, selected, limit).then(
      (before) => wanted && amend({ before }),
      () => {}, // The reading of the selected run fails in the same way, and says why.
    );
    return () => {
      wanted = false;
    };
  }, [isOffPage, isAway, selected]);

  const turnTo = (before?: string | null) => go({ ...route, before: before ?? undefined, away: selected });
  const newer = (before: string) => async () => turnTo(await call('newerPage', { dag: dag.id, limit, before }));

  return (
    <>
      <div class="toolbar">
        <div class="buttons">
          <button type="button" aria-disabled={!next} onClick={() => next && turnTo(next)}>
            Older
          </button>
          <button type="button" aria-disabled={!before} onClick={() => before && work.perform(newer(before))}>
            Newer
          </button>
          <button type="button" aria-disabled={!before} onClick={() => before && turnTo()}>
            Latest
          </button>
        </div>
        <small role="status">{from && to && localRange({ from, to }, dag.timeZone)}</small>
        <GoToDate dag={dag} route={route} />
      </div>
      <Problem role="alert" error={work.error} />
      <Loaded live={live}>
        {({ runs }) =>
          runs.length === 0 ? (
            <p class="empty">There are no runs this early.</p>
          ) : (
            <GridTable dag={dag} runs={runs} route={route} selected={selected} />
          )
        }
      </Loaded>
      <Legend />
    </>
  );
}

function GoToDate({ dag, route }: Omit<GridProps, 'selected'>) {
  const work = useWork();
  const [date, setDate] = useState('');
  const [missing, setMissing] = useState<{ earlier?: NamedRun }>();
  useEffect(() => setMissing(undefined), [date, route.run]);

  async function find() {
    const { found, run } = await call('findDate', { dag: dag.id, date });
    if (found) go({ ...route, run: run?.runId, away: undefined });
    else setMissing({ earlier: run });
  }
  const submit = (event: Event) => {
    event.preventDefault();
    work.perform(find);
  };
  return (
    <>
      <form onSubmit={submit} onInput={work.clear}>
        <input
          aria-label="Go to date"
          placeholder="Go to date"
          required
          onInput={({ currentTarget }) => setDate(currentTarget.value)}
        />
      </form>
      <Problem role="alert" error={work.error} />
      {missing && (
        <p class="warning" role="alert">
          There is no run for {date}.{' '}
          {missing.earlier && (
            <a href={href({ ...route, run: missing.earlier.runId })}>
              The last one before it is {runTitle(missing.earlier, dag.timeZone)}.
            </a>
          )}
        </p>
      )}
    </>
  );
}
