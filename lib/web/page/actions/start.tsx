import { useRef, useState } from 'preact/hooks';
import type { DagSummary } from '../../../client/client.js';
import type { StartPlan } from '../../../model/format/plans.js';
import { type JsonObject, own } from '../../../model/json.js';
import { isOver } from '../../../model/run/states.js';
import { call, callOnce, hadNoEffect } from '../api.js';
import { localTime } from '../format.js';
import { JsonSection, Warning } from '../parts.js';
import { go } from '../route.js';
import { ask, Dialog, useClose } from './dialog.js';
import { ParamFields, paramTexts, readParams } from './params.js';
import { doesAnything, PlannedTasks, usePlan } from './plan.js';

type Startable = Pick<DagSummary, 'id' | 'timeZone' | 'params'>;

interface Start {
  params?: JsonObject;
  rerun?: boolean;
  rerunFrom?: string;
}

function send({ dag, logicalDate, digest }: StartPlan, start: Start) {
  return callOnce('startRun', { dag, date: logicalDate, ...start, plan: digest });
}

/** Run: a date and params. It asks again unless that makes a new run about which there is nothing to say. */
export function RunDialog({ dag }: { dag: Startable }) {
  const close = useClose();
  const [typed, setTyped] = useState('');
  const [texts, setTexts] = useState(() => paramTexts(dag.params));
  /** A start whose reply was lost. Until the date is edited, Run means that run and not a later "now". */
  const unanswered = useRef<{ typed: string; plan: StartPlan }>(undefined);

  async function start() {
    const params = readParams(dag.params, texts);
    const lost = unanswered.current?.typed === typed ? unanswered.current.plan : undefined;
    const plan = lost ?? (await call('previewStart', { dag: dag.id, date: typed.trim() || undefined }));
    const show = () => {
      close();
      go({ dag: dag.id, run: plan.logicalDate });
    };
    if (plan.existing || plan.warnings.length > 0) {
      ask(<StartDialog dag={dag} date={plan.logicalDate} first={plan} typedParams={params} onDone={show} />);
      return 'stay';
    }
    unanswered.current = { typed, plan };
    await send(plan, { params }).catch((error) => {
      if (hadNoEffect(error)) unanswered.current = undefined;
      throw error;
    });
    return show();
  }

  return (
    <Dialog title={`Run ${dag.id}`} verb="Run" onSubmit={start}>
      <label>
        <span>
          Logical date <small>in {dag.timeZone}; empty for now</small>
        </span>
        <input
          autofocus
          value={typed}
          placeholder="YYYY-MM-DD or YYYY-MM-DD hh:mm"
          onInput={({ currentTarget }) => setTyped(currentTarget.value)}
        />
      </label>
      <ParamFields declared={dag.params} texts={texts} onChange={setTexts} />
    </Dialog>
  );
}

interface StartProps {
  dag: Startable;
  date: string;
  onDone?(): void;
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
export function StartDialog({ dag, date, rerunFrom, first, typedParams, onDone }: StartDialogProps) {
  const close = useClose();
  const { plan, waiting, carryOut } = usePlan(() => call('previewStart', { dag: dag.id, date, rerunFrom }), first);
  const time = localTime(date, dag.timeZone);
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
      <Dialog title={title} verb={onDone && 'Show the run'} onSubmit={async () => onDone?.()}>
        <AlreadyOpen />
      </Dialog>
    );
  }
  const rerunInstead = () => {
    close();
    ask(<RerunDialog dag={dag} date={date} params={typedParams ?? {}} onDone={onDone} />);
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
      onSubmit={() => carryOut((plan) => send(plan, isNew ? { params: typedParams } : { rerunFrom }).then(onDone))}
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

export function RerunDialog({ dag, date, params, onDone }: StartProps & { params: JsonObject }) {
  const [texts, setTexts] = useState(() => paramTexts(dag.params, params));
  const { plan, waiting, carryOut } = usePlan(() => call('previewStart', { dag: dag.id, date, rerun: true }));
  const rerun = async (plan: StartPlan) =>
    send(plan, { rerun: true, params: readParams(dag.params, texts) }).then(onDone);
  return (
    <Dialog
      title={`Rerun the run of ${localTime(date, dag.timeZone)}?`}
      verb={isOpen(plan) ? undefined : 'Rerun'}
      danger
      ready={plan !== undefined}
      onSubmit={() => carryOut(rerun)}
    >
      {waiting}
      {plan && (isOpen(plan) ? <AlreadyOpen /> : <PlannedTasks plan={plan} />)}
      <ParamFields declared={dag.params} texts={texts} onChange={setTexts} />
    </Dialog>
  );
}
