import type { Dag } from '../../model/dag/manifest.js';
import { Refusal, WorkFailed } from '../../model/errors.js';
import type { StartInput } from '../../model/format/inputs.js';
import {
  CAUSE_BYTES,
  type Caller,
  type DagCall,
  OUTPUT_BYTES,
  RUN_GOES_ON,
  type RunRef,
} from '../../model/format/payloads.js';
import type { RunRecord } from '../../model/format/run-record.js';
import { runEndQueue } from '../../model/job/wait-queues.js';
import { textWithCommands } from '../../model/remedies.js';
import { fitRunDocument } from '../../model/run/execution-output.js';
import { isExecutionOf, startIdsOf } from '../../model/run/ownership.js';
import { deliveredTick, isBehind } from '../../model/run/schedule.js';
import { isOver } from '../../model/run/states.js';
import { runWaitSeconds } from '../../model/run/timeout.js';
import { formatInstant } from '../../model/time/time.js';
import { addAction } from '../../store/actions.js';
import { retryOnConflict } from '../../store/conflicts.js';
import { getRun, putRun } from '../../store/runs.js';
import { wasStartedBy } from '../../store/start-targets.js';
import { requireRun, viewForExecution } from '../../store/views.js';
import type { ControlContext } from '../context.js';
import { executionName } from '../names.js';
import { advanceRun } from './advance.js';
import { refillSlot } from './close.js';
import { dispatchQueue, readSlots, withActiveBackfill } from './dag-slots.js';
import { readTarget } from './plan.js';
import { executionOf, startByHand } from './start.js';
import { startMissedTicks, takeTick } from './ticks.js';

// The three steps of a dag's state machine. Its execution stands for the run in the console, and runs no task.

export type Begun = { next: 'wait'; run: RunRef; waitSeconds: number } | { next: 'done'; result: object };

/** `startedAt` is the execution's start, which is the logical date of a run that is given none. */
export async function beginRun(
  context: ControlContext,
  { dag: id, caller }: DagCall,
  input: StartInput,
  startedAt: string,
): Promise<Begun> {
  // Relatch has made this run and launched this execution for it. But a person may copy that input into a new
  // execution, or redrive this one, and either is a start by hand.
  if (input.handoff === executionName(caller.arn) && caller.redrive === 0) {
    return {
      next: 'wait',
      run: { runId: input.date ?? '', redrive: 0 },
      waitSeconds: runWaitSeconds(context.deployment.dag(id)),
    };
  }
  const dag = context.deployment.requireDag(id);
  if (input.tick !== undefined) return beginTick(context, dag, caller, input.tick);
  const target = await readTarget(context, dag, input, Date.parse(startedAt));
  const run = await startByHand(context, dag, caller, target, input);
  await recordStart(context, caller, run, input);
  return begun(context, caller, run);
}

/**
 * If the step dies before this, it is taken again and finds its start made. Somebody else may copy the input into a new
 * execution, or redrive this one, so the name in it counts only for the first start of its own execution.
 */
async function recordStart(context: ControlContext, caller: Caller, run: RunRecord, input: StartInput) {
  const { askedBy, rerun, rerunFrom } = input;
  const [requestId] = startIdsOf(caller);
  if (askedBy?.execution !== executionName(caller.arn) || caller.redrive > 0 || !wasStartedBy(run, [requestId])) return;
  const action = { at: context.now(), by: askedBy.by, operation: 'startRun', details: { rerun, rerunFrom }, requestId };
  await addAction(context.table, run, action);
}

async function beginTick(context: ControlContext, dag: Dag, caller: Caller, scheduledTime: string): Promise<Begun> {
  const time = Date.parse(scheduledTime);
  if (Number.isNaN(time)) throw new Refusal('InvalidInput', '`tick` is for Scheduler. To start a run, give `date`.');
  const tick = deliveredTick(dag, time);
  const nothing = (note: string): Begun => ({ next: 'done', result: { dag: dag.id, note } });
  if (tick === undefined) return nothing('This is not a tick of the schedule as it is now.');

  const outcome = await retryOnConflict(async () => {
    const slots = await readSlots(context, dag);
    if (slots.state.paused) return 'paused';
    if (tick < (slots.state.resumedFrom ?? 0)) return 'passed over';
    if (isBehind(dag, slots.state, tick)) return 'behind';
    return takeTick(context, dag, await withActiveBackfill(context, slots), tick, executionOf(context, caller));
  });
  if (outcome === 'paused') return nothing('The dag is paused.');
  if (outcome === 'passed over') return nothing('The dag was resumed from a later date.');
  if (outcome === 'behind') {
    await startMissedTicks(context, dag, tick);
    return nothing('The dag is catching up, oldest tick first.');
  }
  if (caller.redrive > 0 && (outcome.stop || isOver(outcome.state))) {
    return begun(context, caller, await continueRun(context, dag, caller, outcome.runId));
  }
  if (outcome.state === 'pending') await dispatchQueue(context, dag);
  return begun(context, caller, outcome);
}

/** A redrive is a person's start. */
function continueRun(context: ControlContext, dag: Dag, caller: Caller, runId: string): Promise<RunRecord> {
  return startByHand(context, dag, caller, { runId, at: formatInstant(context.now()) }, {});
}

async function begun(context: ControlContext, caller: Caller, run: RunRecord): Promise<Begun> {
  if (run.state === 'running' && isExecutionOf(run, caller)) {
    const waitSeconds = runWaitSeconds(context.deployment.dag(run.dag));
    return { next: 'wait', run: { runId: run.runId, redrive: caller.redrive }, waitSeconds };
  }
  return { next: 'done', result: await notRunHere(context, run) };
}

async function notRunHere(context: ControlContext, run: RunRecord): Promise<object> {
  const queued = run.waitsForPast
    ? `It waits for: ${textWithCommands(context.program, run.waitsForPast)}`
    : 'The run is queued behind maxActiveRuns.';
  const note = isOver(run.state)
    ? 'The run is already over.'
    : run.state === 'pending'
      ? queued
      : 'This execution does not own the run.';
  return { note, ...fitRunDocument(context.program, await viewForExecution(context.table, run), OUTPUT_BYTES) };
}

/** Stores the token on which the execution waits, and advances the run. Whoever finds it finished answers the token. */
export async function awaitTasks(context: ControlContext, { dag, caller }: DagCall, ref: RunRef, token: string) {
  const run = await retryOnConflict(async () => {
    const before = await getRun(context.table, { dag, runId: ref.runId });
    if (before?.state !== 'running' || !before.execution || !isExecutionOf(before, caller)) return undefined;
    const { execution, runningSince = execution.since } = before;
    const waiting = { ...before, runningSince, execution: { ...execution, token } };
    return { ...waiting, rev: await context.table.commit([putRun(waiting, before)]) };
  });
  if (!run) return void (await context.executions.resume(token));
  await advanceRun(context, run, { read: run });
  // A `waitForDag` task that says this run is queued can now say that it is running.
  await context.wake([runEndQueue(run)]);
}

/** Gives the run's document, or throws to fail the execution or to send it back to its wait. */
export async function finishRun(context: ControlContext, { dag, caller }: DagCall, ref: RunRef): Promise<object> {
  const { runId } = ref;
  if (caller.redrive > ref.redrive) await continueRun(context, context.deployment.requireDag(dag), caller, runId);
  const read = await requireRun(context.table, { dag, runId });
  if (!isExecutionOf(read, caller)) return notRunHere(context, read);
  // Lambda may have run this step before, and have died between closing the run and refilling its slot.
  if (read.state !== 'running') await refillSlot(context, read);
  const run = (await advanceRun(context, read, { read, isOwnExecution: true })) ?? read;
  if (run.state === 'running') throw Object.assign(new Error('The run has not ended yet.'), { name: RUN_GOES_ON });
  if (run.state === 'pending') return notRunHere(context, run);
  const document = await viewForExecution(context.table, run);
  if (run.state === 'failed') throw new WorkFailed('RunFailed', fitRunDocument(context.program, document, CAUSE_BYTES));
  return fitRunDocument(context.program, document, OUTPUT_BYTES);
}
