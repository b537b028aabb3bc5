import { own } from '../../model/json.js';
import type { RunSummary } from '../../operations/queries/listings.js';
import { words } from './format.js';

const TICK = 'M4 8.5l2.8 2.8L12 5.2';
const CROSS = 'M5 5l6 6M11 5l-6 6';
const QUESTION = 'M5.8 6a2.2 2.2 0 1 1 3.3 1.9C8.4 8.3 8 8.7 8 9.4M8 12v.01';

/** Each state has a shape of its own, so colour is never the only sign. */
const SHAPES = new Map([
  ['succeeded', TICK],
  ['failed', CROSS],
  ['running', 'M6 4.5v7L11.5 8z'],
  ['waiting', 'M5 4h6l-6 8h6z'],
  ['stopping', 'M5 5h6v6H5z'],
  ['pending', 'M4.5 8v.01M8 8v.01M11.5 8v.01'],
  ['cancelled', 'M5 5h6v6H5z'],
  ['skipped', 'M4.5 5l3 3-3 3M9 5l3 3-3 3'],
  ['upstream_failed', 'M8 12V4.5M4.8 7.5L8 4.3l3.2 3.2'],
  ['paused', 'M6 4.5v7M10 4.5v7'],
  ['overdue', 'M8 3.8V8l3 2'],
]);

/** A run or a task that is stored as running may only be waiting for something, or for its jobs to stop. */
export function shownState({
  state,
  stopping,
  waiting,
}: {
  state: string;
  stopping?: boolean;
  waiting?: unknown;
}): string {
  if (state !== 'running') return state;
  return stopping ? 'stopping' : waiting ? 'waiting' : state;
}

/** A task's state in a list of runs. */
export function shownStateIn({ taskStates, stopping, waitingTasks }: RunSummary, task: string): string | undefined {
  const state = own(taskStates, task);
  return state && shownState({ state, stopping, waiting: waitingTasks?.includes(task) });
}

/** The shape alone. Whatever holds it gives the state in words. */
export function StateIcon({ state }: { state: string }) {
  return (
    <svg class="icon" data-state={state} viewBox="0 0 16 16" aria-hidden="true">
      <path d={SHAPES.get(state) ?? QUESTION} />
    </svg>
  );
}

export function State({ state, label = words(state) }: { state: string; label?: string }) {
  return (
    <span class="state">
      <StateIcon state={state} />
      {label}
    </span>
  );
}

export function Legend() {
  const states = [...SHAPES.keys()].filter((state) => !['paused', 'overdue', 'stopping'].includes(state));
  return (
    <ul class="legend" aria-label="Legend">
      {states.map((state) => (
        <li key={state}>
          <State state={state} />
        </li>
      ))}
    </ul>
  );
}
