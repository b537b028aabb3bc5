import type { ComponentChildren } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import { useSize } from '../size.js';
import { Legend } from '../state.js';
import { type Moves, revealIn, useSelection } from './selection.js';

/** A drawing opens whole if it can be read at that size, and otherwise at this zoom. */
const READABLE = 0.75;
const LARGEST = 2;
const STEP = 1.25;
/** A press that moves further than this many pixels is a drag, not a click. */
const SLIP = 4;

interface CanvasProps {
  width: number;
  height: number;
  selection: string;
  moves: Moves;
  /** Shown beside the zoom buttons. */
  tools: ComponentChildren;
  children: ComponentChildren;
}

/** A window on a drawing. Buttons, a pinch or Ctrl with the wheel zoom it; dragging or scrolling pans it. */
export function Canvas({ width, height, selection, moves, tools, children }: CanvasProps) {
  const room = useSize();
  const [chosen, choose] = useState<number | 'fit'>();
  const fit = Math.min(room.width / width, room.height / height, 1);
  const zoom = chosen === 'fit' ? fit : (chosen ?? Math.max(fit, READABLE));
  useSelection(room.box, selection, moves);

  /** The point of the drawing that stays under the same point of the window through a zoom. */
  const anchor = useRef<{ x: number; y: number; left: number; top: number; isAimed: boolean }>(undefined);
  const drawing = useRef<HTMLDivElement>(null);
  function zoomBy(factor: number, at?: { clientX: number; clientY: number }) {
    const [frame, drawn] = [room.box.current?.getBoundingClientRect(), drawing.current?.getBoundingClientRect()];
    if (!frame || !drawn) return;
    const [left, top] = at ? [at.clientX, at.clientY] : [frame.x + frame.width / 2, frame.y + frame.height / 2];
    anchor.current = { x: (left - drawn.x) / zoom, y: (top - drawn.y) / zoom, left, top, isAimed: at !== undefined };
    choose(Math.min(Math.max(zoom * factor, Math.min(fit, READABLE)), LARGEST));
  }
  useLayoutEffect(() => {
    const [point, drawn] = [anchor.current, drawing.current?.getBoundingClientRect()];
    if (!point || !drawn) return;
    room.box.current?.scrollBy(drawn.x + point.x * zoom - point.left, drawn.y + point.y * zoom - point.top);
    // The wheel zooms on what is under the pointer, and the buttons keep the selection in view.
    if (!point.isAimed) revealIn(room.box.current);
    anchor.current = undefined;
  }, [zoom]);

  function onWheel(event: WheelEvent) {
    if (!event.ctrlKey && !event.metaKey) return;
    event.preventDefault();
    zoomBy(STEP ** (-event.deltaY / 100), event);
  }

  const dragged = useRef(0);
  function onPointerMove(event: PointerEvent) {
    // A finger scrolls the window without help, and a press that began outside it, or on a scrollbar, is no drag.
    if (event.pointerType === 'touch' || event.buttons !== 1 || !room.box.current?.matches(':active')) return;
    dragged.current += Math.abs(event.movementX) + Math.abs(event.movementY);
    if (dragged.current <= SLIP) return;
    // With the pointer captured, letting go over a task does not click it.
    room.box.current.setPointerCapture(event.pointerId);
    room.box.current.scrollBy(-event.movementX, -event.movementY);
  }

  return (
    <>
      <div class="toolbar">
        <div class="buttons">
          <button type="button" aria-label="Zoom out" onClick={() => zoomBy(1 / STEP)}>
            −
          </button>
          <button type="button" aria-label="Zoom in" onClick={() => zoomBy(STEP)}>
            +
          </button>
          <button type="button" onClick={() => choose('fit')}>
            Fit
          </button>
        </div>
        {tools}
      </div>
      <div
        ref={room.box}
        class="canvas"
        tabIndex={-1}
        onWheel={onWheel}
        onPointerDown={() => {
          dragged.current = 0;
        }}
        onPointerMove={onPointerMove}
      >
        {room.width > 0 && (
          <div
            ref={drawing}
            style={{ width: `${Math.floor(width * zoom)}px`, height: `${Math.floor(height * zoom)}px` }}
          >
            <div class="graph" style={{ width: `${width}px`, height: `${height}px`, scale: `${zoom}` }}>
              {children}
            </div>
          </div>
        )}
      </div>
      <Legend />
    </>
  );
}
