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
  const latest = useRef(moves);
  latest.current = moves;
  const lastMove = useRef<Promise<unknown>>(Promise.resolve());

  useLayoutEffect(() => {
    function onKeyDown(event: KeyboardEvent) {
      const { target, key, altKey, ctrlKey, metaKey } = event;
      movedByKey.current = false;
      if (!own(moves, key) || altKey || ctrlKey || metaKey || !(target instanceof Node)) return;
      // After Back or a reload, the focus is on something around the box.
      if (!box.current?.contains(target) && !target.contains(box.current)) return;
      event.preventDefault();
      // A move may have to ask for the next run, and the key after it must start from where that one ends.
      lastMove.current = lastMove.current.then(async () => {
        movedByKey.current = true;
        await own(latest.current, key)?.();
        await new Promise((drawn) => setTimeout(drawn));
      });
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
    if (shown.current === selection || !revealIn(box.current)) return;
    shown.current = selection;
    if (movedByKey.current || box.current?.contains(document.activeElement)) current?.focus({ preventScroll: true });
    movedByKey.current = false;
  });
}

/** Scrolls to the link with `data-reveal`, or else to the selected one. False if neither has been drawn. */
export function revealIn(box: HTMLElement | null): boolean {
  const link = box?.querySelector('[data-reveal="true"]') ?? box?.querySelector('[aria-current="true"]');
  link?.scrollIntoView({ block: 'nearest', inline: 'nearest' });
  return Boolean(link);
}

/** The task that a person who opens a run wants to see. */
export function taskToSee(states: Record<string, string>): string | undefined {
  const first = (wanted: string) => Object.keys(states).find((id) => states[id] === wanted);
  return first('failed') ?? first('running');
}
