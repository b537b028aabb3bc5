import { useContext } from 'preact/hooks';
import type { RunState } from '../../../model/format/common.js';
import { starterOf } from '../../../model/summaries.js';
import { SECOND } from '../../../model/time/time.js';
import type { FoundRuns } from '../../../operations/queries/find-runs.js';
import { useLive, useNow } from '../api.js';
import { countEach, duration, durationOf, words } from '../format.js';
import { ColumnHeads, DagRun, DagTime, Loaded, Site, Warning } from '../parts.js';
import { href, type Route } from '../route.js';
import { State } from '../state.js';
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

/** The runs of all dags, as `relatch runs` lists them. */
export function AllRuns({ route }: { route: Route }) {
  const { of: dag, state, tag, since, before } = route;
  const dags = useContext(Site)?.dags ?? [];
  const live = useLive(
    'findRuns',
    { dag, status: state ? [state] : undefined, tag, since, before, limit: 50 },
    30 * SECOND,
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
  const tasks = Object.entries(countEach(Object.values(run.taskStates)));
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
        <State state={run.state} />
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
