import type { DagSummary } from '../../../operations/queries/listings.js';
import { useLive } from '../api.js';
import { BackfillLink, BackfillView } from '../backfills/backfill.js';
import { History } from '../history.js';
import { Loaded, Tabs } from '../parts.js';
import type { Route } from '../route.js';
import { Runs } from '../runs/runs.js';
import { DagActions, NextTick, Schedule, Tags } from './summary.js';

const VIEWS: [string | undefined, string][] = [
  [undefined, 'Grid'],
  ['graph', 'Graph'],
  ['backfill', 'Backfill'],
  ['history', 'History'],
];

function View({ dag, route }: { dag: DagSummary; route: Route }) {
  if (route.view === 'backfill') return <BackfillView dag={dag} route={route} />;
  if (route.view !== 'history') return <Runs dag={dag} route={route} />;
  return (
    <div class="card panel">
      <History
        dag={dag}
        ifNone="Nobody has paused, resumed or backfilled this dag. Each run has a history of its own."
      />
    </div>
  );
}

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
          <View dag={dag} route={route} />
        </>
      )}
    </Loaded>
  );
}
