import { errorInfo } from '../../../model/errors.js';
import type { Reprocess } from '../../../model/format/backfill-record.js';
import { own } from '../../../model/json.js';
import { LIMITS } from '../../../model/limits.js';
import type { DagSummary } from '../../../operations/queries/listings.js';
import { ParamFields, type ParamTexts, paramTexts, readParams } from '../actions/params.js';
import { call, useWork } from '../api.js';
import { RevealedProblem } from '../parts.js';
import { type Draft, draftOf, type Fields } from './draft.js';
import { PreviewedBackfill } from './preview.js';

const REPROCESS: Record<Reprocess, string> = {
  none: 'Skip them',
  failed: 'Run the failed or cancelled',
  completed: 'Rerun all that are over',
};

const OPTIONS = [
  ['backwards', 'Newest date first'],
  ['paused', 'Start paused'],
] as const;

/** A backfill is started from its preview, and any edit takes the preview away. */
export function BackfillForm({ dag, draft: { fields, preview, error } }: { dag: DagSummary; draft: Draft }) {
  const work = useWork();
  const store = draftOf(dag.id);
  // A deployment may have changed the params since the form was filled in.
  const typed = Object.entries(paramTexts(dag)).map(([name, text]) => [name, own(fields.params ?? {}, name) ?? text]);
  const texts: ParamTexts = Object.fromEntries(typed);
  const edit = (change: Partial<Fields>) => store.set({ fields: { ...fields, ...change } });
  const text = (name: 'from' | 'to' | 'maxActiveRuns') => ({
    value: fields[name],
    onInput: ({ currentTarget }: { currentTarget: HTMLInputElement }) => edit({ [name]: currentTarget.value }),
  });

  async function readPreview() {
    const maxActiveRuns = Number(fields.maxActiveRuns) || undefined;
    const request = { dag: dag.id, ...fields, maxActiveRuns, params: readParams(dag, texts) };
    return { preview: { request, plan: await call('previewBackfill', request) } };
  }
  async function showPreview() {
    const result = await readPreview().catch((error) => ({ error: errorInfo(error) }));
    if (store.value?.fields === fields) store.set({ fields, ...result });
  }
  const submit = (event: Event) => {
    event.preventDefault();
    work.perform(showPreview);
  };

  return (
    <section class="card panel" aria-label="New backfill" tabIndex={-1}>
      <h2>New backfill</h2>
      <form onSubmit={submit}>
        <div class="fields">
          <label>
            <span>
              From <small>in {dag.timeZone}</small>
            </span>
            <input {...text('from')} placeholder="YYYY-MM-DD" required />
          </label>
          <label>
            <span>
              To <small>included</small>
            </span>
            <input {...text('to')} placeholder="YYYY-MM-DD" required />
          </label>
          <label>
            Dates that have a run
            <select
              value={fields.reprocess}
              onInput={({ currentTarget }) => edit({ reprocess: currentTarget.value as Reprocess })}
            >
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
              {...text('maxActiveRuns')}
              type="number"
              min={1}
              max={LIMITS.activeRuns}
              placeholder={`${dag.maxActiveRuns}`}
            />
          </label>
        </div>
        <ParamFields dag={dag} texts={texts} onChange={(params) => edit({ params })} />
        <fieldset class="choices">
          <legend>Tasks to leave out</legend>
          {dag.tasks.map(({ id }) => (
            <Choice
              key={id}
              label={id}
              checked={fields.skip.includes(id)}
              onChange={(on) => edit({ skip: on ? [...fields.skip, id] : fields.skip.filter((other) => other !== id) })}
            />
          ))}
        </fieldset>
        <fieldset class="choices">
          <legend>Options</legend>
          {OPTIONS.map(([name, label]) => (
            <Choice key={name} label={label} checked={fields[name]} onChange={(on) => edit({ [name]: on })} />
          ))}
        </fieldset>
        <div class="buttons">
          <button type="submit" class={preview ? undefined : 'primary'} aria-disabled={work.busy}>
            Preview
          </button>
          <small>A preview starts nothing.</small>
        </div>
      </form>
      <RevealedProblem error={error} />
      {preview && <PreviewedBackfill dag={dag} {...preview} previewAgain={showPreview} />}
    </section>
  );
}

function Choice({ label, checked, onChange }: { label: string; checked: boolean; onChange(checked: boolean): void }) {
  return (
    <label>
      <input type="checkbox" checked={checked} onInput={({ currentTarget }) => onChange(currentTarget.checked)} />{' '}
      {label}
    </label>
  );
}
