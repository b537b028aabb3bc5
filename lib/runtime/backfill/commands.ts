import { endedIfDone, planBackfill, rangeText } from '../../model/backfill/backfill.js';
import { forEach } from '../../model/each.js';
import { Refusal, refusal } from '../../model/errors.js';
import type { BackfillRecord } from '../../model/format/backfill-record.js';
import type { Execution } from '../../model/format/common.js';
import type { BackfillInput, BackfillRequest } from '../../model/format/inputs.js';
import { type Caller, machineName } from '../../model/format/payloads.js';
import { remedy } from '../../model/remedies.js';
import { checkStillHolds } from '../../model/run/plan.js';
import { isActive } from '../../model/run/states.js';
import {
  createBackfill,
  getBackfill,
  getBackfillLock,
  putBackfill,
  type StoredBackfill,
} from '../../store/backfills.js';
import { retryOnConflict } from '../../store/conflicts.js';
import { putDagState } from '../../store/dags.js';
import { requireBackfill, viewDryRun } from '../../store/views.js';
import type { ControlContext } from '../context.js';
import { executionName, stableId } from '../names.js';
import { recoverRun } from '../recovery/runs.js';
import { readSlots } from '../run/dag-slots.js';
import { readHealth } from '../run/launch.js';
import { cancelRun } from '../run/stop.js';

/**
 * Carries out a person's request. A calling execution goes on to follow the backfill that it creates or resumes;
 * without one, an execution is launched.
 */
export async function backfillCommand(
  context: ControlContext,
  input: BackfillInput,
  requestId: string,
  caller?: Caller,
): Promise<BackfillRecord> {
  if (input.action === undefined) return create(context, input, stableId(requestId), caller);
  // The backfill of a dag that has been removed can still be seen and cancelled.
  if (!(await getBackfillLock(context.table, input.dag))) context.deployment.requireDag(input.dag);
  const { id } = await requireBackfill(context.table, input.dag);
  if (input.id !== undefined && input.id !== id) {
    throw new Refusal(
      'PlanChanged',
      `Backfill ${input.id} is not the latest of dag "${input.dag}", which is now ${id}. Nothing was done.`,
    );
  }
  const backfill = await retryOnConflict(async () => {
    const before = await requireBackfill(context.table, input.dag, id);
    if (!isActive(before) || input.action === 'show') return before;
    if (input.action === 'cancel') return markCancelling(context, before);
    if (input.action === 'resume') return resume(context, before, caller);
    return before.cancelling ? before : update(context, { ...before, state: 'paused', execution: undefined }, before);
  });
  if (input.action === 'cancel' || input.action === 'resume') await reviveOrCancelRuns(context, backfill);
  return backfill;
}

async function create(context: ControlContext, request: BackfillRequest, id: string, caller?: Caller) {
  const dag = context.deployment.requireDag(request.dag);
  const planned = planBackfill(dag, request, id, context.now());
  if (request.dryRun) return planned;
  const backfill = await retryOnConflict(async () => {
    const lock = await getBackfillLock(context.table, planned.dag);
    // Read after the lock: an earlier try of this request may have won, and its reply been lost.
    const mine = await getBackfill(context.table, planned);
    if (mine) return mine;
    if (lock?.held) throw await alreadyRunning(context, lock);
    if (request.plan !== undefined || planned.reprocess !== 'none') {
      const { digest } = await viewDryRun(context.table, dag, planned);
      checkStillHolds(request.plan, digest, 'What this backfill would do');
    }
    const created = request.paused ? planned : { ...planned, execution: executionFor(context, planned, caller) };
    // A tick may have just found no active backfill, and be about to make a run for a day that this one covers. Writing
    // the dag's state makes that tick's write a conflict.
    const { state, stored } = await readSlots(context, dag);
    await context.table.commit([...createBackfill(created, lock), putDagState(state, stored)]);
    context.report.info('Backfill created', { dag: created.dag, backfill: id, total: created.plan.total });
    return created;
  });
  await launchBackfillExecution(context, backfill);
  return backfill;
}

async function alreadyRunning(context: ControlContext, { dag, id }: { dag: string; id: string }): Promise<Refusal> {
  const plan = (await getBackfill(context.table, { dag, id }))?.plan;
  const range = plan ? `, from ${rangeText(plan.first, plan.last, plan.timeZone)}` : '';
  return refusal(
    'AlreadyRunningBackfill',
    `Dag "${dag}" already has the active backfill ${id}${range}.`,
    remedy('Let it end, or resume or cancel it', 'manageBackfill', { dag }),
  );
}

async function update(context: ControlContext, backfill: BackfillRecord, before: StoredBackfill) {
  await context.table.commit(await putBackfill(context.table, backfill, before));
  return backfill;
}

function executionFor(context: ControlContext, { dag }: BackfillRecord, caller?: Caller): Execution {
  if (caller) return { ...caller, since: context.now() };
  const name = `${dag.slice(0, 40)}-${context.uuid()}`;
  const arn = context.executions.arnOf(machineName(context.deployment.name, 'backfill'), name);
  return { arn, redrive: 0, since: context.now(), launched: true };
}

export async function launchBackfillExecution(
  context: ControlContext,
  { dag, execution }: BackfillRecord,
): Promise<void> {
  if (!execution?.launched) return;
  await context.executions.start(execution.arn, { dag, action: 'resume', handoff: executionName(execution.arn) });
}

/** Sets the backfill running under the caller, or under a new execution. */
export async function giveNewExecution(context: ControlContext, before: StoredBackfill, caller?: Caller) {
  const backfill = await update(
    context,
    { ...before, state: 'running', execution: executionFor(context, before, caller) },
    before,
  );
  await launchBackfillExecution(context, backfill);
  return backfill;
}

async function resume(context: ControlContext, before: StoredBackfill, caller?: Caller) {
  const alive = before.state === 'running' && (await readHealth(context, before.execution)) === 'alive';
  return alive ? before : giveNewExecution(context, before, caller);
}

/** Freezes the cursor. The lock is freed here if no run is open, else by the write that closes the last. */
export function markCancelling(context: ControlContext, before: StoredBackfill) {
  return update(context, endedIfDone({ ...before, state: 'running', cancelling: true }, context.now()), before);
}

/** Cancels the open runs of a backfill that is being cancelled, and otherwise revives any that died. */
export function reviveOrCancelRuns(
  context: ControlContext,
  { dag, id, active, cancelling }: BackfillRecord,
): Promise<void> {
  return forEach(active, ({ logicalDate: runId }) =>
    cancelling ? cancelRun(context, { dag, runId }, id) : recoverRun(context, { dag, runId }, { byPerson: true }),
  );
}
