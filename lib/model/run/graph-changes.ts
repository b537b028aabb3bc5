import type { GraphNode } from '../dag/graph.js';
import type { RunRecord, TaskRecord } from '../format/records.js';
import { mayHaveJob } from '../job/attempts.js';
import { own } from '../json.js';
import { generationOf, isRetired, isSettled } from './ownership.js';

// What becomes of a run's tasks when it gets the graph of a later deployment.

/** Each task's `renamedFrom`. */
export type Renames = Readonly<Record<string, readonly string[]>>;

/** A stored task that is to go on under a new id. */
export interface Rename<Task extends TaskRecord> {
  from: Task;
  to: string;
}

const idsOf = (graph: readonly GraphNode[]) => new Set(graph.map(({ id }) => id));
const orNone = (ids: string[]) => (ids.length > 0 ? ids : undefined);
const hasWorked = (task: TaskRecord) => task.attempt !== undefined || task.intent !== undefined;

function withTasks(run: RunRecord, graph: readonly GraphNode[], retired: string[], added: string[]): RunRecord {
  const last = retired.map((id) => ({ id, after: [] }));
  return { ...run, graph: [...graph, ...last], retired: orNone(retired), added: orNone(added) };
}

/** The run on another graph. Every task that this lacks is retired, until `withRecords` has seen which did work. */
export function withGraph(run: RunRecord, graph: readonly GraphNode[]): RunRecord {
  const [before, now, added] = [idsOf(run.graph), idsOf(graph), new Set(run.added)];
  return withTasks(
    run,
    graph,
    [...before].filter((id) => !now.has(id)),
    [...now].filter((id) => added.has(id) || !before.has(id)),
  );
}

/** The records to carry over. A task that has done work under its new id keeps its own. */
export function renamesIn<Task extends TaskRecord>(
  graph: readonly GraphNode[],
  renames: Renames,
  tasks: readonly Task[],
): Rename<Task>[] {
  const present = idsOf(graph);
  const gone = new Set(tasks.filter(({ task }) => !present.has(task)));
  if (gone.size === 0) return [];
  const worked = new Set(tasks.filter(hasWorked).map(({ task }) => task));
  return graph.flatMap(({ id: to }) => {
    const named = (task: Task) => own(renames, to)?.includes(task.task) || task.formerIds?.includes(to);
    const candidates = worked.has(to) ? [] : [...gone].filter(named);
    const from = candidates.find(mayHaveJob) ?? candidates.find(hasWorked) ?? candidates[0];
    if (from) gone.delete(from);
    return from ? [{ from, to }] : [];
  });
}

export function renamedTask({ from, to }: Rename<TaskRecord>): TaskRecord {
  return { ...from, task: to, formerIds: [...(from.formerIds ?? []).filter((id) => id !== to), from.task] };
}

/** The run on its execution's graph, given its tasks' records as they are once the renames are carried out. */
export function withRecords(
  before: RunRecord,
  graph: readonly GraphNode[],
  renames: Renames,
  tasks: readonly TaskRecord[],
): RunRecord {
  const present = idsOf(graph);
  const carried = new Map(tasks.map(({ task, formerIds = [] }) => [task, formerIds]));
  const formerIdsOf = (id: string) => [...(own(renames, id) ?? []), ...(carried.get(id) ?? [])];
  const staysVisible = (task: TaskRecord) =>
    mayHaveJob(task) ||
    (task.generation >= generationOf(before, task.task) && (hasWorked(task) || task.state === 'failed'));
  const retired = tasks.filter((task) => !present.has(task.task) && staysVisible(task)).map(({ task }) => task);
  const added = (withGraph(before, graph).added ?? []).filter((id) => !carried.get(id)?.length);

  // A rerun or a backfill's `skip` that named a task still means it under its new id.
  const run = withTasks(before, graph, retired, added);
  const taskRerunAt = { ...run.taskRerunAt };
  const skip = new Set(run.skip);
  for (const id of present) {
    for (const former of formerIdsOf(id).filter((each) => !present.has(each))) {
      if (generationOf(run, former) > generationOf({ ...run, taskRerunAt }, id))
        taskRerunAt[id] = generationOf(run, former);
      if (skip.delete(former)) skip.add(id);
    }
  }
  return { ...run, taskRerunAt, skip: [...skip] };
}

/** Whether the run cannot close before this task has been entered. A retired one is entered only to be ended. */
export function isStillDue(run: RunRecord, id: string, task: TaskRecord | undefined): boolean {
  if (isSettled(run, task)) return false;
  if (!isRetired(run, id)) return true;
  return task !== undefined && (task.startId === run.start.id || (mayHaveJob(task) && task.state !== 'succeeded'));
}

/** For a run in which a task may be doing a retired task's work again. */
export function renameWarning({ retired = [], added = [] }: RunRecord): string | undefined {
  if (retired.length === 0 || added.length === 0) return undefined;
  const list = (ids: string[]) => ids.slice(0, 5).join(', ') + (ids.length > 5 ? ', ...' : '');
  return (
    `A deployment removed ${list(retired)} from this run and added ${list(added)}. ` +
    `If that was a rename, the new task repeats the old one's work: give it renamedFrom: '${retired[0]}'.`
  );
}
