import { useMemo } from 'preact/hooks';
import { isInGroup, nodeIdOf } from '../../../model/dag/ids.js';
import { own } from '../../../model/json.js';
import type { DagSummary } from '../../../operations/queries/listings.js';
import type { Reply } from '../../calls.js';
import { plural, runTitle, words } from '../format.js';
import { amend, go, href, type Route } from '../route.js';
import { widestName } from '../size.js';
import { StateIcon, shownState } from '../state.js';
import { Canvas } from './canvas.js';
import { briefCounts, CountsBar, countsText } from './counts.js';
import { FoldButton } from './fold-button.js';
import { type Direction, drawGraph, neighbourOf, type Point } from './graph-layout.js';
import { Folding } from './groups.js';
import { taskToSee } from './selection.js';

/** Curves through the points, and an arrowhead. */
function pathOf(points: Point[]): string {
  const curves = points.map(({ x, y }, index) => {
    const from = points[index - 1];
    return from ? `C${(from.x + x) / 2} ${from.y} ${(from.x + x) / 2} ${y} ${x - 1} ${y}` : `M${x} ${y}`;
  });
  return `${curves.join('')}m-5 -4l5 4l-5 4`;
}

/** A run's own graph with its states or, for a dag with no runs, the deployed one. */
export function Graph({ dag, route, run }: { dag: DagSummary; route: Route; run?: Reply<'runWithGraph'> }) {
  const tasks = run?.graph ?? dag.tasks;
  const ids = tasks.map(({ id }) => id);
  const folding = new Folding(ids, route.fold);
  const { graph, box, drawing } = useMemo(() => {
    const graph = folding.graph(tasks);
    const least = tasks.some(({ mapping }) => mapping) ? 216 : 168;
    const names = graph.map(({ id }) => id);
    const box = { width: Math.max(widestName(names, '600 13px') + 56, least), height: 48 };
    return { graph, box, drawing: drawGraph(graph, box) };
  }, [JSON.stringify(tasks), route.fold]);
  const { width, height, nodes, edges } = drawing;

  const states = Object.fromEntries(Object.entries(run?.tasks ?? {}).map(([id, { state }]) => [id, state]));
  const boxOf = (task?: string) => nodes.find(({ id }) => task && id === folding.shownAs(task))?.id;
  const selected = boxOf(route.task);
  const stop = selected ?? boxOf(taskToSee(states)) ?? nodes[0]?.id;
  const move = (direction: Direction) => () =>
    stop && amend({ task: folding.taskOf(neighbourOf(drawing, stop, direction) ?? stop, states) });
  const groups = folding.lines().filter(({ kind }) => kind !== 'task');
  const moves = { ArrowLeft: move('left'), ArrowRight: move('right'), ArrowUp: move('up'), ArrowDown: move('down') };

  const tools = (
    <>
      {run && <small>The run of {runTitle(run, dag.timeZone)}</small>}
      <select
        aria-label="Go to task"
        value={ids.find((id) => id === nodeIdOf(route.task ?? '')) ?? ''}
        onChange={({ currentTarget }) => go({ ...route, task: currentTarget.value })}
      >
        <option value="">Go to task</option>
        {ids.toSorted().map((id) => (
          <option key={id}>{id}</option>
        ))}
      </select>
      {groups.length > 0 && (
        <p class="buttons">
          {groups.map((line) => (
            <FoldButton key={line.id} folding={folding} line={line} />
          ))}
        </p>
      )}
    </>
  );
  return (
    <Canvas {...{ width, height, moves, tools }} selection={`${run?.runId} ${selected} ${route.fold}`}>
      <svg width={width} height={height} aria-hidden="true">
        {edges.map(({ from, to, points }) => (
          <path
            key={`${from} ${to}`}
            d={pathOf(points)}
            class={from === selected || to === selected ? 'selected' : undefined}
          />
        ))}
      </svg>
      {nodes.map(({ id, x, y }, index) => {
        const after = graph[index]?.after ?? [];
        const task = folding.taskOf(id, states);
        const document = own(run?.tasks ?? {}, task);
        const state = document && shownState(document);
        const items = task === id ? document?.counts : undefined;
        const kind =
          task === id
            ? (dag.tasks.find((each) => each.id === id)?.connector ?? 'no longer deployed')
            : `group of ${plural(ids.filter((each) => isInGroup(each, id)).length, 'task')}`;
        const label = [
          id,
          kind,
          state && words(state),
          items && countsText(items),
          after.length > 0 && `after ${after.join(' and ')}`,
        ]
          .filter(Boolean)
          .join(', ');
        return (
          <a
            key={id}
            href={href({ ...route, task })}
            class={task === id && !items ? undefined : 'several'}
            title={label}
            aria-label={label}
            aria-current={id === selected}
            data-reveal={id === stop}
            data-state={state}
            tabIndex={id === stop ? 0 : -1}
            draggable={false}
            style={{
              left: `${x}px`,
              top: `${y - box.height / 2}px`,
              width: `${box.width}px`,
              height: `${box.height}px`,
            }}
          >
            {state && <StateIcon state={state} />}
            <span>
              <strong>{id}</strong>
              <small>{items ? briefCounts(items) : kind}</small>
            </span>
            {items && <CountsBar counts={items} />}
          </a>
        );
      })}
    </Canvas>
  );
}
