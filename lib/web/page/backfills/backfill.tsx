import { useLayoutEffect } from 'preact/hooks';
import type { BackfillDocument, BackfillSummary } from '../../../model/backfill/documents.js';
import { countsByKind } from '../../../model/backfill/kinds.js';
import { isActive } from '../../../model/run/states.js';
import { MINUTE, SECOND } from '../../../model/time/time.js';
import type { DagSummary } from '../../../operations/queries/listings.js';
import { Act, Ask } from '../actions/buttons.js';
import { CancelBackfillDialog } from '../actions/cancel.js';
import { act, type Live, useLive, useNow } from '../api.js';
import { durationOf, localRange, localTime, number, plural } from '../format.js';
import { ExecutionFact, Fact, JsonSection, Loaded, useMayAct, Warning } from '../parts.js';
import { Remedies } from '../remedies.js';
import { amend, href, type Route } from '../route.js';
import { State } from '../state.js';
import { useStore } from '../store.js';
import { Dates } from './dates.js';
import { draftOf, draftOfFailed, EMPTY_DRAFT } from './draft.js';
import { BackfillForm } from './form.js';
import { BackfillList } from './list.js';

interface BackfillProps {
  dag: DagSummary;
  backfill: BackfillSummary;
}

const stateOf = ({ state, cancelling }: BackfillSummary) => (cancelling ? 'cancelling' : state);
const doneOf = ({ total, counts, neverStarted }: BackfillSummary) =>
  total - counts.pending - counts.running - neverStarted;

export function BackfillLink({ dag: { id, backfill } }: { dag: Pick<DagSummary, 'id' | 'backfill'> }) {
  if (!backfill || !isActive(backfill)) return null;
  return (
    <a class="tag" href={href({ dag: id, view: 'backfill' })}>
      Backfill {stateOf(backfill)} {number(doneOf(backfill))}/{number(backfill.total)}
    </a>
  );
}

export function BackfillView({ dag, route: { from, to, id } }: { dag: DagSummary; route: Route }) {
  const { backfill } = dag;
  const store = draftOf(dag.id);
  const draft = useStore(store);
  const mayCreate = useMayAct() && dag.schedule !== null;
  useLayoutEffect(() => {
    if (!backfill && !draft) store.set(EMPTY_DRAFT);
  }, []);
  // The range leaves the address, so that Back does not undo the user's edits, and the link works a second time.
  useLayoutEffect(() => {
    if (!from || !to) return;
    store.set(draftOfFailed(dag, from, to));
    amend({ from: undefined, to: undefined });
  }, [from, to]);
  return (
    <div class="stack" tabIndex={-1}>
      {!dag.schedule && <p class="card empty">This dag has no schedule, so it has no dates to backfill.</p>}
      {dag.schedule && !mayCreate && !backfill && <p class="card empty">This dag has had no backfill.</p>}
      {mayCreate && backfill && (draft || !isActive(backfill)) && (
        <div class="buttons">
          <button
            type="button"
            aria-expanded={Boolean(draft)}
            onClick={() => store.set(draft ? undefined : EMPTY_DRAFT)}
          >
            {draft ? 'Close the form' : 'New backfill'}
          </button>
          {isActive(backfill) && <small>Another backfill has been started, below. A dag has one at a time.</small>}
        </div>
      )}
      {mayCreate && draft && <BackfillForm dag={dag} draft={draft} />}
      {backfill &&
        (id && id !== backfill.id ? (
          <Earlier key={id} dag={dag} id={id} />
        ) : (
          <Latest key={backfill.id} dag={dag} backfill={backfill} />
        ))}
      {backfill && <BackfillList key={`${backfill.id} ${backfill.state}`} dag={dag} shown={id ?? backfill.id} />}
    </div>
  );
}

/** The counts come with the dag. The list has every date, and reads a row for each that is over, so it can be slow. */
function listingInterval(backfill: BackfillSummary): number {
  if (!isActive(backfill)) return 10 * MINUTE;
  return Math.max(2 * SECOND, backfill.total, Math.floor(doneOf(backfill) / 100) * SECOND);
}

const HOLDUPS_SHOWN = 5;

function Latest({ dag, backfill }: BackfillProps) {
  const live = useLive('backfill', { dag: dag.id, id: backfill.id }, listingInterval(backfill));
  return <Progress {...{ dag, backfill, live }} title={isActive(backfill) ? 'Active backfill' : 'Latest backfill'} />;
}

function Earlier({ dag, id }: { dag: DagSummary; id: string }) {
  const live = useLive('backfill', { dag: dag.id, id }, 10 * MINUTE);
  return (
    <Loaded live={live}>{(backfill) => <Progress {...{ dag, backfill, live }} title="Earlier backfill" />}</Loaded>
  );
}

function Progress({ dag, backfill, live, title }: BackfillProps & { live: Live<BackfillDocument>; title: string }) {
  const { id, total, neverStarted, createdAt, endedAt } = backfill;
  const counts = countsByKind(backfill);
  const open = backfill.cancelling ? (live.data?.dates.filter(({ state }) => state === 'running') ?? []) : [];
  return (
    <section class="card panel" aria-label="Backfill" tabIndex={-1}>
      <div class="heading">
        <h2>{title}</h2>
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
      {open.slice(0, HOLDUPS_SHOWN).map(({ logicalDate }) => (
        <Holdup key={logicalDate} dag={dag} date={logicalDate} />
      ))}
      <dl class="wide">
        <Fact name="Done">
          {number(doneOf(backfill))} of {plural(total, 'date')}
          {neverStarted > 0 && `; ${number(neverStarted)} never started`}
        </Fact>
        <Fact name="Range">
          {localRange(backfill, dag.timeZone)} {backfill.backwards && <small>newest first</small>}
        </Fact>
        <Fact name="Created">
          {localTime(createdAt, dag.timeZone)} <Age startedAt={createdAt} endedAt={endedAt} />
        </Fact>
        <Fact name="Reprocess">{backfill.reprocess}</Fact>
        <Fact name="Runs at once">{backfill.maxActiveRuns}</Fact>
        <Fact name="Left out">{backfill.skip.join(', ')}</Fact>
        <Fact name="Note">
          {backfill.note && (
            <>
              {backfill.note}
              <Remedies of={backfill} />
            </>
          )}
        </Fact>
        <ExecutionFact arn={backfill.execution} />
      </dl>
      <Loaded live={live}>{({ dates }) => <Dates dag={dag} id={`${id}`} dates={dates} />}</Loaded>
      <JsonSection title="Params" value={backfill.params} />
    </section>
  );
}

/** Why a run of a backfill that is being cancelled is not over yet. */
function Holdup({ dag, date }: { dag: DagSummary; date: string }) {
  const tasks = useLive('runWithGraph', { dag: dag.id, date }).data?.tasks ?? {};
  return Object.entries(tasks)
    .filter(([, { state }]) => state === 'running')
    .map(([task, { waiting }]) => (
      <Warning key={task}>
        <a href={href({ dag: dag.id, run: date, task })}>
          {task}, {localTime(date, dag.timeZone)}
        </a>
        : {waiting?.message ?? 'Its job has not stopped yet.'}
      </Warning>
    ));
}

function Age(span: { startedAt: string; endedAt: string | null }) {
  return <small>{durationOf(span, useNow())}</small>;
}

function BackfillActions({ dag, backfill }: BackfillProps) {
  if (!isActive(backfill) || backfill.cancelling) return null;
  const [label, action] =
    backfill.state === 'paused' ? (['Resume backfill', 'resume'] as const) : (['Pause backfill', 'pause'] as const);
  return (
    <div class="buttons end">
      <Act label={label} act={() => act('changeBackfill', { dag: dag.id, id: backfill.id, action })} />
      <Ask label="Cancel backfill">
        <CancelBackfillDialog backfill={backfill} timeZone={dag.timeZone} />
      </Ask>
    </div>
  );
}
