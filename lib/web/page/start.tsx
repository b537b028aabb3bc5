import { useState } from 'preact/hooks';
import type { DagSummary } from '../../client/client.js';
import type { RunDocument } from '../../model/run/documents.js';
import { isOver } from '../../model/run/states.js';
import { call, useWork } from './api.js';
import { Dialog } from './dialog.js';
import { localTime } from './format.js';
import { useParams } from './params.js';
import { Names } from './parts.js';
import { go, routeToRun } from './route.js';

/** The tasks that any start of this run goes back to. */
export function unfinishedTasks(run: RunDocument): string[] {
  return Object.entries(run.tasks)
    .filter(([, { state }]) => state !== 'succeeded' && state !== 'skipped')
    .map(([id]) => id);
}

export function Continuing({ run }: { run: RunDocument }) {
  return (
    <>
      <p>Tasks that succeeded are kept, and a job that is still running is rejoined. These tasks run:</p>
      <Names names={unfinishedTasks(run)} />
    </>
  );
}

export function StartButton({ dag, primary }: { dag: DagSummary; primary?: boolean }) {
  const [open, setOpen] = useState(false);
  return (
    <>
      <button type="button" class={primary ? 'primary' : undefined} onClick={() => setOpen(true)}>
        Run
      </button>
      {open && <StartDialog dag={dag} onClose={() => setOpen(false)} />}
    </>
  );
}

function StartDialog({ dag, onClose }: { dag: DagSummary; onClose(): void }) {
  const work = useWork();
  const params = useParams(dag.params);
  const [typed, setTyped] = useState('');
  const [unfinished, setUnfinished] = useState<RunDocument>();

  async function start(date: string) {
    const run = await call('startRun', { dag: dag.id, date, params: params.read() });
    onClose();
    go(routeToRun(dag, run.logicalDate));
  }

  /** A date whose run failed would repeat jobs, so that is asked first. */
  async function plan() {
    const request = { dag: dag.id, date: typed.trim() || undefined, params: params.read() };
    const { logicalDate, existing } = await call('planStart', request);
    if (existing?.state === 'succeeded') {
      const message = `The run of ${localTime(logicalDate, dag.timeZone)} has succeeded. To repeat it, use its Rerun.`;
      throw Object.assign(new Error(message), { name: 'Nothing to run' });
    }
    return existing && isOver(existing.state) ? setUnfinished(existing) : start(logicalDate);
  }

  if (unfinished) {
    const { logicalDate } = unfinished;
    return (
      <Dialog
        key="continue"
        title={`${localTime(logicalDate, dag.timeZone)} already has a ${unfinished.state} run`}
        verb="Continue"
        work={work}
        onSubmit={() => start(logicalDate)}
        onClose={() => setUnfinished(undefined)}
      >
        <Continuing run={unfinished} />
      </Dialog>
    );
  }
  return (
    <Dialog key="run" title={`Run ${dag.id}`} verb="Run" work={work} onSubmit={plan} onClose={onClose}>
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
      {params.fields}
    </Dialog>
  );
}
