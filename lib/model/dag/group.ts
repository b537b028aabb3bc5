import type { DagDefaults } from './defaults.js';
import type { Task, TaskOptions } from './task.js';

/** What a dag or a group holds, by id. */
export type Members = Record<string, Task | Group>;

/** The ids that `after` may name among these members: their own, and `GROUP.TASK` for what their groups hold. */
export type IdsIn<Given extends Members> = {
  [Id in keyof Given & (string | number)]: `${Id}` | (Given[Id] extends Group<infer Inner> ? `${Id}.${Inner}` : never);
}[keyof Given & (string | number)];

/** The names in the members' `after` that none of them has, and that must be found further out. */
type OuterIds<Given extends Members> =
  string extends IdsIn<Given> ? never : Exclude<Given[keyof Given]['after'][number], IdsIn<Given>>;

export interface GroupOptions<Given extends Members = Members, After extends string = never>
  extends Pick<TaskOptions<After>, 'after' | 'when' | 'triggerRule' | 'forEach' | 'maxActiveItems'> {
  /** Its tasks and groups. Each gets the id `GROUP.ID`, and inside the group is called by its short one. */
  tasks: Given;
  /**
   * Options for its tasks, which lie over the dag's `defaults`.
   * @default none
   */
  defaults?: DagDefaults;
}

/** A group as `group()` returns it. `dag()` checks it, so that a refusal can name the dag and the group. */
export interface Group<Ids extends string = string, After extends string = string> {
  readonly group: GroupOptions<Members, string>;
  /** These two only carry types: the ids that it holds, and those that it or its tasks follow outside it. */
  readonly ids: readonly Ids[];
  readonly after: readonly After[];
}

/** Tasks that are followed, skipped or mapped together. With `forEach`, each item goes through all of them by itself. */
export function group<Given extends Members, const After extends string = never>(
  options: GroupOptions<Given, After>,
): NoInfer<Group<IdsIn<Given>, After | OuterIds<Given>>> {
  return { group: options, ids: [], after: [] };
}

export function isGroup(member: Task | Group | undefined): member is Group {
  return typeof member === 'object' && member !== null && 'group' in member;
}
