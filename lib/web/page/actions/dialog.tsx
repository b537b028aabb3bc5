import { type ComponentChildren, createContext } from 'preact';
import { useContext, useId, useLayoutEffect, useRef } from 'preact/hooks';
import { type ErrorInfo, errorInfo } from '../../../model/errors.js';
import { useWork } from '../api.js';
import { Problem } from '../parts.js';
import { Store, useStore } from '../store.js';

// A dialog belongs to the user. It is kept here and not under its button, which the next reading may remove. It has
// the data with which it was opened, and what is typed into it ends with it.

const open = new Store<{ id: string; dialog: ComponentChildren }[]>([]);
const Closer = createContext(() => {});

/** Opens a dialog, above any that is open. */
export function ask(dialog: ComponentChildren): void {
  open.set([...open.value, { id: crypto.randomUUID(), dialog }]);
}

// Only Back and links fire this.
addEventListener('hashchange', () => open.set([]));

export function OpenDialogs() {
  return useStore(open).map(({ id, dialog }) => (
    <Closer.Provider key={id} value={() => open.set(open.value.filter((other) => other.id !== id))}>
      {dialog}
    </Closer.Provider>
  ));
}

/** The function that closes the dialog in which this is called. */
export function useClose(): () => void {
  return useContext(Closer);
}

/** The second click of a double click was aimed at whatever was there for the first. */
export function ignoreSecondClick(event: MouseEvent): void {
  if (event.detail < 2) return;
  event.preventDefault();
  event.stopPropagation();
}

interface DialogProps {
  title: string;
  /** The label of the button that goes ahead. Without one, there is only the way back. */
  verb?: string;
  danger?: boolean;
  /** False while it cannot yet say what it will do. */
  ready?: boolean;
  /** An error to open with. */
  error?: ErrorInfo;
  /** Another way ahead, beside the verb. */
  otherwise?: ComponentChildren;
  /** The dialog closes once this is done, unless it gives "stay". */
  onSubmit?(): Promise<unknown>;
  children?: ComponentChildren;
}

/** A modal form. The focus starts on "Back", so that a stray Enter changes nothing, unless a field asks for it. */
export function Dialog({ title, verb, danger, ready = true, error, otherwise, onSubmit, children }: DialogProps) {
  const dialog = useRef<HTMLDialogElement>(null);
  const titleId = useId();
  const work = useWork(error);
  const close = useClose();
  useLayoutEffect(() => {
    const element = dialog.current;
    element?.showModal();
    // Closing, unlike removing, gives the focus back.
    return () => element?.close();
  }, []);

  async function goAhead() {
    try {
      if ((await onSubmit?.()) !== 'stay') close();
    } catch (failure) {
      // The user left while the request was under way, and must still hear that it failed.
      if (!dialog.current?.open) ask(<Dialog title={`${verb} failed`} error={errorInfo(failure)} />);
      throw failure;
    }
  }
  const submit = (event: Event) => {
    event.preventDefault();
    if (ready && verb) work.perform(goAhead);
  };
  return (
    <dialog ref={dialog} aria-labelledby={titleId} onCancel={close}>
      <form onSubmit={submit} onInput={work.clear}>
        <h2 id={titleId}>{title}</h2>
        {children}
        <div class="foot">
          <Problem role="alert" error={work.error} />
          <div class="buttons end" onClickCapture={ignoreSecondClick}>
            <button type="button" autofocus onClick={close}>
              Back
            </button>
            {otherwise}
            {verb && (
              <button type="submit" class={danger ? 'danger' : 'primary'} aria-disabled={work.busy || !ready}>
                {verb}
              </button>
            )}
          </div>
        </div>
      </form>
    </dialog>
  );
}
