import type { GraphNode } from '../dag/graph.js';
import { indexOf, isItem, itemId, nodeIdOf } from '../dag/ids.js';
import type { TaskState } from '../format/common.js';
import type { RunRecord } from '../format/run-record.js';

// Where a task or an item stands in its run's graph.

type Graph = Pick<RunRecord, 'graph'>;

export function nodeOf({ graph }: Graph, id: string): GraphNode | undefined {
  const nodeId = nodeIdOf(id);
  return graph.find((node) => node.id === nodeId);
}

export function isMapped(run: Graph, id: string): boolean {
  return nodeOf(run, id)?.mapping !== undefined;
}

/** The tasks that share this one's `forEach`, upstream first; without one, the task alone. */
export function membersOf(run: Graph, id: string): string[] {
  const mapping = nodeOf(run, id)?.mapping;
  return mapping === undefined
    ? [nodeIdOf(id)]
    : run.graph.flatMap((node) => (node.mapping === mapping ? node.id : []));
}

/** The first of those, through which they are all scheduled. */
export function leaderOf(run: Graph, id: string): string {
  return membersOf(run, id)[0] ?? id;
}

/** The record that `reader` means by a task's id. For an item and its sibling, that is the sibling's item of the same index. */
export function idSeenBy(run: Graph, reader: string, task: string): string {
  const index = indexOf(reader);
  return index !== undefined && membersOf(run, reader).includes(task) ? itemId(task, index) : task;
}

/** The tasks that it directly follows. For an item they are only items: its head has waited for the others. */
export function upstreamOf(run: Graph, id: string): string[] {
  const after = (nodeOf(run, id)?.after ?? []).map((task) => idSeenBy(run, id, task));
  return isItem(id) ? after.filter(isItem) : after;
}

/** The first task of the unbroken chain of failures that leads to this one. */
export function failedUpstream(run: Graph, id: string, stateOf: (id: string) => TaskState): string | undefined {
  const after = (nodeOf(run, id)?.after ?? []).map((task) => idSeenBy(run, id, task));
  const failed = after.find((task) => ['failed', 'cancelled', 'upstream_failed'].includes(stateOf(task)));
  return failed && stateOf(failed) === 'upstream_failed' ? (failedUpstream(run, failed, stateOf) ?? failed) : failed;
}
