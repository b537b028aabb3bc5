export interface Key {
  pk: string;
  sk: string;
}

/** Attributes kept outside the record's JSON, for the indexes. */
export interface Marks {
  open?: 'run' | 'backfill' | 'queue' | 'place';
  /** The ARN of the execution that stands for the open run or backfill. */
  owner?: string;
  /** A run's keys in the index of runs. */
  dagAndState?: string;
  startKey?: string;
}

/** The item as it was read, which a write to it must name. */
export interface Revision {
  readonly rev: string;
}

export interface Put {
  kind: 'put';
  key: Key;
  record: object;
  expected: string | undefined;
  marks?: Marks;
  /** An item that the record refers to. Its key is made from its content, and it is stored first unless it is there. */
  refersTo?: { key: Key; record: object };
}

/** One item's part in a write. There is no unconditional one. */
export type Change =
  | Put
  /**
   * For a derived item. The record that it is derived from is in the same write, and that one's revision guards both.
   */
  | { kind: 'replace'; key: Key; record: object; marks?: Marks }
  | { kind: 'remove'; key: Key; expected?: string }
  | { kind: 'check'; key: Key; expected: string };

/** Writes a record over `before`, or where there was none. */
export function put(key: Key, record: object, before: Revision | undefined, marks?: Marks): Put {
  return { kind: 'put', key, record, expected: before?.rev, marks };
}

const ABSENT = 'attribute_not_exists(pk)';
const PRESENT = 'attribute_exists(pk)';
const UNCHANGED = 'rev = :expected';
/**
 * The SDK resends a write whose reply was lost. The resend finds its own revision, and must not count as a conflict.
 */
const ALREADY_MINE = 'rev = :mine';

interface Condition {
  ConditionExpression: string;
  ExpressionAttributeValues?: Record<string, string>;
}

/** Every condition expression that Relatch uses. `mine` is the revision being written. */
export function conditionOf(change: Change, mine: string): Condition {
  if (change.kind === 'replace') return { ConditionExpression: PRESENT };
  if (change.kind === 'remove' || change.kind === 'check') {
    if (change.expected === undefined) return { ConditionExpression: PRESENT };
    return { ConditionExpression: UNCHANGED, ExpressionAttributeValues: { ':expected': change.expected } };
  }
  if (change.expected === undefined) {
    return { ConditionExpression: `${ABSENT} OR ${ALREADY_MINE}`, ExpressionAttributeValues: { ':mine': mine } };
  }
  return {
    ConditionExpression: `${UNCHANGED} OR ${ALREADY_MINE}`,
    ExpressionAttributeValues: { ':expected': change.expected, ':mine': mine },
  };
}
