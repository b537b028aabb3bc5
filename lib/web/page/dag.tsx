import { useEffect, useRef } from 'preact/hooks';
import type { DagSummary } from '../../client/client.js';
import { useLive } from './api.js';
import { BackfillLink, BackfillView } from './backfill.js';
import { DagActions, NextTick, Schedule } from './dags.js';
import { Graph } from './graph.js';
import { Grid } from './grid.js';
import { Loaded } from './parts.js';
import { href, type Route } from './route.js';
import { RunPanel } from './run.js';
import { TaskPanel } from './task.js';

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

function Runs({ dag, route }: { dag: DagSummary; route: Route }) {
  const date = route.run ?? dag.recent[0]?.logicalDate;
  if (date) return <SelectedRun dag={dag} route={route} date={date} />;
  return (
    <div class="card">
      {route.view === 'graph' ? (
        <Graph dag={dag} route={route} />
      ) : (
        <p class="empty">This dag has no runs yet. Start one with Run, or many with a backfill.</p>
      )}
    </div>
  );
}

/** The grid or the graph, beside the run or task that is selected in it. */
function SelectedRun({ dag, route, date }: { dag: DagSummary; route: Route; date: string }) {
  const live = useLive('run', { dag: dag.id, date });
  const panel = useRef<HTMLElement>(null);
  // A link in the panel replaces the panel's contents, itself included.
  useEffect(() => {
    if (document.activeElement === document.body) panel.current?.focus({ preventScroll: true });
  }, [route.task]);
  return (
    <div class="split">
      <div class="card">
        {route.view === 'graph' ? (
          <Graph dag={dag} route={route} run={live.data} />
        ) : (
          <Grid dag={dag} route={route} selected={date} />
        )}
      </div>
      {/* Until the newly selected run is here, the buttons are still those of the last one. */}
      <section ref={panel} class="card panel" aria-label="Details" tabIndex={-1} inert={live.outdated}>
        <Loaded live={live}>
          {(run) =>
            route.task ? (
              <TaskPanel key={run.logicalDate + route.task} dag={dag} run={run} id={route.task} route={route} />
            ) : (
              <RunPanel key={run.logicalDate} dag={dag} run={run} route={route} />
            )
          }
        </Loaded>
      </section>
    </div>
  );
}
