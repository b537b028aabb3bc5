const KINDS = {
  runs: ({ pk }) => pk.startsWith('runs#'),
  tasks: ({ pk }) => pk.startsWith('tasks#'),
  slots: ({ pk, sk }) => pk.startsWith('dag#') && sk === 'state',
  queue: ({ pk }) => pk.startsWith('queue#'),
  turns: ({ pk, sk }) => pk.startsWith('turn#') && sk === 'turn',
  backfills: ({ pk }) => pk.startsWith('backfills#'),
  backfillLocks: ({ pk, sk }) => pk.startsWith('dag#') && sk === 'backfill',
  outcomes: ({ pk }) => pk.startsWith('dates#'),
  alerts: ({ pk }) => pk === 'alerts',
  open: ({ open }) => open !== undefined,
};

/** The table's records by kind, read without lib/store so that a fault there cannot hide itself. */
export async function readTable(scan) {
  const items = [];
  let page = {};
  do {
    page = await scan({ ExclusiveStartKey: page.LastEvaluatedKey });
    for (const { pk, sk, open, data } of page.Items)
      items.push({ pk: pk.S, sk: sk.S, open, record: JSON.parse(data.S) });
  } while (page.LastEvaluatedKey);
  const records = (isKind) => items.filter(isKind).map(({ record }) => record);
  return Object.fromEntries(Object.entries(KINDS).map(([kind, isKind]) => [kind, records(isKind)]));
}

export function heldLocks({ slots, queue, turns, backfillLocks, alerts, open }) {
  return [
    ...slots.flatMap(({ dag, active }) => active.map((date) => `a slot of ${dag}, by ${date}`)),
    ...slots.filter(({ queued }) => queued !== 0).map(({ dag, queued }) => `${queued} places in the queue of ${dag}`),
    ...queue.map(({ dag, logicalDate }) => `a place in the queue of ${dag}, by ${logicalDate}`),
    ...turns.map(({ turn, task }) => `the turn on ${turn}, by ${task}`),
    ...backfillLocks.filter(({ held }) => held).map(({ dag }) => `the backfill lock of ${dag}`),
    ...alerts.map(({ subject }) => `the unsent alert "${subject}"`),
    ...open.map(({ dag, logicalDate = 'a backfill' }) => `an open entry of ${dag}, for ${logicalDate}`),
  ];
}
