import { isItem } from '../../../model/dag/ids.js';
import type { DagSummary } from '../../../operations/queries/listings.js';
import { actOnce, call } from '../api.js';
import { type NamedRun, runTitle } from '../format.js';
import { Jobs } from './cancel.js';
import { Dialog } from './dialog.js';
import { PlannedTasks, usePlan } from './plan.js';

interface TaskProps {
  dag: Pick<DagSummary, 'id' | 'timeZone'>;
  run: NamedRun;
  task: string;
}

export const nounFor = (id: string) => (isItem(id) ? 'item' : 'task');

export function RetryDialog({ dag, run, task }: TaskProps) {
  const key = { dag: dag.id, date: run.runId, task };
  const { plan, waiting, carryOut } = usePlan(() => call('previewRetry', key));
  return (
    <Dialog
      title={`Retry ${task} in the run of ${runTitle(run, dag.timeZone)}?`}
      verb={`Retry ${nounFor(task)}`}
      ready={plan !== undefined}
      onSubmit={() => carryOut((plan) => actOnce(plan, 'retry', { ...key, plan: plan.digest }))}
    >
      {waiting}
      {plan && <PlannedTasks plan={plan} />}
      {plan && <p>No other {nounFor(task)}'s job is started or stopped.</p>}
    </Dialog>
  );
}

export function CancelTaskDialog({ dag, run, task }: TaskProps) {
  const key = { dag: dag.id, date: run.runId, task };
  const { plan, waiting, carryOut } = usePlan(() => call('previewTaskCancel', key));
  return (
    <Dialog
      title={`Cancel ${task} in the run of ${runTitle(run, dag.timeZone)}?`}
      verb={`Cancel ${nounFor(task)}`}
      danger
      ready={plan !== undefined}
      onSubmit={() => carryOut((plan) => actOnce(plan, 'cancel', { ...key, plan: plan.digest }))}
    >
      <p>The other {nounFor(task)}s go on. This one is not retried, and the run ends as failed unless you retry it.</p>
      {waiting}
      {plan && <Jobs {...plan} />}
    </Dialog>
  );
}
