import { isItem, nodeIdOf } from '../../../model/dag/ids.js';
import type { RunDocument, TaskDocument } from '../../../model/run/documents.js';
import { isOver } from '../../../model/run/states.js';
import type { DagSummary } from '../../../operations/queries/listings.js';
import { Ask } from './buttons.js';
import { CancelRunDialog } from './cancel.js';
import { DismissDialog } from './dismiss.js';
import { MarkDialog } from './mark.js';
import { CancelTaskDialog, nounFor, RetryDialog } from './one-task.js';
import { RerunDialog, StartDialog } from './start.js';

interface RunProps {
  dag: DagSummary;
  run: RunDocument;
}

function Continue({ dag, run, label }: RunProps & { label: string }) {
  if (dag.removed || (run.state !== 'failed' && run.state !== 'cancelled')) return null;
  return (
    <Ask label={label} primary>
      <StartDialog dag={dag} run={run} />
    </Ask>
  );
}

function Dismiss({ dag, run, label }: RunProps & { label: string }) {
  if (run.state !== 'failed' || run.dismissed) return null;
  return (
    <Ask label={label}>
      <DismissDialog dag={dag} run={run} />
    </Ask>
  );
}

export function RunActions({ dag, run }: RunProps) {
  if (run.stopping || (dag.removed && isOver(run.state))) return null;
  return (
    <div class="buttons">
      <Continue dag={dag} run={run} label="Continue" />
      {isOver(run.state) ? (
        <Ask key="rerun" label="Rerun">
          <RerunDialog dag={dag} run={run} params={run.params} />
        </Ask>
      ) : (
        <Ask key="cancel" label="Cancel run">
          <CancelRunDialog dag={dag.id} run={run} timeZone={dag.timeZone} />
        </Ask>
      )}
      <Dismiss dag={dag} run={run} label="Dismiss" />
    </div>
  );
}

interface TaskProps extends RunProps {
  id: string;
  task: TaskDocument;
  /** Whether a failure before it still stands. Once a mark has mended that, a retry lets it go on. */
  isKeptBack: boolean;
}

export function TaskActions({ dag, run, id, task, isKeptBack }: TaskProps) {
  const marks = (['succeeded', 'failed'] as const).filter((state) => ![state, 'running'].includes(task.state));
  const isDeployed = dag.tasks.some((each) => each.id === nodeIdOf(id));
  const noun = nounFor(id);
  const mayRetry =
    ['failed', 'cancelled', 'upstream_failed'].includes(task.state) &&
    !isKeptBack &&
    !task.retired &&
    run.state !== 'cancelled' &&
    !run.error;
  return (
    <div class="buttons">
      {mayRetry && !run.stopping && isDeployed && (
        <Ask key="retry" label={`Retry ${noun}`} primary={!isOver(run.state)}>
          <RetryDialog dag={dag} run={run} task={id} />
        </Ask>
      )}
      {!isOver(task.state) && !isOver(run.state) && !run.stopping && !task.stopping && (
        <Ask key="cancel" label={`Cancel ${noun}`}>
          <CancelTaskDialog dag={dag} run={run} task={id} />
        </Ask>
      )}
      <Continue dag={dag} run={run} label="Continue run" />
      {isOver(run.state) && isDeployed && !isItem(id) && (
        <Ask label="Rerun from here">
          <StartDialog dag={dag} run={run} rerunFrom={id} />
        </Ask>
      )}
      {marks.map((state) => (
        <Ask key={state} label={`Mark ${state}`}>
          <MarkDialog dag={dag} run={run} task={id} state={state} was={task.state} counts={task.counts} />
        </Ask>
      ))}
      {task.state === 'failed' && <Dismiss dag={dag} run={run} label="Dismiss run" />}
    </div>
  );
}
