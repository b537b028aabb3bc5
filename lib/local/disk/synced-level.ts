import type { Level, Range, Write } from '../dynamo/dynalite.js';

/** A key's latest value as JSON text, which later changes to the object cannot reach. A deleted key has none. */
type Unsynced = { text: string | undefined };

/**
 * A database on disk whose every write is synced. Syncing each in turn would let the disk set the engine's pace, so
 * `batch` only takes note, and all that comes in during one sync shares the next. Reads see the noted writes. So
 * nothing that was read or written may be told to anyone until `synced` has resolved.
 */
export class SyncedLevel implements Level {
  readonly #unsynced = new Map<string, Unsynced>();
  /** The latest sync, done or not. Each follows the one before, so once one has failed nothing more is written. */
  #latest: Promise<void> = Promise.resolve();
  #latestHasBegun = true;

  constructor(
    private readonly level: Level,
    private readonly onFailure: (cause: Error) => void,
  ) {}

  open(): Promise<void> {
    return this.level.open();
  }

  async close(): Promise<void> {
    await Promise.allSettled([this.#latest]);
    await this.level.close();
  }

  getSync(key: string): unknown {
    const noted = this.#unsynced.get(key);
    return noted ? noted.text && JSON.parse(noted.text) : this.level.getSync(key);
  }

  async *values(range: Range): AsyncIterable<unknown> {
    const [from, to] = [range.gt ?? range.gte ?? '', range.lt ?? range.lte];
    const isInRange = (key: string) => key >= from && (to === undefined || key <= to);
    if ([...this.#unsynced.keys()].some(isInRange)) await this.synced();
    yield* this.level.values(range);
  }

  async batch(writes: Write[]): Promise<void> {
    for (const write of writes) {
      this.#unsynced.set(write.key, { text: write.type === 'put' ? JSON.stringify(write.value) : undefined });
    }
    if (writes.length === 0 || !this.#latestHasBegun) return;
    this.#latestHasBegun = false;
    this.#latest = this.#latest.then(() => this.#sync());
    this.#latest.catch(this.onFailure);
  }

  /** Resolves once every write so far would outlive a power loss. */
  synced(): Promise<void> {
    return this.#latest;
  }

  async #sync(): Promise<void> {
    this.#latestHasBegun = true;
    const group = [...this.#unsynced];
    const writes = group.map(
      ([key, { text }]): Write => (text ? { type: 'put', key, value: text } : { type: 'del', key }),
    );
    await this.level.batch(writes, { sync: true, valueEncoding: 'utf8' });
    for (const [key, noted] of group) if (this.#unsynced.get(key) === noted) this.#unsynced.delete(key);
  }
}
