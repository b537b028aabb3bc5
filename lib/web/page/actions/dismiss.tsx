import { useState } from 'preact/hooks';
import { LIMITS } from '../../../model/limits.js';
import { act } from '../api.js';
import { type NamedRun, runTitle } from '../format.js';
import { Dialog } from './dialog.js';

interface DismissProps {
  dag: { id: string; timeZone: string };
  run: NamedRun & { endedAt: string | null };
}

export function DismissDialog({ dag, run }: DismissProps) {
  const [note, setNote] = useState('');
  return (
    <Dialog
      title={`Dismiss the failure of ${dag.id} for ${runTitle(run, dag.timeZone)}?`}
      verb="Dismiss"
      onSubmit={() => act('dismiss', { dag: dag.id, date: run.runId, note, endedAt: run.endedAt ?? undefined })}
    >
      <p>
        It no longer asks for attention. The run stays failed, nothing starts, and what waits for it goes on waiting.
      </p>
      <label>
        <span>
          Note <small>optional</small>
        </span>
        <input
          value={note}
          maxLength={LIMITS.noteLength}
          onInput={({ currentTarget }) => setNote(currentTarget.value)}
        />
      </label>
    </Dialog>
  );
}
