import type { Dag } from '../../model/dag/manifest.js';
import { forEach } from '../../model/each.js';
import { type Refusal, refusal } from '../../model/errors.js';
import type { Execution } from '../../model/format/common.js';
import { type Caller, RUN_IS_STOPPING } from '../../model/format/payloads.js';
import type { RunRecord } from '../../model/format/run-record.js';
import { remedy } from '../../model/remedies.js';
import { startIdsOf } from '../../model/run/ownership.js';
import { checkStillHolds } from '../../model/run/plan.js';
import { type StartRequest, startedRun } from '../../model/run/run.js';
import { retryOnConflict, WriteConflict } from '../../store/conflicts.js';
import { putRun } from '../../store/runs.js';
import { findStartTarget, type StartTarget, wasStartedBy } from '../../store/start-targets.js';
import { listTasks } from '../../store/tasks.js';
import type { ControlContext } from '../context.js';
import { recoverRun } from '../recovery/runs.js';
import { advanceRun } from './advance.js';
import { admit, dispatchQueue, readSlots, withActiveBackfill } from './dag-slots.js';
import { launchRun, readHealth } from './launch.js';
import { readPlan } from './plan.js';

export function executionOf(context: ControlContext, caller: Caller): Execution {
  return { ...caller, since: context.now() };
}

/** A person's start. It gives the run as it then is: the caller's, queued, or another live execution's. */
export async function startByHand(
  context: ControlContext,
  dag: Dag,
  caller: Caller,
  asked: Pick<StartTarget, 'runId' | 'key' | 'at'>,
  request: StartRequest & { plan?: string },
): Promise<RunRecord> {
  const { table } = context;
  const startIds = startIdsOf(caller);
  const start = { id: startIds[0], by: 'person' as const, at: context.now() };
  const run = await retryOnConflict(async () => {
    const slots = await withActiveBackfill(context, await readSlots(context, dag));
    const target = await findStartTarget(table, dag, { ...asked, execution: caller.arn, startIds }, slots.state.move);
    if (asked.key === undefined && asked.runId !== undefined && target.runId !== asked.runId) {
      throw periodTaken(dag, asked.runId, target.runId);
    }
    const existing = target.run;
    // Lambda is running this invocation a second time, and the first has made the start.
    if (existing && wasStartedBy(existing, [start.id])) return existing;
    if (request.plan !== undefined) {
      checkStillHolds(request.plan, (await readPlan(context, dag, target, request)).digest, 'The run');
    }
    const tasks = existing && request.rerunFrom !== undefined ? await listTasks(table, existing) : [];
    const started = startedRun(dag, target, existing, request, start, tasks);
    if (existing?.stop) return awaitStop(context, existing);
    if (existing?.state === 'running' && (await hasLiveExecution(context, existing, caller))) {
      checkMayFollow(existing, request);
      return existing;
    }
    const execution = executionOf(context, caller);
    if (existing?.state !== 'running') return admit(context, dag, slots, started, existing, execution);
    const beganAt = started.generation === existing.generation ? (existing.beganAt ?? existing.start.at) : undefined;
    const taken: RunRecord = { ...started, state: 'running', execution, beganAt, backfill: existing.backfill };
    await table.commit([putRun(taken, existing)]);
    return taken;
  });
  if (run.state === 'pending') await reviveAndDispatch(context, dag);
  return run;
}

/** The state machine takes the step again in a few seconds, unless the stop turns out to be complete. */
async function awaitStop(context: ControlContext, run: RunRecord): Promise<never> {
  if (!(await advanceRun(context, run))?.stop) throw new WriteConflict('The run has just finished stopping.');
  throw Object.assign(new Error('The run is being cancelled, and is started once that is done.'), {
    name: RUN_IS_STOPPING,
  });
}

function periodTaken(dag: Dag, asked: string, found: string): Refusal {
  return refusal(
    'PlanChanged',
    `The period of ${asked} has just been given a run under another schedule, so nothing was done.`,
    remedy('To continue that run', 'startRun', { dag: dag.id, runId: found }),
  );
}

async function hasLiveExecution(context: ControlContext, run: RunRecord, caller: Caller): Promise<boolean> {
  if (run.execution?.arn === caller.arn) return run.execution.redrive > caller.redrive;
  const health = await readHealth(context, run.execution);
  if (health === 'unstarted') await launchRun(context, run);
  return health === 'alive' || health === 'unstarted';
}

function checkMayFollow({ dag, runId, execution }: RunRecord, request: StartRequest): void {
  if (!request.rerun && request.rerunFrom === undefined) return;
  throw refusal(
    'RunInProgress',
    `The run of "${dag}" for ${runId} is running in ${execution?.arn}.`,
    remedy('Let it end, or first', 'cancelRun', { dag, runId }),
  );
}

/**
 * Starts queued runs. A person is waiting, so it first revives any run that holds a slot and whose execution has died.
 */
export async function reviveAndDispatch(context: ControlContext, dag: Dag): Promise<void> {
  const { state } = await readSlots(context, dag);
  await forEach(state.active.slice(0, 16), (runId) =>
    recoverRun(context, { dag: dag.id, runId }, { unlessAlive: true }),
  );
  await dispatchQueue(context, dag);
}
