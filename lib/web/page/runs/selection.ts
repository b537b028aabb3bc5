import type { RefObject } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';
import { own } from '../../../model/json.js';

/** What each key does to the selection, by the key's name. */
export type Moves = Record<string, () => unknown>;

/**
 * For the grid and the graph. Each is one tab stop, the link with `aria-current`, and keys move the selection. A new
 * `selection` is scrolled into view once it has been drawn, or the link with `data-reveal` if there is one; and if the
 * keyboard was here, the focus goes with it.
 */
export function useSelection(box: RefObject<HTMLElement | null>, selection: string, moves: Moves): void {
  const shown = useRef<string>(undefined);
  const movedByKey = useRef(false);

  useLayoutEffect(() => {
    function onKeyDown(event: KeyboardEvent) {
      const { target, key, altKey, ctrlKey, metaKey } = event;
      const move = own(moves, key);
      movedByKey.current = false;
      if (!move || altKey || ctrlKey || metaKey || !(target instanceof Node)) return;
      // After Back or a reload, the focus is on something around the box.
      if (!box.current?.contains(target) && !target.contains(box.current)) return;
      event.preventDefault();
      movedByKey.current = true;
      move();
    }
    // A key at the edge moves nothing, and must not pull the focus here at some later selection.
    function onPointerDown() {
      movedByKey.current = false;
    }
    const listening = new AbortController();
    document.addEventListener('keydown', onKeyDown, listening);
    document.addEventListener('pointerdown', onPointerDown, listening);
    return () => listening.abort();
  });

  useLayoutEffect(() => {
    const current = box.current?.querySelector<HTMLElement>('[aria-current="true"]');
    const revealed = box.current?.querySelector('[data-reveal="true"]') ?? current;
    if (!revealed || shown.current === selection) return;
    shown.current = selection;
    revealed.scrollIntoView({ block: 'nearest', inline: 'nearest' });
    if (movedByKey.current || box.current?.contains(document.activeElement)) current?.focus({ preventScroll: true });
    movedByKey.current = false;
  });
}

/** The task that a person who opens a run wants to see. */
export function taskToSee(states: Record<string, string>): string | undefined {
  const first = (wanted: string) => Object.keys(states).find((id) => states[id] === wanted);
  return first('failed') ?? first('running');
}
