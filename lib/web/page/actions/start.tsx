import { useRef, useState } from 'preact/hooks';
import { errorInfo } from '../../../model/errors.js';
import type { StartPlan } from '../../../model/format/plans.js';
import { type JsonObject, own } from '../../../model/json.js';
import { isOver } from '../../../model/run/states.js';
import type { DagSummary } from '../../../operations/queries/listings.js';
import type { Input } from '../../calls.js';
import { actOnce, call, hadNoEffect } from '../api.js';
import { type NamedRun, runTitle } from '../format.js';
import { JsonSection, Warning } from '../parts.js';
import { go } from '../route.js';
import { storesByKey } from '../store.js';
import { ask, Dialog, useClose } from './dialog.js';
import { anyRequired, ParamFields, paramTexts, readParams } from './params.js';
import { doesAnything, PlannedTasks, usePlan } from './plan.js';

type Startable = Pick<DagSummary, 'id' | 'timeZone' | 'params' | 'paramRules'>;

interface Start {
  params?: JsonObject;
  rerun?: boolean;
  rerunFrom?: string;
}

/** How a start says which run it is for. */
type Target = Pick<Input<'startRun'>, 'date' | 'key' | 'at'>;

/** A run that exists keeps its params and refuses others, so they are given only if the run turns out to lack one. */
function previewStart(dag: Startable, start: Target & Start): Promise<StartPlan> {
  return call('previewStart', { dag: dag.id, ...start }).catch((error) => {
    if (errorInfo(error).name !== 'InvalidParams') throw error;
    return call('previewStart', { dag: dag.id, ...start, params: anyRequired(dag) });
  });
}

async function send(plan: StartPlan, target: Target, start: Start): Promise<string> {
  return (await actOnce(plan, 'startRun', { dag: plan.dag, ...target, ...start, plan: plan.digest })).runId;
}

/** What was typed, fixed to the plan's instant. With no date that is `at`: a `date` would join another's run. */
function targetOf({ runId, logicalDate }: StartPlan, { date, key }: Target): Target {
  if (date === undefined) return { key, at: logicalDate };
  return key === undefined ? { date: runId } : { key, date: logicalDate };
}

/** By dag: the date that the page shows, while it has no run. Run then means that date, whichever button opens it. */
export const missingDateOf = storesByKey('');

/**
 * A start with no date and no key is always a new run. So if its reply is lost and the dialog is closed or the page
 * reloaded, the next dialog must say so. The mark is set before the request, since a reload may come before its end.
 */
const doubtAbout = (dag: Startable) => `relatch:unanswered-start:${dag.id}`;

/** Run: a date, a key and params. It asks again unless that makes a new run about which there is nothing to say. */
export function RunDialog({ dag }: { dag: Startable }) {
  const close = useClose();
  const [typed, setTyped] = useState({ date: missingDateOf(dag.id).value, key: '' });
  const [texts, setTexts] = useState(() => paramTexts(dag));
  /** A start whose reply was lost. Until the date or key is edited, Run means that run and not a later "now". */
  const unanswered = useRef<{ typed: typeof typed; plan: StartPlan }>(undefined);

  const [isEarlierInDoubt] = useState(() => sessionStorage.getItem(doubtAbout(dag)) !== null);

  function show(runId: string) {
    sessionStorage.removeItem(doubtAbout(dag));
    close();
    go({ dag: dag.id, run: runId });
  }
  async function start() {
    const params = readParams(dag, texts);
    const asked = { date: typed.date.trim() || undefined, key: typed.key.trim() || undefined };
    const lost = unanswered.current?.typed === typed ? unanswered.current.plan : undefined;
    const plan = lost ?? (await previewStart(dag, asked));
    const target = targetOf(plan, asked);
    if (plan.existing || plan.warnings.length > 0) {
      const run = { ...plan, key: asked.key };
      ask(<StartDialog {...{ dag, run, target }} first={plan} typedParams={params} onDone={show} />);
      return 'stay';
    }
    unanswered.current = { typed, plan };
    if (!asked.date && !asked.key) sessionStorage.setItem(doubtAbout(dag), plan.runId);
    return send(plan, target, { params }).then(show, (error) => {
      if (!hadNoEffect(error)) throw error;
      unanswered.current = undefined;
      if (!isEarlierInDoubt) sessionStorage.removeItem(doubtAbout(dag));
      throw error;
    });
  }

  return (
    <Dialog title={`Run ${dag.id}`} verb="Run" onSubmit={start}>
      {isEarlierInDoubt && (
        <Warning>
          Your last start got no answer, and may have made a run. Look at the latest runs before you start another.
        </Warning>
      )}
      <label>
        <span>
          Logical date <small>in {dag.timeZone}; empty for a new run now</small>
        </span>
        <input
          autofocus
          value={typed.date}
          placeholder="YYYY-MM-DD or YYYY-MM-DD hh:mm"
          onInput={({ currentTarget }) => setTyped({ ...typed, date: currentTarget.value })}
        />
      </label>
      <label>
        <span>
          Key <small>optional; each key has one run of its own</small>
        </span>
        <input value={typed.key} onInput={({ currentTarget }) => setTyped({ ...typed, key: currentTarget.value })} />
      </label>
      <ParamFields dag={dag} texts={texts} onChange={setTexts} />
    </Dialog>
  );
}

interface StartProps {
  dag: Startable;
  run: NamedRun;
  /** Default: the run's id. */
  target?: Target;
  onDone?(runId: string): void;
}

interface StartDialogProps extends StartProps {
  rerunFrom?: string;
  /** From the Run dialog: the plan that it read, and the params in its fields. */
  first?: StartPlan;
  typedParams?: JsonObject;
}

const isOpen = (plan?: StartPlan) => Boolean(plan?.existing && !isOver(plan.existing));

function AlreadyOpen() {
  return <p>The run is already queued or running, so there is nothing to start.</p>;
}

/** Continue, Rerun from here, and the question that Run asks. A run that exists keeps its params. */
export function StartDialog(props: StartDialogProps) {
  const { dag, run, target = { date: run.runId }, rerunFrom, first, typedParams, onDone } = props;
  const close = useClose();
  const { plan, waiting, carryOut } = usePlan(() => previewStart(dag, { ...target, rerunFrom }), first);
  const time = runTitle(run, dag.timeZone);
  const isNew = plan?.existing === null;
  const [verb, title] = rerunFrom
    ? ['Rerun from here', `Rerun from ${rerunFrom} in the run of ${time}?`]
    : isNew
      ? ['Run', `Run ${dag.id} for ${time}?`]
      : [
          'Continue',
          typedParams && plan ? `${time} already has a ${plan.existing} run` : `Continue the run of ${time}?`,
        ];

  if (isOpen(plan)) {
    return (
      <Dialog title={title} verb={onDone && 'Show the run'} onSubmit={async () => onDone?.(run.runId)}>
        <AlreadyOpen />
      </Dialog>
    );
  }
  const rerunInstead = () => {
    close();
    ask(<RerunDialog {...{ dag, run, target }} params={typedParams ?? {}} onDone={onDone} />);
  };
  return (
    <Dialog
      title={title}
      verb={plan?.existing === 'succeeded' && !doesAnything(plan) ? undefined : verb}
      danger={rerunFrom !== undefined}
      ready={plan !== undefined}
      otherwise={
        typedParams &&
        !isNew && (
          <button type="button" onClick={rerunInstead}>
            Rerun instead
          </button>
        )
      }
      onSubmit={() =>
        carryOut((plan) => send(plan, target, isNew ? { params: typedParams } : { rerunFrom }).then(onDone))
      }
    >
      {waiting}
      {plan && typedParams && !isNew && <KeptParams kept={plan.params} typed={typedParams} />}
      {plan && <PlannedTasks plan={plan} />}
      {plan && <JsonSection title="Params" value={isNew && typedParams ? typedParams : plan.params} />}
    </Dialog>
  );
}

function KeptParams({ kept, typed }: { kept: JsonObject; typed: JsonObject }) {
  const differences = Object.keys(typed).flatMap((name) => {
    const [stays, given] = [kept, typed].map((params) => JSON.stringify(own(params, name)));
    return stays === given ? [] : [`${name} stays ${stays}, not ${given}`];
  });
  if (differences.length === 0) return null;
  return <Warning>Continuing keeps the run's params: {differences.join('; ')}. To use yours, rerun instead.</Warning>;
}

export function RerunDialog(props: StartProps & { params: JsonObject }) {
  const { dag, run, target = { date: run.runId }, params, onDone } = props;
  const [texts, setTexts] = useState(() => paramTexts(dag, params));
  const { plan, waiting, carryOut } = usePlan(() => previewStart(dag, { ...target, rerun: true }));
  const rerun = async (plan: StartPlan) =>
    send(plan, target, { rerun: true, params: readParams(dag, texts) }).then(onDone);
  return (
    <Dialog
      title={`Rerun the run of ${runTitle(run, dag.timeZone)}?`}
      verb={isOpen(plan) ? undefined : 'Rerun'}
      danger
      ready={plan !== undefined}
      onSubmit={() => carryOut(rerun)}
    >
      {waiting}
      {plan && (isOpen(plan) ? <AlreadyOpen /> : <PlannedTasks plan={plan} />)}
      <ParamFields dag={dag} texts={texts} onChange={setTexts} />
    </Dialog>
  );
}
