import { useRef, useState } from 'preact/hooks';
import type { DagSummary } from '../../client/client.js';
import type { BackfillDocument } from '../../model/backfill/documents.js';
import type { Reprocess } from '../../model/format/records.js';
import { LIMITS } from '../../model/limits.js';
import type { Input } from '../calls.js';
import { call, useWork } from './api.js';
import { Dates, kindOf } from './backfill-dates.js';
import { Action } from './dialog.js';
import { countEach, plural } from './format.js';
import { useParams } from './params.js';
import { Problem } from './parts.js';

const REPROCESS: Record<Reprocess, string> = {
  none: 'Skip them',
  failed: 'Run failed and cancelled ones again',
  completed: 'Rerun all that are over',
};

interface Previewed {
  request: Input<'createBackfill'>;
  plan: BackfillDocument;
}

function readForm(form: HTMLFormElement) {
  const data = new FormData(form);
  return {
    from: String(data.get('from')),
    to: String(data.get('to')),
    reprocess: data.get('reprocess') as Reprocess,
    maxActiveRuns: Number(data.get('maxActiveRuns')) || undefined,
    backwards: data.has('backwards'),
    paused: data.has('paused'),
    skip: data.getAll('skip').map(String),
  };
}

/** A backfill is started from its preview, and any edit takes the preview away. */
export function BackfillForm({ dag }: { dag: DagSummary }) {
  const work = useWork();
  const params = useParams(dag.params);
  const [previewed, setPreviewed] = useState<Previewed>();
  const edits = useRef(0);

  const edited = () => {
    edits.current++;
    setPreviewed(undefined);
  };
  async function preview(form: HTMLFormElement) {
    const asked = edits.current;
    const request = { dag: dag.id, ...readForm(form), params: params.read() };
    const plan = await call('previewBackfill', request);
    if (asked === edits.current) setPreviewed({ request: { ...request, requestId: crypto.randomUUID() }, plan });
  }

  return (
    <section class="card panel" aria-label="New backfill">
      <h2>New backfill</h2>
      <form
        onInput={edited}
        onSubmit={(event) => {
          event.preventDefault();
          work.perform(() => preview(event.currentTarget));
        }}
      >
        <div class="fields">
          <label>
            <span>
              From <small>in {dag.timeZone}</small>
            </span>
            <input name="from" placeholder="YYYY-MM-DD" required />
          </label>
          <label>
            <span>
              To <small>included</small>
            </span>
            <input name="to" placeholder="YYYY-MM-DD" required />
          </label>
          <label>
            Dates that have a run
            <select name="reprocess">
              {Object.entries(REPROCESS).map(([value, label]) => (
                <option key={value} value={value}>
                  {label}
                </option>
              ))}
            </select>
          </label>
          <label>
            Runs at once
            <input
              name="maxActiveRuns"
              type="number"
              min={1}
              max={LIMITS.activeRuns}
              placeholder={`${dag.maxActiveRuns}`}
            />
          </label>
        </div>
        {params.fields}
        <fieldset class="choices">
          <legend>Tasks to leave out</legend>
          {dag.tasks.map(({ id }) => (
            <label key={id}>
              <input type="checkbox" name="skip" value={id} /> {id}
            </label>
          ))}
        </fieldset>
        <fieldset class="choices">
          <legend>Options</legend>
          <label>
            <input type="checkbox" name="backwards" /> Newest date first
          </label>
          <label>
            <input type="checkbox" name="paused" /> Start paused
          </label>
        </fieldset>
        <div class="buttons">
          <button type="submit" class={previewed ? undefined : 'primary'} aria-disabled={work.busy}>
            Preview
          </button>
          <small role="status">{previewed ? 'Nothing has been started yet.' : 'A preview starts nothing.'}</small>
        </div>
      </form>
      <Problem role="alert" error={work.error} />
      {previewed && <Preview dag={dag} {...previewed} />}
    </section>
  );
}

function Preview({ dag, request, plan }: Previewed & { dag: DagSummary }) {
  const counts = countEach(plan.dates.map(kindOf));
  const [rerun, continued] = [counts['to rerun'] ?? 0, counts['to continue'] ?? 0];
  return (
    <>
      <div class="heading preview">
        <h2>Preview: {plural(plan.counts.pending, 'run')}</h2>
        <Action
          label="Start backfill"
          question={rerun + continued > 0 ? 'Repeat jobs that have already run?' : undefined}
          primary
          danger={rerun > 0}
          act={() => call('createBackfill', request)}
        >
          {rerun > 0 && <p>In {plural(rerun, 'run')}, every task starts a new job, even one that has succeeded.</p>}
          {continued > 0 && <p>In {plural(continued, 'run')}, the tasks that did not succeed run again.</p>}
        </Action>
      </div>
      {plan.note && <p>{plan.note}</p>}
      <Dates dag={dag} dates={plan.dates} counts={counts} />
    </>
  );
}
