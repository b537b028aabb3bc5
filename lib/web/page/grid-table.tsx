import { useMemo } from 'preact/hooks';
import type { DagSummary } from '../../client/client.js';
import type { RunSummary } from '../../client/listings.js';
import { own } from '../../model/json.js';
import { duration, lengthOf, localTime, words } from './format.js';
import { href, type Route } from './route.js';
import { StateIcon } from './state.js';

interface GridTableProps {
  dag: DagSummary;
  /** Newest first. */
  runs: RunSummary[];
  route: Route;
  selected: string;
}

const LABEL_EVERY = 4;
const MONTH_AND_DAY = new Intl.DateTimeFormat('en', { month: 'short', day: 'numeric', timeZone: 'UTC' });

/** A label for every few columns: the day, with the time if a day has several runs. */
function axisOf(times: string[]): { span: number; day: string; time: string }[] {
  const severalADay = new Set(times.map((time) => time.slice(0, 10))).size < times.length * 0.75;
  return times.flatMap((time, index) => {
    if (index % LABEL_EVERY !== 0) return [];
    const day = MONTH_AND_DAY.format(Date.parse(time.slice(0, 10)));
    return [{ span: Math.min(LABEL_EVERY, times.length - index), day, time: severalADay ? time.slice(11, 16) : '' }];
  });
}

/** The grid is one tab stop, and these keys move within it. */
function moveFocus(event: KeyboardEvent): void {
  const cell = event.target instanceof Element ? event.target.closest('td') : null;
  const row = cell?.closest('tr');
  const body = row?.closest('tbody');
  if (!cell || !row || !body || event.altKey || event.metaKey) return;
  const [x, y] = [cell.cellIndex, row.sectionRowIndex];
  const targets: Record<string, [number, number]> = {
    ArrowLeft: [x - 1, y],
    ArrowRight: [x + 1, y],
    ArrowUp: [x, y - 1],
    ArrowDown: [x, y + 1],
    Home: [1, y],
    End: [row.cells.length - 1, y],
  };
  const target = own(targets, event.key);
  if (!target) return;
  event.preventDefault();
  const link = body.rows[target[1]]?.cells[target[0]]?.querySelector('a');
  if (!link) return;
  link.focus();
  // Replaced, so that Back does not retrace every key.
  location.replace(link.href);
}

interface RowProps extends Omit<GridTableProps, 'dag' | 'runs'> {
  columns: { run: RunSummary; time: string }[];
  /** Absent in the row of the runs themselves. */
  task?: string;
  /** The logical date of the cell that Tab reaches, if it is in this row. */
  tabStop?: string;
}

function Row({ columns, task, route, selected, tabStop }: RowProps) {
  const isSelected = task === route.task;
  const cell = ({ run, time }: RowProps['columns'][number]) => {
    const state = task === undefined ? run.state : own(run.taskStates, task);
    const label = `${task ?? 'Run'}, ${time}: ${words(state ?? 'not in this run')}`;
    return (
      <td key={run.logicalDate} class={run.logicalDate === selected ? 'selected' : undefined}>
        <a
          href={href({ ...route, run: run.logicalDate, task })}
          title={label}
          aria-label={label}
          aria-current={isSelected && run.logicalDate === selected}
          tabIndex={run.logicalDate === tabStop ? 0 : -1}
        >
          {state && <StateIcon state={state} />}
        </a>
      </td>
    );
  };
  // A large dag has thousands of cells, and a step up or down changes two rows of them.
  const cells = useMemo(() => columns.map(cell), [columns, selected, isSelected, tabStop, route.before]);
  return (
    <tr class={task === undefined ? 'runs' : isSelected ? 'selected' : undefined}>
      <th scope="row" title={task}>
        {task ?? 'Run'}
      </th>
      {cells}
    </tr>
  );
}

export function GridTable({ dag, runs, route, selected }: GridTableProps) {
  // A run keeps the tasks that it had, even if the dag has since lost them.
  const tasks = [...new Set([...dag.tasks.map(({ id }) => id), ...runs.flatMap((run) => Object.keys(run.taskStates))])];
  const columns = useMemo(
    () => runs.toReversed().map((run) => ({ run, time: localTime(run.logicalDate, dag.timeZone) })),
    [runs, dag.timeZone],
  );
  const lengthOfRun = (run: RunSummary) => (run.state === 'pending' ? 0 : lengthOf(run, Date.now()));
  const longest = Math.max(...runs.map(lengthOfRun));
  const stopRun = runs.find(({ logicalDate }) => logicalDate === selected) ?? runs[0];
  const stopTask = tasks.find((task) => task === route.task);

  return (
    <div class="scroll">
      <table class="grid" aria-label="Runs by tasks. The arrow keys move between cells." onKeyDown={moveFocus}>
        <thead>
          <tr class="axis">
            <td />
            {axisOf(columns.map(({ time }) => time)).map(({ span, day, time }, index) => (
              <th key={index} colSpan={span} scope="colgroup">
                {span > 1 && <span>{[day, time].join('\n')}</span>}
              </th>
            ))}
          </tr>
          <tr class="lengths">
            <th scope="row">
              Duration <small>up to {duration(longest)}</small>
            </th>
            {columns.map(({ run }) => (
              <td
                key={run.logicalDate}
                class={run.logicalDate === selected ? 'selected' : undefined}
                title={duration(lengthOfRun(run))}
              >
                <span
                  data-state={run.state}
                  style={{ height: `${(56 * lengthOfRun(run)) / Math.max(longest, 1)}px` }}
                />
              </td>
            ))}
          </tr>
        </thead>
        <tbody>
          {[undefined, ...tasks].map((task) => (
            <Row
              key={task ?? ''}
              {...{ columns, task, route, selected }}
              tabStop={task === stopTask ? stopRun?.logicalDate : undefined}
            />
          ))}
        </tbody>
      </table>
    </div>
  );
}
