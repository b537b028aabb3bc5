import { withDownstream } from '../dag/graph.js';
import type { Dag } from '../dag/manifest.js';
import { settingsSchema } from '../dag/task.js';
import { Refusal, refusal } from '../errors.js';
import type { TaskState } from '../format/common.js';
import type { RunRecord } from '../format/run-record.js';
import type { TaskRecord } from '../format/task-record.js';
import { mayHaveJob } from '../job/attempts.js';
import { enteredTask } from '../job/entry.js';
import type { Remedy } from '../remedies.js';
import { remedy } from '../remedies.js';
import { afterRenames, idAfterRenames } from './graph-changes.js';
import { specFor } from './ready.js';
import { taskStateIn } from './run.js';
import { isOver } from './states.js';
import { isRetired } from './tries.js';

// Retrying or cancelling one task. The run keeps its start, so no other task repeats a failure or regains a retry.

const REQUESTS_KEPT = 20;

export function withRequest(run: RunRecord, requestId: string): RunRecord {
  return { ...run, requests: [...(run.requests ?? []), requestId].slice(-REQUESTS_KEPT) };
}

export function checkTaskInRun({ dag, runId, graph }: RunRecord, task: string): void {
  const ids = graph.map(({ id }) => id);
  if (ids.includes(task)) return;
  throw new Refusal(
    'UnknownTask',
    `The run of "${dag}" for ${runId} has no task "${task}". Its tasks are ${ids.join(', ')}, as the dag was when it last ran.`,
  );
}

function checkNotStopping(run: RunRecord): void {
  if (!run.stop) return;
  throw refusal(
    'RunInProgress',
    'The run is being cancelled.',
    remedy('Once it has ended, continue it', 'startRun', run),
  );
}

/** The tasks that a `retry` of this one resets: itself, and those after it that it kept from running. */
export function resetBy(dag: Dag, run: RunRecord, tasks: readonly TaskRecord[], taskId: string): string[] {
  checkTaskInRun(run, taskId);
  checkNotStopping(run);
  const byId = new Map(tasks.map((task) => [task.task, task]));
  const stateOf = (id: string) => taskStateIn(run, byId.get(id));
  checkMayRetry(run, taskId, stateOf);
  checkStillDeployed(dag, run, tasks, taskId);

  const busy = withDownstream(run.graph, taskId).find((id) => stateOf(id) === 'running');
  if (busy !== undefined) {
    const cancel = remedy('Let it end, or first', 'cancelTask', { ...run, task: busy });
    throw refusal('RunInProgress', `Task "${busy}", which comes after "${taskId}", is running.`, cancel);
  }
  const wasKeptBack = (id: string) => ['pending', 'upstream_failed', 'skipped'].includes(stateOf(id));
  return withDownstream(
    run.graph.filter(({ id }) => wasKeptBack(id)),
    taskId,
  );
}

function checkMayRetry(run: RunRecord, taskId: string, stateOf: (id: string) => TaskState): void {
  const refuse = (why: string, instead: Remedy) => refusal('NothingToRetry', why, instead);
  const [task, state] = [{ ...run, task: taskId }, stateOf(taskId)];
  if (!isOver(state)) {
    const cancel = remedy('To retry it now, first', 'cancelTask', task);
    throw refusal('RunInProgress', `Task "${taskId}" is still ${state}.`, cancel);
  }
  if (state === 'succeeded' || state === 'skipped') {
    throw refuse(`Task "${taskId}" ended as ${state}.`, remedy('To do its work again', 'rerunFromTask', task));
  }
  if (run.state === 'cancelled' || run.error) {
    const end = run.error ? 'given up' : 'cancelled';
    throw refuse(`The whole run was ${end}.`, remedy('To continue it', 'startRun', run));
  }
  if (isRetired(run, taskId)) {
    throw refuse(`A deployment removed "${taskId}".`, remedy('To go on without it', 'startRun', run));
  }
  const cause = state === 'upstream_failed' && failedUpstream(run, taskId, stateOf);
  if (cause) {
    const retry = remedy('To retry that task', 'retryTask', { ...run, task: cause });
    throw refuse(`Task "${taskId}" was kept back by "${cause}".`, retry);
  }
}

/** A retry keeps the run's graph, so a task that the deployed dag cannot run there would only wait and fail again. */
function checkStillDeployed(dag: Dag, run: RunRecord, tasks: readonly TaskRecord[], taskId: string): void {
  if (specFor(afterRenames(run, dag, tasks).run, dag, idAfterRenames(run, dag, tasks, taskId))) return;
  const label = isOver(run.state) ? 'To go on with the dag as it is now' : 'Once the run has ended, continue it';
  throw refusal(
    'NothingToRetry',
    `A deployment has removed or replaced "${taskId}", or changed what it reads.`,
    remedy(label, 'startRun', run),
  );
}

/** The first task of the unbroken chain of failures that leads to this one. */
function failedUpstream(run: RunRecord, taskId: string, stateOf: (id: string) => TaskState): string | undefined {
  const after = run.graph.find(({ id }) => id === taskId)?.after ?? [];
  const failed = after.find((id) => ['failed', 'cancelled', 'upstream_failed'].includes(stateOf(id)));
  return failed && stateOf(failed) === 'upstream_failed' ? (failedUpstream(run, failed, stateOf) ?? failed) : failed;
}

/** A run that had failed is open again, as a person's, and has yet to be given a slot. */
export function retriedRun(before: RunRecord, reset: readonly string[], now: number): RunRecord {
  const retryNumber = Math.max(0, ...Object.values(before.retried ?? {})) + 1;
  const run = {
    ...before,
    retried: { ...before.retried, ...Object.fromEntries(reset.map((id) => [id, retryNumber])) },
  };
  if (!isOver(before.state)) return run;
  const { endedAt, taskStates, secondsBeforeStart, beganAt, backfill, execution, toldLate, ...open } = run;
  const start = { id: before.start.id, by: 'person', at: now } as const;
  return { ...open, state: 'pending', start, hadFailed: true };
}

/** A task with no job ends at once. One that may have a job ends when that is known to be over. */
export function cancelledTask(run: RunRecord, taskId: string, stored: TaskRecord | undefined, now: number): TaskRecord {
  checkTaskInRun(run, taskId);
  checkNotStopping(run);
  // A record of an earlier start is cancelled as it is: entering a task that is not durable would forget its job.
  const settings = stored?.settings ?? settingsSchema.parse({});
  const task = enteredTask(run, taskId, stored, { ...settings, durable: true }, now);
  if (isOver(run.state) || isOver(task.state)) {
    const state = taskStateIn(run, stored);
    const remedies = mayHaveJob(task) ? [remedy('To cancel the job that it left', 'cancelRun', run)] : undefined;
    throw new Refusal('NothingToCancel', `Task "${taskId}" has already ended as ${state}.`, { remedies });
  }
  const cancel = { reason: 'stop', since: now, ofTask: true } as const;
  if (mayHaveJob(task)) return { ...task, settings, state: 'running', cancel, launch: undefined };
  return { ...task, settings, state: 'cancelled', cancel, waiting: undefined };
}
