import type { ErrorInfo } from '../errors.js';
import type { RunRecord } from '../format/run-record.js';
import type { TaskRecord } from '../format/task-record.js';
import type { Waiting } from '../format/waiting.js';
import type { Explanation, Remedy } from '../remedies.js';
import { remedy } from '../remedies.js';
import { taskStateIn } from './run.js';
import { isOver } from './states.js';

// `dependsOnPast`: a task waits for the same task in the previous run.

/** The same task in the previous run, under the id that it has there. */
export interface Past {
  run: RunRecord;
  id: string;
  task: TaskRecord | undefined;
}

/** The task's wait, unless the past lets it go on. */
export function waitForPast(run: RunRecord, past: Past | undefined): Waiting | undefined {
  if (!past) return undefined;
  const { runId } = past.run;
  const state = taskStateIn(past.run, past.task);
  if (state === 'succeeded' || state === 'skipped') return undefined;
  const subject = `Task "${past.id}" in the run of ${runId}, because of dependsOnPast.`;
  if (isOver(state)) {
    const message = `${subject} It has ended as ${state}.`;
    return { reason: 'previous_run', message, remedies: [toMend(past.run)], givesUpSlot: true };
  }
  // If the previous run is queued, it may be waiting for the very slot that this run holds, and neither would ever go
  // on. A backfill's runs hold none of the dag's slots, so they give way only to a run that itself waits for the past.
  const givesUpSlot = past.run.state === 'pending' && (!run.backfill || past.run.waitsForPast !== undefined);
  return { reason: 'previous_run', message: subject, givesUpSlot };
}

/** The error of a backfill's run that cannot wait on. `blocker` is the earliest run in its way, where that is known. */
export function backfillStopped(awaited: Explanation, blocker: RunRecord | undefined): ErrorInfo {
  const first = blocker ? ` The earliest run in its way is that of ${blocker.runId}.` : '';
  return {
    name: 'BackfillStopped',
    message: `Its backfill stopped. The run was waiting for: ${awaited.message}${first}`,
    remedies: blocker
      ? [isOver(blocker.state) ? toMend(blocker) : remedy('To see it', 'showRun', blocker)]
      : awaited.remedies,
  };
}

/** For a run in which an awaited task has not succeeded. One that is still going cannot be continued yet. */
export function toMend(run: RunRecord): Remedy {
  return remedy('To mend it', isOver(run.state) ? 'startRun' : 'showRun', run);
}
