import { Readable } from 'node:stream';
import { AwsError } from '../errors.js';
import type { TableSpec } from '../template/specs.js';
import { type Item, type KeySpace, type Level, type Store, type Write, writeUnits } from './dynalite.js';

/** A store for one dynalite action. It reads the database, and only collects what the action writes. */
export class Draft implements Store {
  readonly options = { maxItemSize: 400 * 1024 };
  readonly writes: Write[] = [];
  /** The last item that the action looked up, which for a write is the one that its condition met. */
  target: { key: string; item: Item | undefined } | undefined;
  itemUnits = 0;
  indexUnits = 0;

  constructor(
    private readonly level: Level,
    private readonly tables: ReadonlyMap<string, TableSpec>,
  ) {}

  getTable: Store['getTable'] = (name, ...rest) => {
    const done = rest.length === 1 ? rest[0] : rest[1];
    const table = this.tables.get(name);
    if (table) done(undefined, { ...table, TableStatus: 'ACTIVE' });
    else done(new AwsError('ResourceNotFoundException', 'Requested resource not found'));
  };

  getItemDb(table: string): KeySpace {
    return this.#space(`item~${table}~`, (before, after) => {
      this.itemUnits += Math.max(writeUnits(before), writeUnits(after));
    });
  }

  getIndexDb(_indexType: string, table: string, index: string): KeySpace {
    return this.#space(`index~${table}~${index}~`, (before, after) => {
      if (JSON.stringify(before) !== JSON.stringify(after)) this.indexUnits += writeUnits(after ?? before);
    });
  }

  #space(prefix: string, charge: (before: Item | undefined, after: Item | undefined) => void): KeySpace {
    const stored = (key: string) =>
      this.target?.key === prefix + key ? this.target.item : (this.level.getSync(prefix + key) as Item | undefined);
    return {
      // Requests take turns, so no key needs a lock.
      lock: (_key, run) => run((done) => done),
      get: (key, done) => {
        this.target = { key: prefix + key, item: stored(key) };
        done(undefined, this.target.item);
      },
      put: (key, item, done) => {
        // In an index entry, dynalite sets a projected attribute that the item lacks to `undefined`.
        const value = Object.fromEntries(Object.entries(item).filter(([, attribute]) => attribute !== undefined));
        charge(stored(key), value);
        this.writes.push({ type: 'put', key: prefix + key, value });
        done();
      },
      del: (key, done) => {
        charge(stored(key), undefined);
        this.writes.push({ type: 'del', key: prefix + key });
        done();
      },
      createValueStream: ({ gt, gte = '', lt = '\xff', lte, reverse, limit }) => {
        const from = gt ? { gt: prefix + gt } : { gte: prefix + gte };
        const to = lte ? { lte: prefix + lte } : { lt: prefix + lt };
        return Readable.from(this.level.values({ ...from, ...to, reverse, limit }));
      },
    };
  }
}
