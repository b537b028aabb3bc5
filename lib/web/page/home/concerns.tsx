import type { RunState } from '../../../model/format/common.js';
import type { Concern } from '../../../model/run/concerns.js';
import { SECOND } from '../../../model/time/time.js';
import type { DagOverview } from '../../../operations/queries/overview.js';
import { useNow } from '../api.js';
import { duration, number, plural } from '../format.js';
import { DagRun } from '../parts.js';
import { href } from '../route.js';
import { State } from '../state.js';
import { Store, useStore } from '../store.js';
import { concernsOf } from './filters.js';

/** In the order in which they are shown. `listed` is the state by which the list of runs finds the others. */
const LOOKS: Record<Concern['kind'], { state: string; label: string; listed?: RunState }> = {
  failed: { state: 'failed', label: 'failed', listed: 'failed' },
  task_failed: { state: 'failed', label: 'task failed', listed: 'running' },
  late: { state: 'overdue', label: 'late' },
  long_running: { state: 'overdue', label: 'long-running', listed: 'running' },
};

const AT_FIRST = 8;
const showsAll = new Store(false);

interface Row {
  dag: DagOverview;
  concern: Concern;
}

/** The kinds take turns at the first places, so that a night of failures cannot push a hung run out of sight. */
function firstOf(kinds: Row[][]): Row[] {
  const inTurns = kinds.flatMap((rows) => rows.map((row, turn) => ({ row, turn }))).toSorted((a, b) => a.turn - b.turn);
  const chosen = new Set(inTurns.slice(0, AT_FIRST).map(({ row }) => row));
  return kinds.flat().filter((row) => chosen.has(row));
}

export function Concerns({ dags, isFiltered, state }: { dags: DagOverview[]; isFiltered: boolean; state?: string }) {
  const isWhole = useStore(showsAll);
  const rows = dags
    .flatMap((dag) => concernsOf(dag, state).map((concern) => ({ dag, concern })))
    .toSorted((a, b) => b.concern.logicalDate.localeCompare(a.concern.logicalDate));
  const kinds = Object.keys(LOOKS).map((kind) => rows.filter(({ concern }) => concern.kind === kind));
  return (
    <section class="card concerns" aria-label="Needs attention" tabIndex={-1}>
      <div class="heading">
        <h2>Needs attention</h2>
        {rows.length > AT_FIRST && (
          <button type="button" aria-expanded={isWhole} onClick={() => showsAll.set(!isWhole)}>
            {isWhole ? 'Show fewer' : `Show all ${number(rows.length)}`}
          </button>
        )}
      </div>
      {rows.length === 0 && (
        <p>
          <State state="succeeded" label={`Nothing${isFiltered ? ' in these dags' : ''} needs attention.`} />
        </p>
      )}
      <ul>
        {(isWhole ? kinds.flat() : firstOf(kinds)).map((row) => (
          <ConcernRow key={`${row.dag.id} ${row.concern.kind}`} {...row} />
        ))}
      </ul>
    </section>
  );
}

function ConcernRow({ dag, concern }: Row) {
  const { kind, runId, logicalDate, runs } = concern;
  const task = 'tasks' in concern ? concern.tasks[0] : undefined;
  const others = { view: 'runs', of: dag.id, state: LOOKS[kind].listed };
  const run = kind === 'late' && concern.state === null ? undefined : runId;
  return (
    <li>
      <State {...LOOKS[kind]} />
      <span>
        <a href={href({ dag: dag.id, run, task })}>
          <b>{dag.id}</b> <DagRun {...{ dag: dag.id, runId, logicalDate }} />
        </a>{' '}
        {runs > 1 && (
          <a class="tag" href={href(others)}>
            and {plural(runs - 1, 'other run')}
          </a>
        )}
      </span>
      <small class="why">
        <Why concern={concern} />
      </small>
    </li>
  );
}

function Why({ concern }: { concern: Concern }) {
  const now = useNow();
  const since = (instant: string) => duration(Math.max(0, now - Date.parse(instant)));
  if (concern.kind === 'late') {
    const open = concern.state === 'pending' ? 'is still queued' : 'is still running';
    return `It was due ${since(concern.dueAt)} ago, and ${concern.state === null ? 'has not started' : open}.`;
  }
  if (concern.kind === 'long_running') {
    const { startedAt, usualSeconds } = concern;
    const usual =
      usualSeconds === null
        ? 'it has no recent success to compare'
        : `it usually takes ${duration(usualSeconds * SECOND)}`;
    return `Running for ${since(startedAt)}; ${usual}.`;
  }
  const {
    endedAt,
    tasks: [task, ...others],
    error,
  } = concern;
  const subject = others.length > 0 ? `${task} (and ${plural(others.length, 'other task')})` : task;
  const what = [subject, error?.message].filter(Boolean).join(': ');
  return `${endedAt ? `${since(endedAt)} ago` : 'The run goes on'}. ${what}`;
}
