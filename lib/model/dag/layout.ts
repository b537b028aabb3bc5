import { ancestorsOf, type GraphNode } from './graph.js';

/** Steps that run one after another; each is a task, or branches that run side by side. */
export type Layout = (string | Layout[])[];

type Follows = (task: string, upstream: string) => boolean;

/**
 * Nests a sorted graph into chains and branches, so that a task comes after none but its own ancestors.
 * Edges between branches are left out: the gate in the job machine waits for those.
 */
export function layoutOf(sorted: readonly GraphNode[]): Layout {
  const ancestors = ancestorsOf(sorted);
  return nest(
    sorted.map(({ id }) => id),
    (task, upstream) => ancestors.get(task)?.has(upstream) ?? false,
  );
}

function nest(tasks: string[], follows: Follows): Layout {
  if (tasks.length <= 1) return tasks;
  for (let cut = 1; cut < tasks.length; cut++) {
    const [head, tail] = [tasks.slice(0, cut), tasks.slice(cut)];
    if (tail.every((task) => head.every((upstream) => follows(task, upstream)))) {
      return [...nest(head, follows), ...nest(tail, follows)];
    }
  }
  const separate = unrelatedGroups(tasks, follows);
  const branches = separate.length > 1 ? separate : groupsByLatestUpstream(tasks, follows);
  return [branches.map((branch) => nest(branch, follows))];
}

function unrelatedGroups(tasks: string[], follows: Follows): string[][] {
  let groups: Set<string>[] = [];
  for (const task of tasks) {
    const related = groups.filter((group) => [...group].some((upstream) => follows(task, upstream)));
    const merged = new Set([...related.flatMap((group) => [...group]), task]);
    groups = [...groups.filter((group) => !related.includes(group)), merged];
  }
  return groups.map((group) => tasks.filter((task) => group.has(task)));
}

/** One branch for each root. A task joins its latest ancestor, which is the likeliest to end last. */
function groupsByLatestUpstream(tasks: string[], follows: Follows): string[][] {
  const groupOf = new Map<string, string[]>();
  for (const task of tasks) {
    const latest = tasks.findLast((upstream) => follows(task, upstream));
    const group = (latest !== undefined && groupOf.get(latest)) || [];
    group.push(task);
    groupOf.set(task, group);
  }
  return [...new Set(groupOf.values())];
}
