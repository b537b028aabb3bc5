import { dateKind } from '../../../model/backfill/kinds.js';
import { errorInfo } from '../../../model/errors.js';
import type { DagSummary } from '../../../operations/queries/listings.js';
import { Ask } from '../actions/buttons.js';
import { Dialog, ignoreSecondClick } from '../actions/dialog.js';
import { actOnce, useWork } from '../api.js';
import { countEach, localRange, plural } from '../format.js';
import { Warning } from '../parts.js';
import { amend } from '../route.js';
import { Dates } from './dates.js';
import { draftOf, type Preview } from './draft.js';

/** More than this may be a slip in the year, and is asked about. */
const MANY_RUNS = 100;

interface PreviewProps extends Preview {
  dag: DagSummary;
  previewAgain(): Promise<void>;
}

export function PreviewedBackfill({ dag, request, plan, previewAgain }: PreviewProps) {
  const work = useWork();
  const draft = draftOf(dag.id);
  const { 'to rerun': rerun = 0, 'to continue': continued = 0 } = countEach(plan.dates.map(dateKind));

  /** A refusal goes to the form, where it stays whatever becomes of the dag meanwhile. */
  async function start() {
    try {
      // The ends are the previewed ones, so that a range that reaches into the future does not grow.
      await actOnce(plan, 'createBackfill', { ...request, from: plan.from, to: plan.to, plan: plan.digest });
      draft.set(undefined);
      amend({ id: undefined });
    } catch (failure) {
      const error = errorInfo(failure);
      if (error.name === 'PlanChanged') await previewAgain();
      if (draft.value) draft.set({ ...draft.value, error });
    }
  }

  const repeats = rerun + continued > 0;
  const button =
    repeats || plan.warning || plan.counts.pending > MANY_RUNS ? (
      <Ask label="Start backfill" primary>
        <Dialog
          title={repeats ? 'Repeat jobs that have already run?' : 'Start this backfill?'}
          verb="Start backfill"
          danger={rerun > 0}
          onSubmit={start}
        >
          <p>
            This starts {plural(plan.counts.pending, 'run')}, for {localRange(plan, dag.timeZone)}.
          </p>
          {rerun > 0 && <p>In {plural(rerun, 'run')}, every task starts a new job, even one that has succeeded.</p>}
          {continued > 0 && (
            <p>
              In {plural(continued, 'run')}, the tasks that did not succeed run again, as does any with durable off.
              {plan.dates.some(({ stillSkips }) => stillSkips) &&
                ' A task that an earlier backfill left out stays out.'}
            </p>
          )}
          <Warning>{plan.warning}</Warning>
        </Dialog>
      </Ask>
    ) : (
      <button
        type="button"
        class="primary"
        aria-disabled={work.busy}
        onClickCapture={ignoreSecondClick}
        onClick={() => work.perform(start)}
      >
        Start backfill
      </button>
    );
  return (
    <>
      <div class="heading preview">
        <h2>Preview: {plural(plan.counts.pending, 'run')}</h2>
        {plan.counts.pending > 0 && button}
      </div>
      {plan.counts.pending === 0 && <Warning>Every date would be skipped, so there is nothing to start.</Warning>}
      <Warning>{plan.warning}</Warning>
      {plan.note && <p>{plan.note}</p>}
      <Dates dag={dag} id={`${plan.digest}`} dates={plan.dates} />
    </>
  );
}
