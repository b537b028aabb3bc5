import { isItem } from '../../model/dag/ids.js';
import { settingsSchema } from '../../model/dag/task.js';
import { Refusal, refusal } from '../../model/errors.js';
import type { RunRecord } from '../../model/format/run-record.js';
import type { TaskRecord } from '../../model/format/task-record.js';
import { markedTask } from '../../model/job/entry.js';
import { runEndQueue } from '../../model/job/wait-queues.js';
import { remedy } from '../../model/remedies.js';
import { listOf } from '../../model/run/items.js';
import { membersOf } from '../../model/run/nodes.js';
import { checkStillHolds } from '../../model/run/plan.js';
import { hasServed, withRequest } from '../../model/run/requests.js';
import { closedRun } from '../../model/run/run.js';
import { isOver } from '../../model/run/states.js';
import { hasExecution } from '../../model/run/tries.js';
import { putCopies } from '../../store/alerts.js';
import { retryOnConflict } from '../../store/conflicts.js';
import type { StoredRun } from '../../store/runs.js';
import { putRun, rethrowUnlessRunChanged } from '../../store/runs.js';
import type { StoredTask } from '../../store/tasks.js';
import { listTasks, putTask } from '../../store/tasks.js';
import { readNamedTask, requireRun } from '../../store/views.js';
import { announce } from '../alerts/announce.js';
import { raiseForMark } from '../alerts/raise.js';
import type { ControlContext } from '../context.js';
import { reportChange } from '../job/save.js';
import { releaseWaiters } from '../waiting/queues.js';
import { advanceRun } from './advance.js';
import { launchTask, readHealth } from './launch.js';
import type { TaskChange } from './mark-items.js';
import { markItems } from './mark-items.js';
import type { TaskRequest } from './one-task.js';
import { carryItemsOf } from './renames.js';

/** A person's `mark`. `was` is the state in which they were shown the task. */
export async function markTask(
  context: ControlContext,
  key: TaskRequest,
  state: 'succeeded' | 'failed',
  was?: string,
): Promise<void> {
  const run = await retryOnConflict(async () => {
    const before = await requireRun(context.table, key);
    if (hasServed(before, key.requestId)) return before;
    return storeMark(context, before, key, state, was).catch((error: unknown) =>
      rethrowUnlessRunChanged(context.table, before, error),
    );
  });
  // A run whose local engine was killed stays as it is until somebody starts it again.
  const isInterrupted = run.state === 'running' && (await readHealth(context, run.execution)) !== 'alive';
  if (!isInterrupted) await advanceRun(context, key, { hasProgressed: true });
}

/** The run is written too. An advance may be about to close it from the task's old state, and must then read again. */
async function storeMark(
  context: ControlContext,
  before: StoredRun,
  key: TaskRequest,
  state: 'succeeded' | 'failed',
  was?: string,
) {
  await carryItemsOf(context, before, key.task);
  const named = await readNamedTask(context.table, before, key.task);
  // A second click finds the state that the first has set.
  if (named.state !== state) checkStillHolds(was, named.state, `Task "${key.task}"`);
  const checkNotRunning = async (task: TaskRecord | undefined) => {
    if (task?.state !== 'running' || !(await isFollowed(context, before, task))) return;
    throw refusal(
      'RunInProgress',
      `Task "${task.task}" is running.`,
      remedy('Let it end, or first', 'cancelTask', task),
    );
  };
  await checkNotRunning(named.stored);
  const hasItems = isItem(key.task) || listOf(before, named.stored) !== undefined;
  const changes = hasItems
    ? await markItems(context, before, key.task, state, checkNotRunning)
    : [markAlone(context, before, named, state)];
  const others = (await listTasks(context.table, key)).filter(({ task }) =>
    changes.every(([each]) => each.task !== task),
  );
  const all = [...others, ...changes.map(([task]) => task)];
  const marked = isOver(before.state)
    ? closedRun(before, all, before.state === 'cancelled' ? 'cancelled' : 'failed', before.endedAt ?? context.now())
    : before;
  const { run, alerts } = await raiseForMark(context, withRequest(marked, key.requestId), before, all);
  await context.table.commit([
    putRun(run, before),
    ...changes.flatMap((change) => putTask(...change)),
    ...putCopies(alerts),
  ]);
  await announce(context, alerts);
  for (const change of changes) {
    reportChange(context.report, ...change);
    await releaseWaiters(context, ...change);
  }
  if (run.state !== before.state) await context.wake([runEndQueue(run)]);
  return run;
}

function markAlone(
  { now }: ControlContext,
  run: RunRecord,
  { id, stored }: { id: string; stored: StoredTask | undefined },
  state: 'succeeded' | 'failed',
): TaskChange {
  if (membersOf(run, id).length > 1) {
    throw new Refusal(
      'InvalidInput',
      `Task "${id}" is in a mapped group that has no list yet, so it has no items to mark.`,
    );
  }
  return [markedTask(run, id, stored, stored?.settings ?? settingsSchema.parse({}), state, now()), stored];
}

async function isFollowed(context: ControlContext, run: RunRecord, task: TaskRecord): Promise<boolean> {
  if (run.state !== 'running') return false;
  if (run.stop || (hasExecution(run, task) && (await launchTask(context, task)) === 'running')) return true;
  return (await readHealth(context, run.execution)) === 'alive';
}
