import { useContext } from 'preact/hooks';
import type { DagSummary } from '../../../operations/queries/listings.js';
import { Act, Ask } from '../actions/buttons.js';
import { resumeOrAsk } from '../actions/resume.js';
import { RunDialog } from '../actions/start.js';
import { act, useNow } from '../api.js';
import { duration, localTime } from '../format.js';
import { Site } from '../parts.js';
import { href } from '../route.js';
import { State } from '../state.js';

// What both the list of dags and a dag's own page show.

interface DagProps {
  dag: Omit<DagSummary, 'tasks'>;
}

export function Schedule({ dag }: DagProps) {
  return (
    <>
      {dag.schedule ? <code>{dag.schedule}</code> : 'No schedule'} <small>{dag.timeZone}</small>
    </>
  );
}

export function Tags({ dag }: DagProps) {
  if (dag.tags.length === 0) return null;
  return (
    <span class="tags">
      {dag.tags.map((tag) => (
        <a key={tag} href={href({ tag })} tabIndex={-1}>
          #{tag}
        </a>
      ))}
    </span>
  );
}

export function NextTick({ dag }: DagProps) {
  const site = useContext(Site);
  if (dag.schedule && dag.paused) return <State state="paused" />;
  if (!dag.nextTick) return <small>None</small>;
  if (site?.schedules === false) return <small>None without --schedules</small>;
  return (
    <>
      {localTime(dag.nextTick, dag.timeZone)} <TimeLeft until={dag.nextTick} />
    </>
  );
}

function TimeLeft({ until }: { until: string }) {
  return <small>in {duration(Math.max(0, Date.parse(until) - useNow()))}</small>;
}

export function DagActions({ dag, primary }: DagProps & { primary?: boolean }) {
  const toggle = () => (dag.paused ? resumeOrAsk(dag) : act('pause', { dag: dag.id }));
  return (
    <div class="buttons end">
      {dag.schedule && <Act label={dag.paused ? 'Resume' : 'Pause'} act={toggle} />}
      <Ask label="Run" primary={primary}>
        <RunDialog dag={dag} />
      </Ask>
    </div>
  );
}
