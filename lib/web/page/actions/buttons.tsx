import type { ComponentChildren } from 'preact';
import { useState } from 'preact/hooks';
import { errorInfo } from '../../../model/errors.js';
import { useWork } from '../api.js';
import { useMayAct } from '../parts.js';
import { ask, Dialog, ignoreSecondClick } from './dialog.js';

// Every action begins with one of these two buttons, and a reader gets neither.

/** A button that opens its child, a dialog. */
export function Ask({ label, primary, children }: { label: string; primary?: boolean; children: ComponentChildren }) {
  if (!useMayAct()) return null;
  return (
    <button
      type="button"
      class={primary ? 'primary' : undefined}
      onClickCapture={ignoreSecondClick}
      onClick={() => ask(children)}
    >
      {label}
    </button>
  );
}

/** Longer than a double click, whose second half would press the Resume that has taken the place of Pause. */
const REST_MS = 700;

/** A button that acts without a question. After a failure, "Try again" repeats the act that was pressed. */
export function Act({ label, act }: { label: string; act(): Promise<unknown> }) {
  const work = useWork();
  const [resting, setResting] = useState(false);
  const busy = work.busy || resting;
  if (!useMayAct()) return null;
  function press() {
    if (busy) return;
    setResting(true);
    setTimeout(() => setResting(false), REST_MS);
    work.perform(() =>
      act().catch((error) =>
        ask(<Dialog title={`${label} failed`} verb="Try again" error={errorInfo(error)} onSubmit={act} />),
      ),
    );
  }
  return (
    <button type="button" aria-disabled={busy} onClickCapture={ignoreSecondClick} onClick={press}>
      {label}
    </button>
  );
}
