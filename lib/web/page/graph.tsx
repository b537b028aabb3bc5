import { useMemo } from 'preact/hooks';
import type { DagSummary } from '../../client/client.js';
import { own } from '../../model/json.js';
import type { RunDocument } from '../../model/run/documents.js';
import { idWidth, localTime, words } from './format.js';
import { drawGraph, type Point } from './graph-layout.js';
import { href, type Route } from './route.js';
import { StateIcon } from './state.js';
import { useWidth } from './width.js';

/** A graph shrinks this far to fit, and then scrolls. */
const SMALLEST_ZOOM = 0.75;

/** Curves through the points, and an arrowhead. */
function pathOf(points: Point[]): string {
  const curves = points.map(({ x, y }, index) => {
    const from = points[index - 1];
    return from ? `C${(from.x + x) / 2} ${from.y} ${(from.x + x) / 2} ${y} ${x - 1} ${y}` : `M${x} ${y}`;
  });
  return `${curves.join('')}m-5 -4l5 4l-5 4`;
}

/** The dag as it is deployed, with the states of one run if it has any. */
export function Graph({ dag, route, run }: { dag: DagSummary; route: Route; run?: RunDocument }) {
  const box = { width: Math.max(idWidth(dag.tasks) + 44, 168), height: 52 };
  const { width, height, nodes, edges } = useMemo(() => drawGraph(dag.tasks, box), [dag.tasks]);
  const room = useWidth();
  const zoom = Math.min(Math.max(room.width / width, SMALLEST_ZOOM), 1);
  return (
    <>
      {run && (
        <div class="toolbar">
          <small>The run of {localTime(run.logicalDate, dag.timeZone)}. Choose another in the grid.</small>
        </div>
      )}
      <div ref={room.box} class="scroll canvas">
        <div class="graph" style={{ width: `${width}px`, height: `${height}px`, zoom }}>
          <svg width={width} height={height} aria-hidden="true">
            {edges.map(({ from, to, points }) => (
              <path
                key={`${from} ${to}`}
                d={pathOf(points)}
                class={from === route.task || to === route.task ? 'selected' : undefined}
              />
            ))}
          </svg>
          {nodes.map(({ id, x, y }, index) => {
            const { connector, after = [] } = dag.tasks[index] ?? {};
            const state = run && own(run.tasks, id)?.state;
            const label = [id, connector, state && words(state), after.length > 0 && `after ${after.join(' and ')}`];
            return (
              <a
                key={id}
                href={run && href({ ...route, run: run.logicalDate, task: id })}
                title={label.filter(Boolean).join(', ')}
                aria-label={label.filter(Boolean).join(', ')}
                aria-current={id === route.task}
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
                  <small>{connector}</small>
                </span>
              </a>
            );
          })}
        </div>
      </div>
    </>
  );
}
