import type { Action } from '../format/actions.js';
import { own } from '../json.js';

// The history of actions, as the CLI and the web page both show it.

export interface ActionDocument extends Pick<Action, 'by' | 'operation' | 'details'> {
  at: string;
}

const BACKFILL_VERBS = { pause: 'paused', resume: 'resumed', cancel: 'cancelled' };

const WORDS: Record<string, (details: Action['details']) => string> = {
  startRun: ({ rerun, rerunFrom }) =>
    rerunFrom ? `reran the run from ${rerunFrom}` : rerun ? 'reran the run' : 'started the run',
  cancel: ({ task = 'the run' }) => `cancelled ${task}`,
  retry: ({ task }) => `retried ${task}`,
  mark: ({ task, state }) => `marked ${task} as ${state}`,
  dismiss: ({ note }) => `dismissed the failure${note ? `: ${note}` : ''}`,
  giveEvent: () => 'gave the dag an event',
  settleEvent: ({ action, id }) => `${action === 'replay' ? 'replayed' : 'discarded'} the kept event ${id}`,
  pause: () => 'paused the dag',
  resume: ({ from }) => `resumed the dag${from ? ` from ${from}` : ''}`,
  createBackfill: ({ from, to }) => `created a backfill from ${from} to ${to}`,
  changeBackfill: ({ action = '' }) => `${own(BACKFILL_VERBS, action) ?? action} the backfill`,
};

/** What follows the person's name. */
export function actionText({ operation, details }: ActionDocument): string {
  return own(WORDS, operation)?.(details) ?? operation;
}
