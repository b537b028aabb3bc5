import { useContext } from 'preact/hooks';
import type { RunState } from '../../../model/format/common.js';
import { isOver } from '../../../model/run/states.js';
import { starterOf } from '../../../model/summaries.js';
import { SECOND } from '../../../model/time/time.js';
import type { FoundRuns } from '../../../operations/queries/find-runs.js';
import { sinceAction, useLive, useNow } from '../api.js';
import { countEach, duration, durationOf, words } from '../format.js';
import { ColumnHeads, DagRun, DagTime, Loaded, Site, Warning } from '../parts.js';
import { href, type Route } from '../route.js';
import { State, shownState, shownStateIn } from '../state.js';
import { Filter, type Option, TagFilter } from './filters.js';

const STATES: Record<RunState, string> = {
  failed: 'Failed',
  running: 'Running',
  pending: 'Queued',
  succeeded: 'Succeeded',
  cancelled: 'Cancelled',
};
const PERIODS: Option[] = [
  ['12h', 'Last 12 hours'],
  ['24h', 'Last 24 hours'],
  ['7d', 'Last 7 days'],
  ['30d', 'Last 30 days'],
];

/** An action takes a moment to show, in the run and then in the index of runs. */
function readingInterval({ runs }: FoundRuns): number {
  if (sinceAction() < 30 * SECOND) return 2 * SECOND;
  return (runs.every(({ state }) => isOver(state)) ? 30 : 5) * SECOND;
}

/** The runs of all dags, as `relatch runs` lists them. */
export function AllRuns({ route }: { route: Route }) {
  const { of: dag, state, tag, since, before } = route;
  const dags = useContext(Site)?.dags ?? [];
  const live = useLive(
    'findRuns',
    { dag, status: state ? [state] : undefined, tag, since, before, limit: 50 },
    readingInterval,
  );
  return (
    <div class="stack" tabIndex={-1}>
      <search class="buttons">
        <Filter name="of" label="Dag" any="Any dag" options={dags.map(({ id }) => [id, id])} route={route} />
        <TagFilter dags={dags} route={route} />
        <Filter name="state" label="State" any="Any state" options={Object.entries(STATES)} route={route} />
        <Filter name="since" label="Started" any="Any time" options={PERIODS} route={route} />
      </search>
      <div class="card">
        <Loaded live={live}>
          {({ runs, next, warning }) => (
            <>
              <Warning>{warning}</Warning>
              <table class="list all-runs">
                <ColumnHeads names={['Run', 'State', 'Started', 'Duration', 'Tasks']} />
                <tbody>
                  {runs.map((run) => (
                    <RunRow key={`${run.dag} ${run.runId}`} run={run} />
                  ))}
                </tbody>
              </table>
              {runs.length === 0 && <p class="empty">No run matches.</p>}
              <p class="buttons pages">
                {before && <a href={href({ ...route, before: undefined })}>Latest</a>}
                {next && (
                  <a href={href({ ...route, before: next })} onClick={() => scrollTo(0, 0)}>
                    Older
                  </a>
                )}
              </p>
            </>
          )}
        </Loaded>
      </div>
    </div>
  );
}

function RunRow({ run }: { run: FoundRuns['runs'][number] }) {
  const now = useNow();
  const tasks = Object.entries(countEach(Object.keys(run.taskStates).flatMap((task) => shownStateIn(run, task) ?? [])));
  return (
    <tr>
      <th scope="row">
        <a href={href({ dag: run.dag, run: run.runId })}>
          {run.dag}{' '}
          <small>
            <DagRun {...run} />
          </small>
        </a>
      </th>
      <td>
        <State state={shownState(run)} />
        {run.dismissed && <small>dismissed</small>}
      </td>
      <td>
        <DagTime dag={run.dag} instant={run.startedAt} />
        <small>by {starterOf(run)}</small>
      </td>
      <td>{run.seconds === null ? durationOf(run, now) : duration(run.seconds * SECOND)}</td>
      <td>{tasks.map(([state, count]) => `${count} ${words(state)}`).join(', ')}</td>
    </tr>
  );
}
