import { itemId } from '../dag/ids.js';
import { TASK_STATES, type TaskState } from '../format/common.js';
import type { Counts } from '../format/items.js';
import type { RunRecord } from '../format/run-record.js';
import type { TaskRecord } from '../format/task-record.js';
import { own } from '../json.js';
import { itemStateIn, listOf } from './items.js';
import { leaderOf } from './nodes.js';
import { taskStateIn } from './run.js';
import { isOver } from './states.js';
import { isCurrent } from './tries.js';

// A mapped task's counts, from what its pass has tallied. Showing them reads only the items that are active.

type Records = ReadonlyMap<string, TaskRecord>;

function workingPass(run: RunRecord, task: string, records: Records) {
  const leader = records.get(leaderOf(run, task));
  const isWorking = leader?.state === 'running' && isCurrent(run, leader) && leader.items?.pass?.mode === 'work';
  return isWorking ? leader.items?.pass : undefined;
}

export function activeItemIds(run: RunRecord, heads: readonly TaskRecord[]): string[] {
  const records = new Map(heads.map((head) => [head.task, head]));
  const activeOf = (task: string) => records.get(leaderOf(run, task))?.items?.pass?.active ?? [];
  return heads.flatMap(({ task, state }) =>
    state === 'running' ? activeOf(task).map((index) => itemId(task, index)) : [],
  );
}

export function countsOf(run: RunRecord, task: string, records: Records): Record<TaskState, number> {
  const head = records.get(task);
  const size = listOf(run, head)?.size ?? 0;
  const hasEnded = isOver(taskStateIn(run, head));
  const pass = hasEnded ? undefined : workingPass(run, task, records);
  const last = head?.items?.counts ?? {};
  const known = pass ? own(pass.tallies, task)?.counts : hasEnded ? last : { succeeded: last.succeeded };
  const counts = everyState(size > 0 ? known : {});
  const active = hasEnded || size === 0 ? [] : (records.get(leaderOf(run, task))?.items?.pass?.active ?? []);
  for (const index of active) counts[itemStateIn(run, head, records.get(itemId(task, index)))]++;
  const rest = size - Object.values(counts).reduce((sum, count) => sum + count, 0);
  counts[hasEnded ? 'cancelled' : 'pending'] += Math.max(0, rest);
  return counts;
}

export function everyState(counts: Counts = {}): Record<TaskState, number> {
  return Object.fromEntries(TASK_STATES.map((state) => [state, counts[state] ?? 0])) as Record<TaskState, number>;
}
