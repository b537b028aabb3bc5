// A task in a group has the id `GROUP.TASK`, and an item of a mapped task has the id `TASK[INDEX]`.

/** The id of the group that a task or a group is directly in. */
export function groupOf(id: string): string | undefined {
  return id.includes('.') ? id.slice(0, id.lastIndexOf('.')) : undefined;
}

export function isInGroup(id: string, group: string): boolean {
  return id.startsWith(`${group}.`);
}

/** What a name means where it is written: first a sibling, then something in each group further out. */
export function resolveId(
  name: string,
  group: string | undefined,
  exists: (id: string) => boolean,
): string | undefined {
  const id = group === undefined ? name : `${group}.${name}`;
  if (exists(id)) return id;
  return group === undefined ? undefined : resolveId(name, groupOf(group), exists);
}

export function itemId(task: string, index: number): string {
  return `${task}[${index}]`;
}

const ITEM_ID = /\[(\d+)\]$/;

/** Undefined unless the id is an item's. */
export function indexOf(id: string): number | undefined {
  const [, index] = ITEM_ID.exec(id) ?? [];
  return index === undefined ? undefined : Number(index);
}

export function isItem(id: string): boolean {
  return indexOf(id) !== undefined;
}

/** The id that a task or an item has in its dag and in its run's graph. */
export function nodeIdOf(id: string): string {
  return id.replace(ITEM_ID, '');
}
