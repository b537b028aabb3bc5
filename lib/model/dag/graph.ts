/** A task and the tasks that it directly follows. */
export interface GraphNode {
  id: string;
  after: string[];
}

/** Upstream first, otherwise as written; or the first cycle met. */
export function sortGraph<Node extends GraphNode>(nodes: readonly Node[]): { sorted: Node[] } | { cycle: string[] } {
  const byId = new Map(nodes.map((node) => [node.id, node]));
  const sorted = new Set<Node>();
  const visit = (id: string, path: string[]): string[] | undefined => {
    const node = byId.get(id);
    if (!node || sorted.has(node)) return undefined;
    if (path.includes(id)) return [...path.slice(path.indexOf(id)), id];
    for (const upstream of node.after) {
      const cycle = visit(upstream, [...path, id]);
      if (cycle) return cycle;
    }
    sorted.add(node);
    return undefined;
  };
  for (const node of nodes) {
    const cycle = visit(node.id, []);
    if (cycle) return { cycle };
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
  return tasks.map(({ id, after }) => ({ id, after }));
}
