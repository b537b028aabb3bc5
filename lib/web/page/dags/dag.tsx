import { useLive } from '../api.js';
import { BackfillLink, BackfillView } from '../backfills/backfill.js';
import { Loaded } from '../parts.js';
import { href, type Route } from '../route.js';
import { Runs } from '../runs/runs.js';
import { DagActions, NextTick, Schedule } from './summary.js';

const VIEWS = [
  [undefined, 'Grid'],
  ['graph', 'Graph'],
  ['backfill', 'Backfill'],
] as const;

export function DagPage({ id, route }: { id: string; route: Route }) {
  const live = useLive('dag', { dag: id });
  return (
    <Loaded live={live}>
      {(dag) => (
        <>
          <div class="heading">
            <h1>{dag.id}</h1>
            <DagActions dag={dag} primary />
          </div>
          <p class="about">
            <span>
              <Schedule dag={dag} />
            </span>
            {dag.schedule && (
              <span>
                <small>Next tick</small> <NextTick dag={dag} />
              </span>
            )}
            <BackfillLink dag={dag} />
          </p>
          <nav class="tabs" aria-label="Views">
            {VIEWS.map(([view, name]) => (
              <a key={name} href={href({ ...route, view })} aria-current={view === route.view && 'page'}>
                {name}
              </a>
            ))}
          </nav>
          {route.view === 'backfill' ? <BackfillView dag={dag} /> : <Runs dag={dag} route={route} />}
        </>
      )}
    </Loaded>
  );
}
