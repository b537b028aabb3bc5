import type { DagSummary } from '../../../client/client.js';
import { SECOND } from '../../../model/time/time.js';
import { useLive } from '../api.js';
import { BackfillLink } from '../backfills/backfill.js';
import { localTime, plural } from '../format.js';
import { Loaded } from '../parts.js';
import { amend, href, type Route } from '../route.js';
import { State, StateIcon } from '../state.js';
import { DagActions, NextTick, Schedule } from './summary.js';

export function DagsPage({ route }: { route: Route }) {
  const live = useLive('dags', {}, 5 * SECOND);
  const filter = route.search ?? '';
  const shown = live.data?.filter(({ id }) => id.toLowerCase().includes(filter.trim().toLowerCase()));
  return (
    <>
      <div class="heading">
        <h1>Dags</h1>
        <input
          type="search"
          aria-label="Filter dags"
          placeholder="Filter dags"
          value={filter}
          onInput={({ currentTarget }) => amend({ search: currentTarget.value })}
        />
      </div>
      <Loaded live={live}>
        {() => (
          <div class="card">
            <table class="dags">
              <thead>
                <tr>
                  {['Dag', 'Schedule', 'Next tick', 'Latest run', 'Recent runs', 'Actions'].map((name) => (
                    <th key={name} scope="col">
                      {name}
                    </th>
                  ))}
                </tr>
              </thead>
              <tbody>
                {shown?.map((dag) => (
                  <DagRow key={dag.id} dag={dag} />
                ))}
              </tbody>
            </table>
            {shown?.length === 0 && <p class="empty">No dag matches.</p>}
          </div>
        )}
      </Loaded>
    </>
  );
}

function DagRow({ dag }: { dag: DagSummary }) {
  const [latest] = dag.recent;
  return (
    <tr>
      <th scope="row">
        <a href={href({ dag: dag.id })}>{dag.id}</a>
        <small>{plural(dag.tasks.length, 'task')}</small>
        <BackfillLink dag={dag} />
      </th>
      <td>
        <Schedule dag={dag} />
      </td>
      <td>
        <NextTick dag={dag} />
      </td>
      <td>
        {latest ? <State state={latest.state} /> : <small>No runs yet</small>}
        {latest && <small>{localTime(latest.logicalDate, dag.timeZone)}</small>}
      </td>
      <td>
        <span class="recent">
          {dag.recent.toReversed().map(({ logicalDate, state }) => {
            const label = `${localTime(logicalDate, dag.timeZone)}: ${state}`;
            const link = href({ dag: dag.id, run: logicalDate });
            // Ten tab stops a dag would bury the next one. The grid has the same runs.
            return (
              <a key={logicalDate} href={link} title={label} aria-label={label} tabIndex={-1}>
                <StateIcon state={state} />
              </a>
            );
          })}
        </span>
      </td>
      <td>
        <DagActions dag={dag} />
      </td>
    </tr>
  );
}
