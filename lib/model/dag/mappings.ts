import { Refusal, within } from '../errors.js';
import type { FlatDag } from './flatten.js';
import { isInGroup } from './ids.js';
import type { TaskSpec } from './manifest.js';

// Which tasks share a `forEach`, and how they stand in the graph.

type Node = Pick<TaskSpec, 'id' | 'after' | 'mapping' | 'settings'>;

/** Gives each mapped task its `mapping`. `about` names a task or a group for a refusal. */
export function withMappings<Spec extends Node>(
  specs: Spec[],
  { tasks, groups }: FlatDag,
  about: (id: string) => string,
) {
  const changed = new Map<string, Spec>();
  for (const [mapping, { forEach, maxActiveItems }] of [...Object.entries(tasks), ...groups]) {
    within(about(mapping), () => {
      if (forEach === undefined && maxActiveItems === undefined) return;
      if (forEach === undefined) throw new Refusal('InvalidDag', 'It has maxActiveItems, but no forEach.');
      const members = specs.filter(({ id }) => id === mapping || isInGroup(id, mapping));
      const inner = members.map(({ id }) => changed.get(id)?.mapping).find(Boolean);
      if (inner) {
        throw new Refusal(
          'InvalidDag',
          `It has a forEach, and so has "${inner}" inside it. Make one list of all the pairs, or map a triggerDag over the outer list.`,
        );
      }
      for (const member of beginningTogether(members)) changed.set(member.id, { ...member, mapping });
    });
  }
  return specs.map((spec) => changed.get(spec.id) ?? spec);
}

/**
 * A list is expanded once for all the tasks of its group, so they begin together. What any of them follows outside the
 * group, its first tasks follow, and an item then waits only for the same item of its siblings.
 */
function beginningTogether<Spec extends Node>(members: Spec[]): Spec[] {
  const isMember = (id: string) => members.some((member) => member.id === id);
  const outside = [...new Set(members.flatMap(({ after }) => after.filter((id) => !isMember(id))))];
  const first = members.filter(({ after }) => !after.some(isMember));
  if (new Set(first.map(({ settings }) => settings.triggerRule)).size > 1) {
    throw new Refusal(
      'InvalidDag',
      'Its first tasks begin together, so they need the same triggerRule. Give it to the group.',
    );
  }
  return members.map((spec) => ({ ...spec, after: first.includes(spec) ? outside : spec.after.filter(isMember) }));
}
