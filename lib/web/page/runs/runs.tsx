import { useLayoutEffect, useRef } from 'preact/hooks';
import type { DagSummary } from '../../../operations/queries/listings.js';
import { Ask } from '../actions/buttons.js';
import { missingDateOf, RunDialog } from '../actions/start.js';
import { useLive } from '../api.js';
import { fieldDate } from '../format.js';
import { Loaded } from '../parts.js';
import { amend, type Route } from '../route.js';
import { Graph } from './graph.js';
import { Grid } from './grid.js';
import { RunPanel } from './run.js';
import { TaskPanel } from './task.js';

export function Runs({ dag, route }: { dag: DagSummary; route: Route }) {
  const runId = route.run ?? dag.recent[0]?.runId;
  if (runId) return <SelectedRun dag={dag} route={route} runId={runId} />;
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
function SelectedRun({ dag, route, runId }: { dag: DagSummary; route: Route; runId: string }) {
  const live = useLive('runWithGraph', { dag: dag.id, date: runId });
  const panel = useRef<HTMLElement>(null);
  const selected = (!live.outdated && live.data?.runId) || runId;
  const missingDate = live.refusal?.name === 'UnknownRun' && !dag.removed && fieldDate(runId, dag.timeZone);
  // The address names the run that is shown, so that a newer one cannot take its place.
  useLayoutEffect(() => {
    if (route.run !== selected) amend({ run: selected });
  }, [route.run, selected]);
  useLayoutEffect(() => void panel.current?.scrollTo(0, 0), [runId, route.task]);
  return (
    <div class="split">
      <div class="card" tabIndex={-1}>
        {route.view === 'graph' ? (
          missingDate ? (
            <Graph dag={dag} route={route} />
          ) : (
            <Loaded live={live}>{(run) => <Graph dag={dag} route={route} run={run} />}</Loaded>
          )
        ) : (
          <Grid dag={dag} route={route} selected={selected} />
        )}
      </div>
      <section ref={panel} class="card panel" aria-label="Details" tabIndex={-1}>
        {missingDate ? (
          <MissingRun dag={dag} date={missingDate} />
        ) : (
          <Loaded live={live} locked>
            {(run) =>
              route.task ? (
                <TaskPanel key={run.runId + route.task} dag={dag} run={run} id={route.task} route={route} />
              ) : (
                <RunPanel key={run.runId} dag={dag} run={run} route={route} />
              )
            }
          </Loaded>
        )}
      </section>
    </div>
  );
}

/** Where a link to an awaited run leads while nobody has started it. */
function MissingRun({ dag, date }: { dag: DagSummary; date: string }) {
  const store = missingDateOf(dag.id);
  useLayoutEffect(() => {
    store.set(date);
    return () => store.set('');
  }, [store, date]);
  return (
    <>
      <small class="caption">Run</small>
      <div class="heading">
        <h2>{date}</h2>
      </div>
      <p>This date has no run yet.</p>
      <div class="buttons">
        <Ask label="Run this date" primary>
          <RunDialog dag={dag} />
        </Ask>
      </div>
    </>
  );
}
