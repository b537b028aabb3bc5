import { useMemo } from 'preact/hooks';
import { own } from '../../../model/json.js';
import type { DagSummary } from '../../../operations/queries/listings.js';
import type { Reply } from '../../calls.js';
import { runTitle, words } from '../format.js';
import { amend, go, href, type Route } from '../route.js';
import { widestName } from '../size.js';
import { StateIcon } from '../state.js';
import { Canvas } from './canvas.js';
import { type Direction, drawGraph, neighbourOf, type Point } from './graph-layout.js';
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
  const graph = run?.graph ?? dag.tasks;
  const ids = graph.map(({ id }) => id);
  const { box, drawing } = useMemo(() => {
    const box = { width: Math.max(widestName(ids, '600 13px') + 56, 168), height: 48 };
    return { box, drawing: drawGraph(graph, box) };
  }, [JSON.stringify(graph)]);
  const { width, height, nodes, edges } = drawing;

  const states = Object.fromEntries(Object.entries(run?.tasks ?? {}).map(([id, { state }]) => [id, state]));
  const selected = ids.find((id) => id === route.task);
  const stop = selected ?? taskToSee(states) ?? ids[0];
  const move = (direction: Direction) => () => amend({ task: (stop && neighbourOf(drawing, stop, direction)) ?? stop });
  const moves = { ArrowLeft: move('left'), ArrowRight: move('right'), ArrowUp: move('up'), ArrowDown: move('down') };

  const tools = (
    <>
      {run && <small>The run of {runTitle(run, dag.timeZone)}</small>}
      <select
        aria-label="Go to task"
        value={selected ?? ''}
        onChange={({ currentTarget }) => go({ ...route, task: currentTarget.value })}
      >
        <option value="">Go to task</option>
        {ids.toSorted().map((id) => (
          <option key={id}>{id}</option>
        ))}
      </select>
    </>
  );
  return (
    <Canvas {...{ width, height, moves, tools }} selection={`${run?.runId} ${selected}`}>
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
        const kind = dag.tasks.find((task) => task.id === id)?.connector ?? 'no longer deployed';
        const state = own(states, id);
        const label = [id, kind, state && words(state), after.length > 0 && `after ${after.join(' and ')}`]
          .filter(Boolean)
          .join(', ');
        return (
          <a
            key={id}
            href={href({ ...route, task: id })}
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
              <small>{kind}</small>
            </span>
          </a>
        );
      })}
    </Canvas>
  );
}
