import { endedIfDone, withOutcome } from '../../model/backfill/backfill.js';
import type { AlertRecord, RunRecord, TaskRecord } from '../../model/format/records.js';
import { linesFreedByRun } from '../../model/job/lines.js';
import { alertFor, hasUnknownOutcome } from '../../model/run/alert.js';
import { runDocument } from '../../model/run/documents.js';
import { closedRun } from '../../model/run/run.js';
import { putAlert, removeAlert } from '../../store/alerts.js';
import { getBackfill, putBackfill } from '../../store/backfills.js';
import type { Change } from '../../store/changes.js';
import { putRun, type StoredRun } from '../../store/runs.js';
import { dispatchBackfill } from '../backfill/dispatch.js';
import type { ControlContext } from '../context.js';
import { dispatchQueue, slotChanges } from './slots.js';

/** Ends a run, frees its slot and stores its alert in one write. Undefined after a lost race. */
export async function closeRun(
  context: ControlContext,
  before: StoredRun,
  tasks: TaskRecord[],
  otherwise: 'failed' | 'cancelled',
): Promise<RunRecord | undefined> {
  const run = closedRun(before, tasks, otherwise, context.now());
  const document = runDocument(run, tasks);
  // A run that was stopped after it had failed has told of that failure already.
  const isNews = !before.stop?.after || hasUnknownOutcome(document);
  const alert = isNews ? alertFor(context.deployment.name, document, context.uuid(), context.now()) : undefined;
  const changes = run.backfill ? await dateChanges(context, run, before) : await slotChanges(context, run, before);
  if (!changes || !(await context.table.commit(alert ? [...changes, putAlert(alert)] : changes))) return undefined;

  const { dag, logicalDate, state, error } = run;
  context.report.info('Run ended', { dag, logicalDate, state, error });
  if (state !== 'cancelled' && !before.stop?.after)
    context.report.count(state === 'succeeded' ? 'RunsSucceeded' : 'RunsFailed');
  if (alert) {
    await sendAlert(context, alert).catch((error: unknown) =>
      context.report.warn('Alert left for the sweeper', { dag, logicalDate, error }),
    );
  }
  await context.wake(linesFreedByRun(run, tasks));
  await refillSlot(context, run);
  return run;
}

async function dateChanges(context: ControlContext, run: RunRecord, before: StoredRun): Promise<Change[] | undefined> {
  const backfill = run.backfill && (await getBackfill(context.table, { dag: run.dag, id: run.backfill.id }));
  const date = backfill?.active.find(({ logicalDate }) => logicalDate === run.logicalDate);
  if (!backfill || !date || run.state === 'pending' || run.state === 'running') return undefined;
  const outcome = { dag: run.dag, id: backfill.id, position: date.position, state: run.state };
  const after = endedIfDone(withOutcome(backfill, outcome), context.now());
  return [putRun(run, before), ...(await putBackfill(context.table, after, backfill, [outcome]))];
}

export async function refillSlot(context: ControlContext, run: RunRecord): Promise<void> {
  const dag = context.deployment.dag(run.dag);
  if (run.backfill) await dispatchBackfill(context, { dag: run.dag, id: run.backfill.id });
  else if (dag) await dispatchQueue(context, dag);
}

export async function sendAlert(context: ControlContext, alert: AlertRecord): Promise<void> {
  await context.publish(alert);
  await context.table.commit([removeAlert(alert)]);
}
