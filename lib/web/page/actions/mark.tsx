import type { TaskState } from '../../../model/format/common.js';
import type { RunDocument } from '../../../model/run/documents.js';
import { isOver } from '../../../model/run/states.js';
import type { DagSummary } from '../../../operations/queries/listings.js';
import { act, call } from '../api.js';
import { plural, runTitle } from '../format.js';
import { DagRun } from '../parts.js';
import { type Counts, sizeOf } from '../runs/counts.js';
import { Dialog } from './dialog.js';
import { usePlan } from './plan.js';

const MEANINGS = {
  succeeded: 'The task counts as done, whatever became of its job.',
  failed: 'The task counts as failed, so continuing the run starts a new job for it.',
};

const RELEASED = 'These tasks wait for it. They go on, and their runs may start jobs:';

interface MarkProps {
  dag: DagSummary;
  run: RunDocument;
  task: string;
  state: keyof typeof MEANINGS;
  was: TaskState;
  /** Only for a mapped task. */
  counts?: Counts;
}

export function MarkDialog({ dag, run, task, state, was, counts }: MarkProps) {
  const key = { dag: dag.id, date: run.runId, task };
  const { plan, waiting } = usePlan(async () => (state === 'failed' ? { releases: [] } : call('previewMark', key)));
  return (
    <Dialog
      title={`Mark ${task} as ${state} in the run of ${runTitle(run, dag.timeZone)}?`}
      verb={`Mark ${state}`}
      ready={plan !== undefined}
      onSubmit={() => act('mark', { ...key, state, was })}
    >
      <p>
        {MEANINGS[state]}{' '}
        {isOver(run.state)
          ? 'Nothing is started or stopped in this run.'
          : 'The run goes on, so the tasks after it may start. One that it has already kept back needs a retry.'}
      </p>
      {counts && sizeOf(counts) > 0 && (
        <p>This marks {plural(sizeOf(counts) - counts[state] - counts.skipped, 'item')}.</p>
      )}
      {waiting}
      {plan && plan.releases.length > 0 && (
        <div>
          <p>{RELEASED}</p>
          <ul class="names" aria-label={RELEASED}>
            {plan.releases.map((waiter) => (
              <li key={`${waiter.dag} ${waiter.runId} ${waiter.task}`}>
                {waiter.dag} / {waiter.task}, <DagRun {...waiter} />
              </li>
            ))}
          </ul>
        </div>
      )}
    </Dialog>
  );
}
