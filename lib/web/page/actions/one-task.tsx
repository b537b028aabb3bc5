import type { DagSummary } from '../../../client/client.js';
import { call, callOnce } from '../api.js';
import { localTime } from '../format.js';
import { Jobs } from './cancel.js';
import { Dialog } from './dialog.js';
import { PlannedTasks, usePlan } from './plan.js';

interface TaskProps {
  dag: Pick<DagSummary, 'id' | 'timeZone'>;
  date: string;
  task: string;
}

export function RetryDialog({ dag, date, task }: TaskProps) {
  const key = { dag: dag.id, date, task };
  const { plan, waiting, carryOut } = usePlan(() => call('previewRetry', key));
  return (
    <Dialog
      title={`Retry ${task} in the run of ${localTime(date, dag.timeZone)}?`}
      verb="Retry task"
      ready={plan !== undefined}
      onSubmit={() => carryOut(({ digest }) => callOnce('retryTask', { ...key, plan: digest }))}
    >
      {waiting}
      {plan && <PlannedTasks plan={plan} />}
      {plan && <p>No other task's job is started or stopped.</p>}
    </Dialog>
  );
}

export function CancelTaskDialog({ dag, date, task }: TaskProps) {
  const key = { dag: dag.id, date, task };
  const { plan, waiting, carryOut } = usePlan(() => call('previewTaskCancel', key));
  return (
    <Dialog
      title={`Cancel ${task} in the run of ${localTime(date, dag.timeZone)}?`}
      verb="Cancel task"
      danger
      ready={plan !== undefined}
      onSubmit={() => carryOut(({ digest }) => callOnce('cancelTask', { ...key, plan: digest }))}
    >
      <p>The other tasks go on. This one is not retried, and the run ends as failed unless you retry it.</p>
      {waiting}
      {plan && <Jobs {...plan} />}
    </Dialog>
  );
}
