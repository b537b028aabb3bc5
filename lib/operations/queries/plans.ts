import { isItem } from '../../model/dag/ids.js';
import type { BackfillRecord } from '../../model/format/backfill-record.js';
import type { RunKey, TaskKey } from '../../model/format/common.js';
import { isStillWaiting, runEndQueue } from '../../model/job/wait-queues.js';
import { runName } from '../../model/run/ids.js';
import { asItemOf } from '../../model/run/items.js';
import { membersOf } from '../../model/run/nodes.js';
import {
  cancelDigest,
  type JobsAtStop,
  jobsAtStop,
  planOfTaskCancel,
  type TaskCancelPlan,
} from '../../model/run/plan.js';
import { taskStatesOf } from '../../model/run/run.js';
import { isOver } from '../../model/run/states.js';
import { isRetired } from '../../model/run/tries.js';
import { getNextRun, getRun } from '../../store/runs.js';
import type { Table } from '../../store/table.js';
import { getTask, listTasks } from '../../store/tasks.js';
import { readTaskToCancel, requireRun } from '../../store/views.js';
import { listWaiters } from '../../store/waiters.js';

export interface CancelPlan extends JobsAtStop {
  /** With it, the cancel is refused if the run has been started again, or another task has got a job. */
  digest: string;
}

export async function readCancelPlan(table: Table, key: RunKey): Promise<CancelPlan> {
  const run = await requireRun(table, key);
  const jobs = jobsAtStop(await listTasks(table, run));
  return { digest: cancelDigest(run, jobs), ...jobs };
}

export async function readTaskCancelPlan(table: Table, key: TaskKey, now: number): Promise<TaskCancelPlan> {
  const run = await requireRun(table, key);
  const { id, stored, list } = await readTaskToCancel(table, run, key.task);
  const plan = planOfTaskCancel(run, id, asItemOf(list, stored), now);
  return isItem(id) || plan.stops.length === 0 ? plan : { ...plan, stops: membersOf(run, id) };
}

export interface MarkPlan {
  /** The tasks of other runs that wait for the task, or for its run if nothing else keeps that from succeeding. */
  releases: (TaskKey & { logicalDate: string })[];
}

export async function readMarkPlan(table: Table, key: TaskKey): Promise<MarkPlan> {
  const run = await requireRun(table, key);
  const [tasks, waiters, next] = await Promise.all([
    listTasks(table, run),
    listWaiters(table, runEndQueue(run)),
    getNextRun(table, run),
  ]);
  const mendsRun = Object.entries(taskStatesOf(run, tasks)).every(
    ([id, state]) => id === key.task || state === 'succeeded' || state === 'skipped' || isRetired(run, id),
  );
  const released: TaskKey[] = [];
  for (const waiter of waiters.filter(({ queue }) => (queue.task === undefined ? mendsRun : queue.task === key.task))) {
    if (isStillWaiting(waiter, await getRun(table, waiter), await getTask(table, waiter))) released.push(waiter);
  }
  const dependent = next && !isOver(next.state) ? await getTask(table, { ...next, task: key.task }) : undefined;
  if (dependent?.waiting?.reason === 'previous_run') released.push(dependent);
  return { releases: released.map((waiter) => ({ ...runName(waiter), task: waiter.task })) };
}

/** Each task is named once, however many of the backfill's open runs have a job for it. */
export async function readBackfillCancelPlan(table: Table, { dag, active }: BackfillRecord): Promise<JobsAtStop> {
  const plans = await Promise.all(active.map(({ logicalDate }) => readCancelPlan(table, { dag, runId: logicalDate })));
  const inAny = (part: keyof JobsAtStop) => [...new Set(plans.flatMap((plan) => plan[part]))];
  return { stops: inAny('stops'), leaves: inAny('leaves') };
}
