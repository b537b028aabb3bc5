export interface Key {
  pk: string;
  sk: string;
}

/** Attributes kept outside the record's JSON, for the indexes and for fencing. */
export interface Marks {
  open?: 'run' | 'backfill' | 'queue' | 'place';
  owner?: string;
  /** A run's keys in the index of runs. */
  dagAndState?: string;
  startKey?: string;
}

/** What an item holds that this release does not know. A write over the item puts it back. */
export interface Unread {
  fields: Record<string, unknown>;
  attributes: Record<string, unknown>;
}

/** The item as it was read, which a write to it must name. */
export interface Revision {
  readonly rev: string;
  readonly unread?: Unread;
}

export interface Put {
  kind: 'put';
  key: Key;
  record: object;
  expected: string | undefined;
  marks?: Marks;
  unread?: Unread;
  /** An item that the record refers to. Its key is made from its content, and it is stored first unless it is there. */
  refersTo?: { key: Key; record: object };
  /** The oldest format version whose readers understand the item, if that is not the first. */
  version?: number;
}

/** One item's part in a write. There is no unconditional one. */
export type Change =
  | Put
  /** For an item that is derived from another in the same write, whose revision guards both. */
  | { kind: 'replace'; key: Key; record: object; marks?: Marks }
  | { kind: 'remove'; key: Key; expected?: string }
  | { kind: 'check'; key: Key; owner: string };

/** Writes a record over `before`, or where there was none. */
export function put(
  key: Key,
  record: object,
  before: Revision | undefined,
  marks?: Marks,
  unread = before?.unread,
): Put {
  return { kind: 'put', key, record, expected: before?.rev, marks, unread };
}

const ABSENT = 'attribute_not_exists(pk)';
const PRESENT = 'attribute_exists(pk)';
const UNCHANGED = 'rev = :expected';
const OWNED = '#owner = :owner';
/** The SDK resends a write whose reply was lost, and the resend then meets the first. */
const ALREADY_MINE = 'rev = :mine';

interface Condition {
  ConditionExpression: string;
  ExpressionAttributeNames?: Record<string, string>;
  ExpressionAttributeValues?: Record<string, string>;
}

/** Every condition expression that Relatch uses. `mine` is the revision being written. */
export function conditionOf(change: Change, mine: string): Condition {
  if (change.kind === 'replace') return { ConditionExpression: PRESENT };
  if (change.kind === 'remove') {
    if (change.expected === undefined) return { ConditionExpression: PRESENT };
    return { ConditionExpression: UNCHANGED, ExpressionAttributeValues: { ':expected': change.expected } };
  }
  if (change.kind === 'check') {
    return {
      ConditionExpression: OWNED,
      ExpressionAttributeNames: { '#owner': 'owner' },
      ExpressionAttributeValues: { ':owner': change.owner },
    };
  }
  if (change.expected === undefined) {
    return { ConditionExpression: `${ABSENT} OR ${ALREADY_MINE}`, ExpressionAttributeValues: { ':mine': mine } };
  }
  return {
    ConditionExpression: `${UNCHANGED} OR ${ALREADY_MINE}`,
    ExpressionAttributeValues: { ':expected': change.expected, ':mine': mine },
  };
}
