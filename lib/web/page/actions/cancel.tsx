import type { BackfillSummary } from '../../../model/backfill/documents.js';
import type { JobsAtStop } from '../../../model/run/plan.js';
import { act, call } from '../api.js';
import { localRange, type NamedRun, plural, runTitle } from '../format.js';
import { Names } from '../parts.js';
import { Dialog } from './dialog.js';
import { usePlan } from './plan.js';

export function Jobs({ stops, leaves }: JobsAtStop) {
  return (
    <>
      <Names heading="The jobs of these tasks are stopped:" names={stops} />
      <Names heading="The jobs of these tasks go on, and Relatch stops following them:" names={leaves} />
      {stops.length + leaves.length === 0 && <p>No job is running now.</p>}
    </>
  );
}

export function CancelRunDialog({ dag, run, timeZone }: { dag: string; run: NamedRun; timeZone: string }) {
  const date = run.runId;
  const { plan, waiting, carryOut } = usePlan(() => call('previewCancel', { dag, date }));
  return (
    <Dialog
      title={`Cancel the run of ${runTitle(run, timeZone)}?`}
      verb="Cancel run"
      danger
      ready={plan !== undefined}
      onSubmit={() => carryOut(({ digest }) => act('cancel', { dag, date, plan: digest }))}
    >
      <p>No more of its tasks start, and it can be continued later.</p>
      {waiting}
      {plan && <Jobs {...plan} />}
    </Dialog>
  );
}

export function CancelBackfillDialog({ backfill, timeZone }: { backfill: BackfillSummary; timeZone: string }) {
  const { dag, id, counts } = backfill;
  const { plan, waiting } = usePlan(() => call('previewBackfillCancel', { dag, id }));
  return (
    <Dialog
      title={`Cancel the backfill of ${localRange(backfill, timeZone)}?`}
      verb="Cancel backfill"
      danger
      ready={plan !== undefined}
      onSubmit={() => act('changeBackfill', { dag, id, action: 'cancel' })}
    >
      <p>
        This cancels {plural(counts.running, 'run')} under way and drops {plural(counts.pending, 'date')} not yet begun.
        That includes any run or job that begins before you confirm. It cannot be resumed.
      </p>
      {waiting}
      {plan && <Jobs {...plan} />}
    </Dialog>
  );
}
