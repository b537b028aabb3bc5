import { useState } from 'preact/hooks';
import type { DagSummary } from '../../client/client.js';
import { call, useLive, useWork } from './api.js';
import { idWidth, localTime } from './format.js';
import { GridTable } from './grid-table.js';
import { Loaded, Problem } from './parts.js';
import { FEWEST_COLUMNS, go, type Route } from './route.js';
import { Legend } from './state.js';
import { useWidth } from './width.js';

/** In pixels, as in grid.css. */
const COLUMN = 24;
const SCROLLBAR = 16;

/** As many runs as fit, oldest on the left, and the way to the others. */
export function Grid(props: { dag: DagSummary; route: Route; selected: string }) {
  const { box, width } = useWidth();
  const names = Math.min(Math.max(idWidth(props.dag.tasks) + 16, 150), width * 0.4);
  const fitting = Math.floor((width - names - SCROLLBAR) / COLUMN);
  const limit = Math.min(Math.max(fitting, FEWEST_COLUMNS), 100);
  return (
    <div ref={box} style={{ '--names': `${names}px` }}>
      {width > 0 && <GridPage {...props} limit={limit} />}
    </div>
  );
}

function GridPage({ dag, route, selected, limit }: { dag: DagSummary; route: Route; selected: string; limit: number }) {
  const { before } = route;
  const live = useLive('runs', { dag: dag.id, limit, before });
  const work = useWork();
  const [date, setDate] = useState('');
  const { runs = [], next } = live.data ?? {};
  const shown = [runs.at(-1), runs[0]].flatMap((run) => (run ? [localTime(run.logicalDate, dag.timeZone)] : []));

  const turnTo = (before?: string | null) => go({ ...route, before: before ?? undefined });
  const newer = (before: string) => async () => turnTo(await call('newerPage', { dag: dag.id, limit, before }));
  const find = (event: Event) => {
    event.preventDefault();
    work.perform(async () => go({ ...route, ...(await call('findDate', { dag: dag.id, date })) }));
  };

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
          <button type="button" aria-disabled={!before} onClick={() => turnTo()}>
            Latest
          </button>
        </div>
        <small role="status">{[...new Set(shown)].join(' to ')}</small>
        <form onSubmit={find}>
          <input
            aria-label="Go to date"
            placeholder="Go to date"
            required
            onInput={({ currentTarget }) => setDate(currentTarget.value)}
          />
        </form>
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
