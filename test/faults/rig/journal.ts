const KINDS = {
  runs: ({ pk }) => pk.startsWith('runs#'),
  tasks: ({ pk }) => pk.startsWith('tasks#'),
  items: ({ pk }) => pk.startsWith('items#'),
  lists: ({ pk }) => pk.startsWith('list#'),
  launches: ({ pk }) => pk.startsWith('launched#'),
  slots: ({ pk, sk }) => pk.startsWith('dag#') && sk === 'state',
  queue: ({ pk }) => pk.startsWith('queue#'),
  turns: ({ pk, sk }) => pk.startsWith('turn#') && sk === 'turn',
  places: ({ pk }) => pk.startsWith('pool#'),
  backfills: ({ pk }) => pk.startsWith('backfills#'),
  backfillLocks: ({ pk, sk }) => pk.startsWith('dag#') && sk === 'backfill',
  outcomes: ({ pk }) => pk.startsWith('dates#'),
  codeClaims: ({ pk, sk }) => pk.startsWith('code#') && sk === 'claim',
  takenEvents: ({ pk }) => pk.startsWith('event#'),
  keptEvents: ({ pk }) => pk.startsWith('kept#'),
  alerts: ({ pk }) => pk === 'alerts',
  posts: ({ pk }) => pk.startsWith('alerts#'),
};

/** Every write that the table took, in order. It is read off the wire, so a fault in lib/store cannot hide itself. */
export class Journal {
  /** Each has `index`, `at`, `by` (the invocation), `pk`, `kind`, `record` (none for a removal) and `before`. */
  writes = [];
  #items = new Map();
  #tokens = new Set();

  /** The index of the last write. */
  get index() {
    return this.writes.at(-1)?.index ?? 0;
  }

  /** What an invocation of the job function is working on: the task that it last wrote, or else the one it was given. */
  workOf(invocation) {
    const { record } =
      this.writes.findLast(
        ({ by, kind, record }) => by === invocation && ['tasks', 'items'].includes(kind) && record,
      ) ?? {};
    const { dag, runId, task, intent, attempt } = record ?? invocation.event.state ?? {};
    return { task: `${dag} ${runId} ${task}`, key: intent?.key, jobId: attempt?.jobId };
  }

  /** Takes note of a DynamoDB request that has succeeded. A resend changes nothing, and is left out. */
  add({ action, input }, by, at) {
    if (['GetItem', 'Query', 'BatchGetItem'].includes(action) || this.#tokens.has(input.ClientRequestToken)) return;
    if (input.ClientRequestToken) this.#tokens.add(input.ClientRequestToken);
    const members = input.TransactItems ?? [{ [action.replace('Item', '')]: input }];
    // The parts of one transaction share an index, because nothing can come between them.
    const index = this.index + 1;
    for (const { Put, Delete, ConditionCheck } of members) {
      if (ConditionCheck) continue;
      if (!Put && !Delete) throw new Error(`The journal cannot read this ${action}.`);
      const { pk, sk, rev, data, open } = Put?.Item ?? Delete.Key;
      const item = { pk: pk.S, sk: sk.S, rev: rev?.S, open: open?.S, record: data && JSON.parse(data.S) };
      const key = `${item.pk} ${item.sk}`;
      const before = this.#items.get(key);
      if (before?.rev === item.rev) continue;
      item.kind = Object.keys(KINDS).find((kind) => KINDS[kind](item));
      if (Put) this.#items.set(key, item);
      else this.#items.delete(key);
      this.writes.push({ index, at, by, pk: item.pk, kind: item.kind, record: item.record, before: before?.record });
    }
  }

  /** The records that are there now, by kind. `open` are those in the index of open work. */
  get table() {
    const table = Object.fromEntries([...Object.keys(KINDS), 'open'].map((kind) => [kind, []]));
    for (const { kind, open, record } of this.#items.values()) {
      table[kind]?.push(record);
      if (open) table.open.push(record);
    }
    return table;
  }
}
