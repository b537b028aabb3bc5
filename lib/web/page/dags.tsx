import { useContext, useState } from 'preact/hooks';
import type { DagSummary } from '../../client/client.js';
import { SECOND } from '../../model/time/time.js';
import { call, useLive, useNow } from './api.js';
import { BackfillLink } from './backfill.js';
import { Action } from './dialog.js';
import { duration, localTime, plural } from './format.js';
import { Loaded, Site } from './parts.js';
import { href } from './route.js';
import { StartButton } from './start.js';
import { State, StateIcon } from './state.js';

export function DagsPage() {
  const live = useLive('dags', {}, 5 * SECOND);
  const [filter, setFilter] = useState('');
  const shown = live.data?.filter(({ id }) => id.toLowerCase().includes(filter.trim().toLowerCase()));
  return (
    <>
      <div class="heading">
        <h1>Dags</h1>
        <input
          type="search"
          aria-label="Filter dags"
          placeholder="Filter dags"
          onInput={({ currentTarget }) => setFilter(currentTarget.value)}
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

export function Schedule({ dag }: { dag: DagSummary }) {
  return (
    <>
      {dag.schedule ? <code>{dag.schedule}</code> : 'No schedule'} <small>{dag.timeZone}</small>
    </>
  );
}

export function NextTick({ dag }: { dag: DagSummary }) {
  const now = useNow();
  const site = useContext(Site);
  if (dag.paused) return <State state="paused" />;
  if (!dag.nextTick) return <small>None</small>;
  if (site?.schedules === false) return <small>None without --schedules</small>;
  return (
    <>
      {localTime(dag.nextTick, dag.timeZone)} <small>in {duration(Math.max(0, Date.parse(dag.nextTick) - now))}</small>
    </>
  );
}

export function DagActions({ dag, primary }: { dag: DagSummary; primary?: boolean }) {
  const toggle = () => call('setPaused', { dag: dag.id, paused: !dag.paused });
  return (
    <div class="buttons end">
      {(dag.schedule || dag.paused) && <Action label={dag.paused ? 'Resume' : 'Pause'} act={toggle} />}
      <StartButton dag={dag} primary={primary} />
    </div>
  );
}
