/** A task and the tasks that it directly follows. */
export interface GraphNode {
  id: string;
  after: string[];
  /** For a mapped task: the id of the task or the group that has the `forEach`. */
  mapping?: string;
}

/** Upstream first, otherwise as written; or the first cycle met. */
export function sortGraph<Node extends GraphNode>(nodes: readonly Node[]): { sorted: Node[] } | { cycle: string[] } {
  const byId = new Map(nodes.map((node) => [node.id, node]));
  const sorted = new Set<Node>();
  // A stack of its own, because the tasks of all dags together can form a chain too long for recursion.
  const path = new Set<string>();
  const pending = nodes.toReversed().map(({ id }) => ({ id, isLeaving: false }));
  for (let next = pending.pop(); next; next = pending.pop()) {
    const { id, isLeaving } = next;
    const node = byId.get(id);
    if (!node || sorted.has(node)) continue;
    if (isLeaving) {
      path.delete(id);
      sorted.add(node);
    } else if (path.has(id)) {
      const visited = [...path];
      return { cycle: [...visited.slice(visited.indexOf(id)), id] };
    } else {
      path.add(id);
      pending.push({ id, isLeaving: true }, ...node.after.toReversed().map((id) => ({ id, isLeaving: false })));
    }
  }
  return { sorted: [...sorted] };
}

/** Everything that each task of a sorted graph follows, directly or not. */
export function ancestorsOf(sorted: readonly GraphNode[]): Map<string, Set<string>> {
  const ancestors = new Map<string, Set<string>>();
  for (const { id, after } of sorted) {
    ancestors.set(id, new Set(after.flatMap((upstream) => [upstream, ...(ancestors.get(upstream) ?? [])])));
  }
  return ancestors;
}

/** A task and everything that follows it. */
export function withDownstream(sorted: readonly GraphNode[], task: string): string[] {
  const found = new Set([task]);
  for (const { id, after } of sorted) if (after.some((upstream) => found.has(upstream))) found.add(id);
  return [...found];
}

export function graphOf(tasks: readonly GraphNode[]): GraphNode[] {
  return tasks.map(({ id, after, mapping }) => ({ id, after, ...(mapping && { mapping }) }));
}
