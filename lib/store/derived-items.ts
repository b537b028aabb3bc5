import { type Change, type Key, type Marks, put } from './changes.js';

// Some items only repeat a part of a task's or a run's record, under a key where others can find it: a pool slot, a
// resource lock, an entry in a dag's queue. They are written in the same transaction as the record, so none can be
// missing or left behind. This is also Relatch's limiter. A new item is written only if its key is free, so two tasks
// can never hold one slot or one lock: the second one's whole write is a conflict.

export interface DerivedItem {
  key: Key;
  record: object;
  marks?: Marks;
}

/** The changes that keep a record's derived items in step with it, as it goes from `before` to `after`. */
export function derivedChanges<Source>(
  itemsOf: (source: Source) => DerivedItem[],
  after: Source | undefined,
  before: Source | undefined,
): Change[] {
  const [had, has] = [before ? itemsOf(before) : [], after ? itemsOf(after) : []];
  const among = (items: DerivedItem[], { key }: DerivedItem) =>
    items.find((item) => item.key.pk === key.pk && item.key.sk === key.sk);
  const removed = had.filter((item) => !among(has, item)).map(({ key }): Change => ({ kind: 'remove', key }));
  const written = has.flatMap((item): Change[] => {
    const old = among(had, item);
    if (!old) return [put(item.key, item.record, undefined, item.marks)];
    return JSON.stringify(old) === JSON.stringify(item) ? [] : [{ kind: 'replace', ...item }];
  });
  return [...removed, ...written];
}
