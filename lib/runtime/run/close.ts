import { endedIfDone, stoppedIfPastIsBroken, withOutcome } from '../../model/backfill/backfill.js';
import type { RunRecord } from '../../model/format/run-record.js';
import type { TaskRecord } from '../../model/format/task-record.js';
import { queuesToWakeAfterRun } from '../../model/job/wait-queues.js';
import { closedRun } from '../../model/run/run.js';
import { putCopies } from '../../store/alerts.js';
import { getBackfill, putBackfill, type StoredBackfill } from '../../store/backfills.js';
import type { Change } from '../../store/changes.js';
import { WriteConflict } from '../../store/conflicts.js';
import { putRun, type StoredRun } from '../../store/runs.js';
import { announce } from '../alerts/announce.js';
import { raiseForEnd } from '../alerts/raise.js';
import { dispatchBackfill } from '../backfill/dispatch.js';
import type { ControlContext } from '../context.js';
import { backOffAfterConflict } from './contention.js';
import { dispatchQueue, slotChanges } from './dag-slots.js';

/** Ends a run, frees its slot and stores its alerts in one write. */
export async function closeRun(
  context: ControlContext,
  before: StoredRun,
  tasks: TaskRecord[],
  otherwise: 'failed' | 'cancelled',
): Promise<RunRecord> {
  const closed = closedRun(before, tasks, otherwise, context.now());
  const { run, alerts } = await raiseForEnd(context, closed, before, tasks);
  const began = context.now();
  const backfill = run.backfill && (await getBackfill(context.table, { dag: run.dag, id: run.backfill.id }));
  const changes = run.backfill
    ? await dateChanges(context, run, before, backfill)
    : await slotChanges(context, run, before);
  await context.table.commit([...changes, ...putCopies(alerts)]).catch(async (error: unknown) => {
    const rivals = backfill?.active.length ?? context.deployment.dag(run.dag)?.maxActiveRuns ?? 1;
    if (error instanceof WriteConflict) await backOffAfterConflict(context, rivals, began);
    throw error;
  });

  const { dag, runId, state, error } = run;
  context.report.info('Run ended', { dag, runId, state, error });
  if (state !== 'cancelled' && !before.stop?.after)
    context.report.count(state === 'succeeded' ? 'RunsSucceeded' : 'RunsFailed');
  await announce(context, alerts);
  await context.wake(queuesToWakeAfterRun(run, tasks));
  await refillSlot(context, run);
  return run;
}

/** The run's end, and its date's outcome in the backfill. */
async function dateChanges(
  context: ControlContext,
  run: RunRecord,
  before: StoredRun,
  backfill: StoredBackfill | undefined,
): Promise<Change[]> {
  const date = backfill?.active.find(({ logicalDate }) => logicalDate === run.runId);
  if (!backfill || !date || run.state === 'pending' || run.state === 'running') {
    throw new WriteConflict('Another advance has closed the run since it was read.');
  }
  const outcome = {
    dag: run.dag,
    id: backfill.id,
    position: date.position,
    logicalDate: run.logicalDate,
    state: run.state,
  };
  const after = endedIfDone(
    stoppedIfPastIsBroken(withOutcome(backfill, outcome), context.deployment.dag(run.dag), run),
    context.now(),
  );
  return [putRun(run, before), ...(await putBackfill(context.table, after, backfill, [outcome]))];
}

export async function refillSlot(context: ControlContext, run: RunRecord): Promise<void> {
  const dag = context.deployment.dag(run.dag);
  if (run.backfill) await dispatchBackfill(context, { dag: run.dag, id: run.backfill.id });
  else if (dag) await dispatchQueue(context, dag);
}
