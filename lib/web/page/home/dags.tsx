import type { DagOverview } from '../../../operations/queries/overview.js';
import { BackfillLink } from '../backfills/backfill.js';
import { DagActions, NextTick, Schedule, Tags } from '../dags/summary.js';
import { plural, runTitle } from '../format.js';
import { ColumnHeads, useMayAct } from '../parts.js';
import { href } from '../route.js';
import { State, StateIcon } from '../state.js';

const COLUMNS = ['Dag', 'Schedule', 'Next tick', 'Latest run', 'Recent runs'];

export function DagTable({ dags }: { dags: DagOverview[] }) {
  const mayAct = useMayAct();
  return (
    <div class="card">
      <table class="list dags">
        <ColumnHeads names={mayAct ? [...COLUMNS, 'Actions'] : COLUMNS} />
        <tbody>
          {dags.map((dag) => (
            <DagRow key={dag.id} dag={dag} mayAct={mayAct} />
          ))}
        </tbody>
      </table>
      {dags.length === 0 && <p class="empty">No dag matches.</p>}
    </div>
  );
}

function DagRow({ dag, mayAct }: { dag: DagOverview; mayAct: boolean }) {
  const [latest] = dag.recent;
  return (
    <tr>
      <th scope="row">
        <a href={href({ dag: dag.id })}>{dag.id}</a>
        {dag.description && (
          <small class="description" title={dag.description}>
            {dag.description}
          </small>
        )}
        <small>
          {plural(dag.taskCount, 'task')} <Tags dag={dag} />
        </small>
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
        {latest && <small>{runTitle(latest, dag.timeZone)}</small>}
      </td>
      <td>
        <span class="recent">
          {dag.recent.toReversed().map((run) => {
            const label = `${runTitle(run, dag.timeZone)}: ${run.state}`;
            const link = href({ dag: dag.id, run: run.runId });
            // Ten tab stops a dag would bury the next one. The grid has the same runs.
            return (
              <a key={run.runId} href={link} title={label} aria-label={label} tabIndex={-1}>
                <StateIcon state={run.state} />
              </a>
            );
          })}
        </span>
      </td>
      {mayAct && (
        <td>
          <DagActions dag={dag} />
        </td>
      )}
    </tr>
  );
}
