import { type GraphNode, sortGraph } from '../../../model/dag/graph.js';
import { groupOf, isInGroup, nodeIdOf } from '../../../model/dag/ids.js';
import type { TaskState } from '../../../model/format/common.js';
import { own } from '../../../model/json.js';

// How the grid and the graph fold groups. A folded group stands for the task in it that most needs a look.

const MOST_TELLING_FIRST: TaskState[] = [
  'failed',
  'running',
  'upstream_failed',
  'cancelled',
  'pending',
  'succeeded',
  'skipped',
];

/** Outermost first. */
function groupsAround(id: string): string[] {
  const group = groupOf(id);
  return group === undefined ? [] : [...groupsAround(group), group];
}

export interface Line {
  id: string;
  depth: number;
  kind: 'task' | 'open' | 'folded';
}

export class Folding {
  private readonly folded: string[];

  /** `fold` is as the address has it. */
  constructor(
    private readonly tasks: readonly string[],
    fold = '',
  ) {
    this.folded = fold.split(',').filter(Boolean);
  }

  /** The `fold` of the address once this group has been opened or folded. */
  toggled(group: string): string {
    const others = this.folded.filter((each) => each !== group);
    return (others.length < this.folded.length ? others : [...others, group]).join();
  }

  /** The row or the box that shows a task or an item. */
  shownAs(id: string): string {
    return groupsAround(id).find((group) => this.folded.includes(group)) ?? nodeIdOf(id);
  }

  /** The task that a row or a box stands for in a run. */
  taskOf(shown: string, states: Record<string, TaskState>): string {
    if (!this.folded.includes(shown)) return shown;
    const members = this.tasks.filter((id) => isInGroup(id, shown));
    const inOrder = MOST_TELLING_FIRST.flatMap((state) => members.filter((id) => own(states, id) === state));
    return inOrder[0] ?? members[0] ?? shown;
  }

  /** Each group followed by what it holds, unless it is folded. */
  lines(within?: string, depth = 0): Line[] {
    const members = this.tasks.filter((id) => within === undefined || isInGroup(id, within));
    // A deployment may have turned a task into a group of the same name, and an old run still has the task.
    const children = new Map(
      members.map((id) => {
        const group = groupsAround(id)[depth];
        return [group ? `${group}.` : id, group] as const;
      }),
    );
    return [...children].flatMap(([id, group]): Line[] => {
      if (group === undefined) return [{ id, depth, kind: 'task' }];
      if (this.folded.includes(group)) return [{ id: group, depth, kind: 'folded' }];
      return [{ id: group, depth, kind: 'open' }, ...this.lines(group, depth + 1)];
    });
  }

  /** The graph with one node for each folded group, sorted. */
  graph(nodes: readonly GraphNode[]): GraphNode[] {
    const after = new Map<string, Set<string>>();
    for (const node of nodes) {
      const id = this.shownAs(node.id);
      const upstream = node.after.map((each) => this.shownAs(each)).filter((each) => each !== id);
      after.set(id, new Set([...(after.get(id) ?? []), ...upstream]));
    }
    for (;;) {
      const result = sortGraph([...after].map(([id, upstream]) => ({ id, after: [...upstream] })));
      if ('sorted' in result) return result.sorted;
      // A task that lies between two tasks of a group is both before and after it. Only one of those edges is drawn.
      const [from = '', to = ''] = result.cycle;
      after.get(from)?.delete(to);
    }
  }
}
