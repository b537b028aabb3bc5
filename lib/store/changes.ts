export interface Key {
  pk: string;
  sk: string;
}

/** Attributes kept outside the record's JSON, for the index of open work and for fencing. */
export interface Marks {
  open?: 'run' | 'backfill' | 'queue';
  owner?: string;
}

/** One item's part in a write. There is no unconditional one. */
export type Change =
  | { kind: 'put'; key: Key; record: object; expected: string | undefined; marks?: Marks }
  | { kind: 'remove'; key: Key }
  | { kind: 'check'; key: Key; owner: string };

/** Writes a record over `before`, or where there was none. */
export function put(key: Key, record: object, before: { rev: string } | undefined, marks?: Marks): Change {
  return { kind: 'put', key, record, expected: before?.rev, marks };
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
  if (change.kind === 'remove') return { ConditionExpression: PRESENT };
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
