import type { ComponentChildren } from 'preact';
import { useId, useLayoutEffect, useRef, useState } from 'preact/hooks';
import { useWork } from './api.js';
import { Problem } from './parts.js';

interface DialogProps {
  title: string;
  /** The label of the button that goes ahead. */
  verb: string;
  danger?: boolean;
  work: ReturnType<typeof useWork>;
  onSubmit(): Promise<unknown>;
  onClose(): void;
  children: ComponentChildren;
}

/** A modal form. The focus starts on "Back", so that a stray Enter changes nothing, unless a field asks for it. */
export function Dialog({ title, verb, danger, work, onSubmit, onClose, children }: DialogProps) {
  const dialog = useRef<HTMLDialogElement>(null);
  const titleId = useId();
  useLayoutEffect(() => {
    const element = dialog.current;
    element?.showModal();
    // Closing, unlike removing, gives the focus back.
    return () => element?.close();
  }, []);
  const leave = (event: Event) => {
    event.preventDefault();
    work.clear();
    onClose();
  };
  const submit = (event: Event) => {
    event.preventDefault();
    work.perform(onSubmit);
  };
  return (
    <dialog ref={dialog} aria-labelledby={titleId} onCancel={leave}>
      <form onSubmit={submit}>
        <h2 id={titleId}>{title}</h2>
        {children}
        <Problem role="alert" error={work.error} />
        <div class="buttons end">
          <button type="button" autofocus onClick={leave}>
            Back
          </button>
          <button type="submit" class={danger ? 'danger' : 'primary'} aria-disabled={work.busy}>
            {verb}
          </button>
        </div>
      </form>
    </dialog>
  );
}

interface ActionProps {
  label: string;
  /** If given, it is asked first, with the children as its explanation. */
  question?: string;
  primary?: boolean;
  danger?: boolean;
  act(): Promise<unknown>;
  children?: ComponentChildren;
}

export function Action({ label, question, primary, danger, act, children }: ActionProps) {
  const [asking, setAsking] = useState(false);
  const work = useWork();
  const button = useRef<HTMLButtonElement>(null);
  useLayoutEffect(() => {
    const around = button.current?.closest<HTMLElement>('[tabindex="-1"]');
    // An action often does away with its own button. The keyboard then carries on from the same part of the page.
    return () =>
      queueMicrotask(() => {
        if (document.activeElement === document.body) around?.focus({ preventScroll: true });
      });
  }, []);
  const close = () => setAsking(false);
  return (
    <>
      <button
        ref={button}
        type="button"
        class={primary ? 'primary' : undefined}
        aria-disabled={work.busy}
        onClick={() => (question ? setAsking(true) : work.perform(act))}
      >
        {label}
      </button>
      {(asking || work.error) && (
        <Dialog
          title={question ?? `${label} failed`}
          verb={question ? label : 'Try again'}
          danger={danger}
          work={work}
          onSubmit={() => act().then(close)}
          onClose={close}
        >
          {children}
        </Dialog>
      )}
    </>
  );
}
