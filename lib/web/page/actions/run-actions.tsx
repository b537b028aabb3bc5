import type { DagSummary } from '../../../client/client.js';
import type { RunDocument, TaskDocument } from '../../../model/run/documents.js';
import { isOver } from '../../../model/run/states.js';
import { call } from '../api.js';
import { localTime } from '../format.js';
import { Ask } from './buttons.js';
import { CancelRunDialog } from './cancel.js';
import { Dialog } from './dialog.js';
import { CancelTaskDialog, RetryDialog } from './one-task.js';
import { RerunDialog, StartDialog } from './start.js';

interface RunProps {
  dag: DagSummary;
  run: RunDocument;
}

function Continue({ dag, run, label }: RunProps & { label: string }) {
  if (run.state !== 'failed' && run.state !== 'cancelled') return null;
  return (
    <Ask label={label} primary>
      <StartDialog dag={dag} date={run.logicalDate} />
    </Ask>
  );
}

export function RunActions({ dag, run }: RunProps) {
  if (run.stopping) return null;
  return (
    <div class="buttons">
      <Continue dag={dag} run={run} label="Continue" />
      {isOver(run.state) ? (
        <Ask key="rerun" label="Rerun">
          <RerunDialog dag={dag} date={run.logicalDate} params={run.params} />
        </Ask>
      ) : (
        <Ask key="cancel" label="Cancel run">
          <CancelRunDialog dag={dag.id} date={run.logicalDate} timeZone={dag.timeZone} />
        </Ask>
      )}
    </div>
  );
}

const MARKS = {
  succeeded: 'The task counts as done, whatever became of its job. Nothing is started or stopped.',
  failed:
    'The task counts as failed, so continuing the run starts a new job for it. Nothing is started or stopped now.',
};

export function TaskActions({ dag, run, id, task }: RunProps & { id: string; task: TaskDocument }) {
  const date = run.logicalDate;
  const marks = (['succeeded', 'failed'] as const).filter((state) => ![state, 'running'].includes(task.state));
  const mayRetry =
    ['failed', 'cancelled'].includes(task.state) && !task.retired && run.state !== 'cancelled' && !run.error;
  return (
    <div class="buttons">
      {mayRetry && !run.stopping && (
        <Ask key="retry" label="Retry task" primary={!isOver(run.state)}>
          <RetryDialog dag={dag} date={date} task={id} />
        </Ask>
      )}
      {!isOver(task.state) && !isOver(run.state) && !run.stopping && (
        <Ask key="cancel" label="Cancel task">
          <CancelTaskDialog dag={dag} date={date} task={id} />
        </Ask>
      )}
      <Continue dag={dag} run={run} label="Continue run" />
      {isOver(run.state) && dag.tasks.some((each) => each.id === id) && (
        <Ask label="Rerun from here">
          <StartDialog dag={dag} date={date} rerunFrom={id} />
        </Ask>
      )}
      {marks.map((state) => (
        <Ask key={state} label={`Mark ${state}`}>
          <Dialog
            title={`Mark ${id} as ${state} in the run of ${localTime(date, dag.timeZone)}?`}
            verb={`Mark ${state}`}
            onSubmit={() => call('mark', { dag: dag.id, date, task: id, state, was: task.state })}
          >
            <p>{MARKS[state]}</p>
          </Dialog>
        </Ask>
      ))}
    </div>
  );
}
