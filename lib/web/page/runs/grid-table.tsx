import { useMemo, useRef } from 'preact/hooks';
import type { DagSummary, RunSummary } from '../../../operations/queries/listings.js';
import { call } from '../api.js';
import { duration, lengthOf, localTime, runMark, words } from '../format.js';
import { amend, href, type Route } from '../route.js';
import { StateIcon, shownState, shownStateIn } from '../state.js';
import { FoldButton } from './fold-button.js';
import { Folding, type Line } from './groups.js';
import { type Moves, taskToSee, useSelection } from './selection.js';

interface GridTableProps {
  dag: DagSummary;
  /** Newest first. */
  runs: RunSummary[];
  route: Route;
  selected: string;
}

const LABEL_EVERY = 4;
const MONTH_AND_DAY = new Intl.DateTimeFormat('en', { month: 'short', day: 'numeric', timeZone: 'UTC' });

/** A label for every few columns: the day, its year where that is news, and the time if a day has several runs. */
function axisOf(times: string[]): { span: number; lines: string }[] {
  const severalADay = new Set(times.map((time) => time.slice(0, 10))).size < times.length * 0.75;
  return times.flatMap((time, index) => {
    if (index % LABEL_EVERY !== 0) return [];
    const year = time.slice(0, 4);
    const day = MONTH_AND_DAY.format(Date.parse(time.slice(0, 10)));
    const first = times[index - LABEL_EVERY]?.startsWith(year) ? day : `${day}, ${year}`;
    return [
      { span: Math.min(LABEL_EVERY, times.length - index), lines: first + (severalADay ? `\n${time.slice(11)}` : '') },
    ];
  });
}

/** Past the edge of the page, the next run has to be asked for. The grid then turns to it. */
function movesIn({ dag, runs, route, selected }: GridTableProps, tasks: (string | undefined)[], row: number): Moves {
  const column = runs.findIndex(({ runId }) => runId === selected);
  // The user has turned to a page without the selection, and the first key brings the selection there.
  const isAway = column < 0 && route.away === selected;
  const toRun = (run?: string | null) => run && amend({ run });
  const toRow = (index: number) =>
    index >= 0 && index < tasks.length && amend({ task: tasks[index], ...(isAway && { run: runs[0]?.runId }) });
  const beside = { dag: dag.id, limit: 1, before: selected };
  const step = (by: number, ask: () => Promise<string | null | undefined>) => () => {
    if (isAway) return toRun(runs[0]?.runId);
    const neighbour = column < 0 ? undefined : runs[column + by];
    // If the call fails, the grid's own reading does too, and says why.
    return neighbour ? toRun(neighbour.runId) : ask().then(toRun, () => {});
  };
  return {
    ArrowLeft: step(1, async () => (await call('runs', beside)).runs[0]?.runId),
    ArrowRight: step(-1, () => call('newerPage', beside)),
    ArrowUp: () => toRow(row - 1),
    ArrowDown: () => toRow(row + 1),
    Home: () => toRun(runs.at(-1)?.runId),
    End: () => toRun(runs[0]?.runId),
  };
}

interface RowProps extends Omit<GridTableProps, 'dag' | 'runs'> {
  columns: { run: RunSummary; time: string }[];
  folding: Folding;
  /** Absent in the row of the runs themselves. */
  line?: Line;
  isMapped: boolean;
  isSelected: boolean;
  /** The run of the cell that Tab reaches, if it is in this row. */
  tabStop?: string;
  /** Whether this row's selected cell is the one to scroll to. */
  reveal: boolean;
}

function Row({ columns, folding, line, isMapped, isSelected, route, selected, tabStop, reveal }: RowProps) {
  const cell = ({ run, time }: RowProps['columns'][number]) => {
    const task = line && folding.taskOf(line.id, run.taskStates);
    const state = task === undefined ? shownState(run) : shownStateIn(run, task);
    const label = `${line?.id ?? 'Run'}, ${time}${runMark(run)}: ${words(state ?? 'not in this run')}`;
    return (
      <td key={run.runId} class={run.runId === selected ? 'selected' : undefined}>
        {line?.kind !== 'open' && (
          <a
            href={href({ ...route, run: run.runId, task })}
            title={label}
            aria-label={label}
            aria-current={isSelected && run.runId === selected}
            data-reveal={reveal && run.runId === selected}
            tabIndex={run.runId === tabStop ? 0 : -1}
          >
            {state && <StateIcon state={state} />}
          </a>
        )}
      </td>
    );
  };
  // A large dag has thousands of cells, and a step up or down changes two rows of them. Turning the page changes none
  // until its runs have been read.
  const place = href({ ...route, task: undefined, before: undefined, away: undefined });
  const cells = useMemo(() => columns.map(cell), [columns, selected, isSelected, tabStop, reveal, place]);
  const name = line?.id.split('.').at(-1) ?? 'Run';
  return (
    <tr class={line === undefined ? 'runs' : isSelected ? 'selected' : undefined}>
      <th scope="row" style={{ '--depth': line?.depth ?? 0 }}>
        {line && line.kind !== 'task' ? <FoldButton {...{ folding, line, name }} /> : name}
        {isMapped && <small title="It runs once for each item of a list"> [&nbsp;]</small>}
      </th>
      {cells}
    </tr>
  );
}

export function GridTable(props: GridTableProps) {
  const { dag, runs, route, selected } = props;
  // A run keeps the tasks that it had, even if the dag has since lost them.
  const tasks = [...new Set([...dag.tasks.map(({ id }) => id), ...runs.flatMap((run) => Object.keys(run.taskStates))])];
  const columns = useMemo(
    () => runs.toReversed().map((run) => ({ run, time: localTime(run.logicalDate, dag.timeZone) })),
    [runs, dag.timeZone],
  );
  const lengthOfRun = (run: RunSummary) => (run.state === 'pending' ? 0 : lengthOf(run, Date.now()));
  const longest = Math.max(...runs.map(lengthOfRun));
  const selectedRun = runs.find(({ runId }) => runId === selected);
  const folding = new Folding(tasks, route.fold);
  const lines = folding.lines();
  const rows = [undefined, ...lines.filter(({ kind }) => kind !== 'open')];
  const rowOf = (task?: string) => rows.find((line) => task && line?.id === folding.shownAs(task));
  const states = selectedRun?.taskStates ?? {};
  const [current, revealed] = [rowOf(route.task), rowOf(route.task ?? taskToSee(states))];
  const mapped = new Set(dag.tasks.flatMap(({ id, mapping }) => (mapping ? id : [])));
  const box = useRef<HTMLDivElement>(null);
  const rowTasks = rows.map((line) => line && folding.taskOf(line.id, states));
  useSelection(box, `${selected} ${route.task}`, movesIn(props, rowTasks, rows.indexOf(current)));

  const row = (line?: Line) => (
    <Row
      key={line ? `${line.id} ${line.kind === 'task'}` : ''}
      {...{ columns, folding, line, route, selected }}
      isMapped={mapped.has(line?.id ?? '')}
      isSelected={line ? line === current : route.task === undefined}
      tabStop={line === current ? (selectedRun ?? runs[0])?.runId : undefined}
      reveal={line === revealed}
    />
  );
  return (
    <div ref={box} class="scroll" tabIndex={-1}>
      <table class="grid" aria-label="Runs by tasks. The arrow keys move between cells.">
        <thead>
          <tr class="axis">
            <td />
            {axisOf(columns.map(({ time }) => time)).map(({ span, lines }, index) => (
              <th key={index} colSpan={span} scope="colgroup">
                {(span > 2 || index === 0) && <span>{lines}</span>}
              </th>
            ))}
          </tr>
          <tr class="lengths">
            <th scope="row">
              Duration <small>up to {duration(longest)}</small>
            </th>
            {columns.map(({ run }) => (
              <td
                key={run.runId}
                class={run.runId === selected ? 'selected' : undefined}
                title={duration(lengthOfRun(run))}
              >
                <span
                  data-state={run.state}
                  style={{ height: `${(56 * lengthOfRun(run)) / Math.max(longest, 1)}px` }}
                />
              </td>
            ))}
          </tr>
          {row()}
        </thead>
        <tbody>{lines.map(row)}</tbody>
      </table>
    </div>
  );
}
