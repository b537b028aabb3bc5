import { type GraphNode, graphOf } from '../dag/graph.js';
import { isItem } from '../dag/ids.js';
import type { Dag, TaskSpec } from '../dag/manifest.js';
import type { RunRecord } from '../format/run-record.js';
import type { TaskRecord } from '../format/task-record.js';
import { mayHaveJobs } from '../job/attempts.js';
import { afterCrash } from './restarts.js';
import { generationOf, hasTask, isRetired, isSuperseded } from './tries.js';

// What a deployment does to a run's graph. Renames reach every run. Any other change waits until a person starts it.

const idsOf = (graph: readonly GraphNode[]) => new Set(graph.map(({ id }) => id));
const orNone = (ids: string[]) => (ids.length > 0 ? ids : undefined);
const hasWorked = (task: TaskRecord) => (task.attempt ?? task.intent ?? task.items) !== undefined;
const presentGraph = (run: RunRecord) => run.graph.filter(({ id }) => !isRetired(run, id));

function withTasks(run: RunRecord, graph: readonly GraphNode[], retired: string[], added: string[]): RunRecord {
  const last = retired.map((id) => ({ id, after: [] }));
  return { ...run, graph: [...graph, ...last], retired: orNone(retired), added: orNone(added) };
}

/** The run on the dag's graph. Every task that this lacks is retired, until `nextGraphChange` has seen which did work. */
export function withGraphOf(dag: Dag, run: RunRecord): RunRecord {
  const [before, now] = [idsOf(run.graph), idsOf(dag.tasks)];
  const isAdded = ({ id, renamedFrom = [] }: TaskSpec) => {
    const names = [id, ...renamedFrom];
    return names.some((name) => run.added?.includes(name)) || !names.some((name) => before.has(name));
  };
  const retired = [...before].filter((id) => !now.has(id));
  return withTasks(
    run,
    graphOf(dag.tasks),
    retired,
    dag.tasks.filter(isAdded).map(({ id }) => id),
  );
}

/** The id under which the run has this task of the deployed dag, as far as the dag can tell. */
export function idInRun(run: RunRecord, { id, renamedFrom = [] }: Pick<TaskSpec, 'id' | 'renamedFrom'>) {
  return [id, ...renamedFrom].find((each) => hasTask(run, each));
}

/** Whether the run has a task that is retired or no longer deployed, and so may have been renamed. */
export function isGraphOutdated(run: RunRecord, dag: Dag): boolean {
  const deployed = idsOf(dag.tasks);
  return run.retired !== undefined || run.graph.some(({ id }) => !deployed.has(id));
}

export interface GraphChange<Task extends TaskRecord> {
  run: RunRecord;
  /** A record that is to go on under a new id. */
  rename?: { from: Task; renamed: TaskRecord };
}

/** One write on the way to a run whose tasks have their deployed ids. Undefined once there is none left to make. */
export function nextGraphChange<Task extends TaskRecord>(
  before: RunRecord,
  dag: Dag,
  tasks: readonly Task[],
): GraphChange<Task> | undefined {
  const heirs = heirsIn(before, dag, tasks);
  const graph = renamed(presentGraph(before), heirs);
  const renames = renamesIn(graph, dag, tasks);
  const unstarted = new Map([...heirs].filter(([id]) => !renames.some(({ from }) => from.task === id)));
  if (unstarted.size > 0) return { run: withOldIdsRetired(before, unstarted, dag, tasks) };

  const [first, ...others] = renames;
  if (!first) {
    const run = withRecords(before, graph, dag, tasks);
    return JSON.stringify(run) === JSON.stringify(before) ? undefined : { run };
  }
  const { from, to } = first;
  const rename = { from, renamed: renamedTask(from, to) };
  if (others.length > 0) return { run: { ...before, graph: renamedAlone(before, from.task, to) }, rename };
  const moved = [...tasks.filter(({ task }) => task !== from.task && task !== to), rename.renamed];
  return { run: withRecords(before, graph, dag, moved), rename };
}

/**
 * Renames tasks that have no record to move. A function that still has the old dag may be storing one just now, and
 * only this write stops that. So the old ids stay as retired, until the records have been read once more.
 */
function withOldIdsRetired(
  before: RunRecord,
  heirs: ReadonlyMap<string, string>,
  dag: Dag,
  tasks: readonly TaskRecord[],
): RunRecord {
  const graph = renamed(presentGraph(before), heirs);
  const run = withRecords(before, graph, dag, tasks);
  return withTasks(run, graph, [...(before.retired ?? []), ...heirs.keys()], run.added ?? []);
}

/** A record under its new id. A mapped task's items are too many to move with it, and follow before any is scheduled. */
export function renamedTask(from: TaskRecord, to: string): TaskRecord {
  const formerIds = [...(from.formerIds ?? []).filter((id) => id !== to), from.task];
  // Not every former id: one that its items have left may be another task's by now.
  const itemIds = [...(from.items?.formerIds ?? []).filter((id) => id !== to), from.task];
  return {
    ...afterCrash(from),
    task: to,
    formerIds,
    items: from.items && { ...from.items, formerIds: itemIds },
    launch: undefined,
  };
}

/** A retired task keeps its place in the graph until the last rename, so that the run still shows as outdated. */
function renamedAlone(run: RunRecord, from: string, to: string): GraphNode[] {
  return isRetired(run, from) ? run.graph : renamed(run.graph, new Map([[from, to]]));
}

function renamed(graph: readonly GraphNode[], heirs: ReadonlyMap<string, string>): GraphNode[] {
  const newId = (id: string) => heirs.get(id) ?? id;
  return graph.map((node) => ({ ...node, id: newId(node.id), after: node.after.map(newId) }));
}

/** The deployed task that names this one in `renamedFrom`, or else the one whose rename a deployment has undone. */
function heirOf({ tasks }: Dag, { task, formerIds = [] }: Pick<TaskRecord, 'task' | 'formerIds'>): string | undefined {
  const naming = tasks.find(({ renamedFrom }) => renamedFrom?.includes(task));
  return naming?.id ?? formerIds.findLast((former) => tasks.some(({ id }) => id === former));
}

/** The deployed ids of the run's tasks that have been renamed. */
function heirsIn(run: RunRecord, dag: Dag, tasks: readonly TaskRecord[]): Map<string, string> {
  const [deployed, used] = [idsOf(dag.tasks), idsOf(run.graph)];
  const heirs = new Map<string, string>();
  for (const { id } of presentGraph(run).filter(({ id }) => !deployed.has(id))) {
    const heir = heirOf(dag, tasks.find(({ task }) => task === id) ?? { task: id });
    if (heir === undefined || used.has(heir)) continue;
    heirs.set(id, heir);
    used.add(heir);
  }
  return heirs;
}

/** The id under which the run's task goes on: its own, unless it has been renamed. */
export function idAfterRenames(run: RunRecord, dag: Dag, tasks: readonly TaskRecord[], id: string): string {
  return heirsIn(run, dag, tasks).get(id) ?? id;
}

const renamedFromIn = (dag: Dag, id: string) => dag.tasks.find((spec) => spec.id === id)?.renamedFrom ?? [];

/** The records to carry over. A task that has done work under its new id keeps its own. */
function renamesIn<Task extends TaskRecord>(graph: readonly GraphNode[], dag: Dag, tasks: readonly Task[]) {
  const present = idsOf(graph);
  const gone = new Map(tasks.filter(({ task }) => !present.has(task)).map((task) => [task, heirOf(dag, task)]));
  if (gone.size === 0) return [];
  // A record that has been carried over already is not replaced by an older one.
  const taken = new Set(tasks.filter((task) => hasWorked(task) || task.formerIds).map(({ task }) => task));
  return graph.flatMap(({ id: to }) => {
    const candidates = taken.has(to) ? [] : [...gone.keys()].filter((task) => gone.get(task) === to);
    const from = candidates.find(mayHaveJobs) ?? candidates.find(hasWorked) ?? candidates[0];
    return from ? [{ from, to }] : [];
  });
}

/** The run on this graph, given its tasks' records as they are once the renames are carried out. */
function withRecords(
  before: RunRecord,
  graph: readonly GraphNode[],
  dag: Dag,
  tasks: readonly TaskRecord[],
): RunRecord {
  const present = idsOf(graph);
  const carried = new Map(tasks.map(({ task, formerIds = [] }) => [task, formerIds]));
  const formerIdsOf = (id: string) =>
    [...renamedFromIn(dag, id), ...(carried.get(id) ?? [])].filter((former) => !present.has(former));
  const staysVisible = (task: TaskRecord) =>
    mayHaveJobs(task) ||
    task.launch !== undefined ||
    (!isSuperseded(before, task) && (hasWorked(task) || task.state === 'failed'));
  const retired = tasks.filter((task) => !present.has(task.task) && staysVisible(task)).map(({ task }) => task);
  const added = (before.added ?? []).filter((id) => present.has(id) && !carried.get(id)?.length);
  const run = withTasks(before, graph, retired.toSorted(), added);

  // A rerun or a backfill's `skip` that named a task still means it under its new id.
  const heirs = new Map([...present].flatMap((id) => formerIdsOf(id).map((former) => [former, id] as const)));
  const underNewIds = (ids: string[]) => [
    ...new Set(ids.map((id) => id.replace(/^[^[]+/, (task) => heirs.get(task) ?? task))),
  ];
  const taskRerunGenerations = { ...run.taskRerunGenerations };
  for (const [former, id] of heirs) {
    const generation = generationOf(run, former);
    if (generation > generationOf({ ...run, taskRerunGenerations }, id)) taskRerunGenerations[id] = generation;
  }
  return {
    ...run,
    taskRerunGenerations,
    skip: underNewIds(run.skip),
    leftAlone: run.leftAlone && underNewIds(run.leftAlone),
  };
}

/** The run and its records once every rename is carried out. */
export function afterRenames(before: RunRecord, dag: Dag, stored: readonly TaskRecord[]) {
  const records = new Map(stored.filter(({ task }) => !isItem(task)).map((task) => [task.task, task]));
  for (let run = before; ; ) {
    const change = nextGraphChange(run, dag, [...records.values()]);
    if (!change) return { run, records };
    run = change.run;
    if (change.rename) records.delete(change.rename.from.task);
    if (change.rename) records.set(change.rename.renamed.task, change.rename.renamed);
  }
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
