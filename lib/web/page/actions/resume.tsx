import { useState } from 'preact/hooks';
import { act, call } from '../api.js';
import { plural } from '../format.js';
import { ask, Dialog } from './dialog.js';

interface Resumable {
  id: string;
  timeZone: string;
}

const countRuns = async (dag: Resumable, from?: string) =>
  (await call('resume', { dag: dag.id, from, dryRun: true })).runs ?? 0;

/** Resumes a dag at once, unless it has several runs to catch up. */
export async function resumeOrAsk(dag: Resumable): Promise<unknown> {
  const runs = await countRuns(dag);
  if (runs > 1) return ask(<ResumeDialog dag={dag} runs={runs} />);
  return act('resume', { dag: dag.id });
}

function ResumeDialog({ dag, runs }: { dag: Resumable; runs: number }) {
  const [typed, setTyped] = useState('');
  const [counted, setCounted] = useState({ typed, runs });
  const isCounted = counted.typed === typed;

  async function goAhead() {
    const from = typed.trim() || undefined;
    if (isCounted) return act('resume', { dag: dag.id, from });
    setCounted({ typed, runs: await countRuns(dag, from) });
    return 'stay';
  }
  return (
    <Dialog title={`Resume ${dag.id}?`} verb={isCounted ? 'Resume' : 'Count the runs'} onSubmit={goAhead}>
      <label>
        <span>
          From <small>a date in {dag.timeZone}; empty for all missed ticks</small>
        </span>
        <input value={typed} onInput={(event) => setTyped(event.currentTarget.value)} />
      </label>
      <p role="status">{isCounted && `This starts ${plural(counted.runs, 'run')} for past ticks.`}</p>
    </Dialog>
  );
}
