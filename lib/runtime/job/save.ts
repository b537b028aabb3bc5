import type { Decision } from '../../model/format/attempt.js';
import type { TaskRecord } from '../../model/format/task-record.js';
import { alertRequest } from '../../model/job/wait-queues.js';
import { taskWithoutData } from '../../model/redaction.js';
import { isOver } from '../../model/run/states.js';
import { putCopies } from '../../store/alerts.js';
import type { Change } from '../../store/changes.js';
import { type StoredTask, saveTask } from '../../store/tasks.js';
import { raiseForTask } from '../alerts/raise.js';
import type { Metric, Reporter, WakingContext } from '../context.js';
import { releaseWaiters } from '../waiting/queues.js';
import { withQuotedValues } from './quoted-values.js';

/**
 * Stores the task, if it has changed, with the alerts that the change is due. It then logs the change, and wakes the
 * tasks that it unblocks. `alongside` must be part of the same write, as a check of the run must.
 */
export async function save(
  context: WakingContext,
  task: TaskRecord,
  before: StoredTask | undefined,
  ...alongside: Change[]
) {
  if (before && sameRecord(task, before)) return before;
  const ending = isOver(task.state)
    ? { endedAt: task.endedAt ?? context.now(), launch: undefined }
    : { endedAt: undefined };
  const quoting = await withQuotedValues(context, { ...task, ...ending }, before);
  const { task: noted, alerts } = await raiseForTask(context, quoting, before);
  const saved = await saveTask(context.table, noted, before, context.now(), [...putCopies(alerts), ...alongside]);
  reportChange(context.report, saved, before);
  await releaseWaiters(context, saved, before);
  if (alerts.topic) await context.wake([alertRequest(alerts.topic.id)]);
  return saved;
}

/** An edit keeps the order of the keys that it finds, and `stringify` drops those that it adds as undefined. */
function sameRecord(task: TaskRecord, before: StoredTask): boolean {
  return (
    task === before || JSON.stringify({ ...task, rev: undefined }) === JSON.stringify({ ...before, rev: undefined })
  );
}

const METRICS: Partial<Record<Decision, Metric>> = {
  adopted: 'Reconnects',
  reconnected: 'Reconnects',
  already_succeeded: 'Reconnects',
  resubmitted: 'Resubmits',
  repaired: 'Resubmits',
};

export function reportChange(report: Reporter, task: TaskRecord, before: TaskRecord | undefined): void {
  const { dag, runId, attempt, decision, state, error, outage } = taskWithoutData(task);
  const fields = { dag, runId, task: task.task, jobId: attempt?.jobId, decision };
  const newAttempt = attempt?.number !== before?.attempt?.number;
  if (decision && (decision !== before?.decision || newAttempt)) {
    report.info('Decided', fields);
    const metric = METRICS[decision];
    if (metric) report.count(metric);
  }
  if (attempt?.error && (newAttempt || !before?.attempt?.outcome)) {
    report.warn('Attempt ended', { ...fields, outcome: attempt.outcome, error: attempt.error });
  }
  if (attempt?.repairRefused && !before?.attempt?.repairRefused) {
    report.warn('Repair refused', { ...fields, error: attempt.repairRefused });
  }
  if (outage && outage.error.name !== before?.outage?.error.name) {
    report.warn('No answer from the vendor', { ...fields, error: outage.error });
  }
  if (isOver(state) && state !== before?.state) {
    report.info('Task ended', { ...fields, state, error });
    if (error?.name === 'OutcomeUnknown') report.count('UnknownOutcomes');
  }
}
