import { actionText } from '../../model/run/action-text.js';
import { SECOND } from '../../model/time/time.js';
import { useLive } from './api.js';
import { localTime } from './format.js';

interface HistoryProps {
  dag: { id: string; timeZone: string };
  /** Without it, the actions on the dag's schedule, backfills and events. */
  runId?: string;
  /** What to say if there are none. Default: nothing, not even the heading. */
  ifNone?: string;
}

/** Who did what, newest first. */
export function History({ dag, runId, ifNone }: HistoryProps) {
  const actions = useLive('history', { dag: dag.id, date: runId }, 10 * SECOND).data;
  if (!actions) return null;
  if (actions.length === 0) return ifNone ? <p class="empty">{ifNone}</p> : null;
  return (
    <>
      <h3>History</h3>
      <ol class="history" aria-label="History">
        {actions.map((action, index) => (
          <li key={actions.length - index}>
            <b>{action.by}</b> {actionText(action)}
            <br />
            <small>{localTime(action.at, dag.timeZone)}</small>
          </li>
        ))}
      </ol>
    </>
  );
}
