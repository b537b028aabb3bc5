import { useState } from 'preact/hooks';
import type { DagSummary } from '../../client/client.js';
import type { BackfillSummary } from '../../model/backfill/documents.js';
import { isActive } from '../../model/run/states.js';
import { MINUTE, SECOND } from '../../model/time/time.js';
import { call, useLive, useNow } from './api.js';
import { Dates } from './backfill-dates.js';
import { BackfillForm } from './backfill-form.js';
import { Action } from './dialog.js';
import { localTime, number, plural, took } from './format.js';
import { ExecutionFact, Fact, JsonSection, Loaded } from './parts.js';
import { href } from './route.js';
import { State } from './state.js';

interface BackfillProps {
  dag: DagSummary;
  backfill: BackfillSummary;
}

const stateOf = ({ state, cancelling }: BackfillSummary) => (cancelling ? 'cancelling' : state);
const doneOf = ({ total, counts }: BackfillSummary) => total - counts.pending - counts.running;
const progressOf = (backfill: BackfillSummary) => `${number(doneOf(backfill))} of ${plural(backfill.total, 'date')}`;

export function BackfillLink({ dag: { id, backfill } }: { dag: DagSummary }) {
  if (!backfill || !isActive(backfill)) return null;
  return (
    <a class="tag" href={href({ dag: id, view: 'backfill' })}>
      Backfill {stateOf(backfill)} {number(doneOf(backfill))}/{number(backfill.total)}
    </a>
  );
}

export function BackfillView({ dag }: { dag: DagSummary }) {
  const { backfill } = dag;
  /** The ended backfill above which the form was opened. A newer one closes the form. */
  const [above, setAbove] = useState<string | null>();
  const formIsOpen = !backfill || above === backfill.id;
  return (
    <div class="stack" tabIndex={-1}>
      {!dag.schedule && <p class="card empty">This dag has no schedule, so it has no dates to backfill.</p>}
      {dag.schedule && backfill && !isActive(backfill) && (
        <div class="buttons">
          <button
            type="button"
            aria-expanded={formIsOpen}
            onClick={() => setAbove(formIsOpen ? undefined : backfill.id)}
          >
            {formIsOpen ? 'Close the form' : 'New backfill'}
          </button>
        </div>
      )}
      {dag.schedule && formIsOpen && <BackfillForm dag={dag} />}
      {backfill && <Progress key={backfill.id} dag={dag} backfill={backfill} />}
    </div>
  );
}

function Progress({ dag, backfill }: BackfillProps) {
  const { id, total, counts, from, to, createdAt, endedAt } = backfill;
  const time = (instant: string) => localTime(instant, dag.timeZone);
  // The counts come with the dag. Listing the dates reads a row for each, so a long list is read less often.
  const every = isActive(backfill) ? Math.max(2 * SECOND, total * 10) : 10 * MINUTE;
  const live = useLive('backfill', { dag: dag.id, id }, every);
  return (
    <section class="card panel" aria-label="Backfill">
      <div class="heading">
        <h2>{isActive(backfill) ? 'Active backfill' : 'Latest backfill'}</h2>
        <span role="status">
          <State state={backfill.state} label={stateOf(backfill)} />
        </span>
        <BackfillActions dag={dag} backfill={backfill} />
      </div>
      <div
        class="progress"
        role="progressbar"
        aria-label="Dates that are over"
        aria-valuenow={doneOf(backfill)}
        aria-valuemax={total}
      >
        {(['succeeded', 'skipped', 'failed', 'cancelled', 'running'] as const).map((state) => (
          <span key={state} data-state={state} style={{ width: `${(100 * counts[state]) / total}%` }} />
        ))}
      </div>
      <dl class="wide">
        <Fact name="Done">{progressOf(backfill)}</Fact>
        <Fact name="Range">
          {time(from)} to {time(to)} {backfill.backwards && <small>newest first</small>}
        </Fact>
        <Fact name="Created">
          {time(createdAt)} <Age startedAt={createdAt} endedAt={endedAt} />
        </Fact>
        <Fact name="Reprocess">{backfill.reprocess}</Fact>
        <Fact name="Runs at once">{backfill.maxActiveRuns}</Fact>
        <Fact name="Left out">{backfill.skip.join(', ')}</Fact>
        <Fact name="Note">{backfill.note}</Fact>
        <ExecutionFact arn={backfill.execution} />
      </dl>
      <Loaded live={live}>{({ dates }) => <Dates dag={dag} dates={dates} counts={counts} />}</Loaded>
      <JsonSection title="Params" value={backfill.params} />
    </section>
  );
}

function Age(span: { startedAt: string; endedAt: string | null }) {
  return <small>{took(span, useNow())}</small>;
}

function BackfillActions({ dag, backfill }: BackfillProps) {
  if (!isActive(backfill) || backfill.cancelling) return null;
  const change = (action: 'pause' | 'resume' | 'cancel') => () => call('changeBackfill', { dag: dag.id, action });
  const paused = backfill.state === 'paused';
  const { running, pending } = backfill.counts;
  return (
    <div class="buttons end">
      <Action label={paused ? 'Resume backfill' : 'Pause backfill'} act={change(paused ? 'resume' : 'pause')} />
      <Action label="Cancel backfill" question={`Cancel the backfill of ${dag.id}?`} danger act={change('cancel')}>
        <p>
          This stops the jobs of {plural(running, 'run')} under way and drops {plural(pending, 'date')} not yet begun.
          It cannot be resumed.
        </p>
      </Action>
    </div>
  );
}
