import { useLive } from '../api.js';
import { BackfillLink, BackfillView } from '../backfills/backfill.js';
import { Loaded, Tabs } from '../parts.js';
import type { Route } from '../route.js';
import { Runs } from '../runs/runs.js';
import { DagActions, NextTick, Schedule, Tags } from './summary.js';

const VIEWS: [string | undefined, string][] = [
  [undefined, 'Grid'],
  ['graph', 'Graph'],
  ['backfill', 'Backfill'],
];

export function DagPage({ id, route }: { id: string; route: Route }) {
  const live = useLive('dag', { dag: id });
  return (
    <Loaded live={live}>
      {(dag) => (
        <>
          <div class="heading">
            <h1>{dag.id}</h1>
            {!dag.removed && <DagActions dag={dag} primary />}
          </div>
          {dag.description && <p class="description">{dag.description}</p>}
          <p class="about">
            <span>
              {dag.removed ? (
                'This dag is no longer deployed. Its runs are kept, and cannot be started again.'
              ) : (
                <Schedule dag={dag} />
              )}
            </span>
            {dag.schedule && (
              <span>
                <small>Next tick</small> <NextTick dag={dag} />
              </span>
            )}
            <Tags dag={dag} />
            <BackfillLink dag={dag} />
          </p>
          <Tabs views={VIEWS} current={route.view} route={route} />
          {route.view === 'backfill' ? <BackfillView dag={dag} route={route} /> : <Runs dag={dag} route={route} />}
        </>
      )}
    </Loaded>
  );
}
