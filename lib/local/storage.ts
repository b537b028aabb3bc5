import type { Clock } from './clock.js';
import { openStateDir } from './disk/state-dir.js';
import { SyncedLevel } from './disk/synced-level.js';
import { createLevel, type Level } from './dynamo/dynalite.js';
import { ConnectionReset, StateWriteFailed } from './errors.js';

/** The engine's one database, in a state folder or in memory. */
export class Storage {
  /** Set once a write to the folder has failed. No turn is answered from then on, as if the process had been killed. */
  failure: StateWriteFailed | undefined;
  onFailure: (failure: StateWriteFailed) => void = () => {};
  readonly level: Level;
  readonly #disk: SyncedLevel | undefined;
  #queue: Promise<unknown> = Promise.resolve();
  #closed = false;

  private constructor(
    opened: Level,
    readonly dir: string | undefined,
    private readonly clock: Clock,
    private readonly release = () => {},
  ) {
    if (dir !== undefined) {
      this.#disk = new SyncedLevel(opened, (cause) => {
        this.failure ??= new StateWriteFailed(dir, cause);
        this.onFailure(this.failure);
      });
    }
    this.level = this.#disk ?? opened;
  }

  static async open(stateDir: string | undefined, clock: Clock): Promise<Storage> {
    if (stateDir !== undefined) {
      const { level, release } = await openStateDir(stateDir);
      return new Storage(level, stateDir, clock, release);
    }
    const level = createLevel(undefined);
    await level.open();
    return new Storage(level, undefined, clock);
  }

  /**
   * Runs `work` alone, after all that was asked for before it. Its outcome, even a read's or a refusal, is held back
   * until all that it may have seen is on disk. So an intent is there before its job is submitted.
   */
  turn<T>(work: (level: Level) => Promise<T>): Promise<T> {
    if (this.#closed) return Promise.reject(new ConnectionReset());
    const release = this.clock.hold();
    const worked = this.#queue.then(() => work(this.level));
    const disk = this.#disk;
    if (!disk) {
      this.#queue = worked.then(release, release);
      return worked;
    }
    // The next turn does not wait for the disk, so that its writes can share a sync with those of the turns after it.
    this.#queue = Promise.allSettled([worked]);
    const result = worked.finally(() => disk.synced().catch(breakConnection));
    result.then(release, release);
    return result;
  }

  async close(): Promise<void> {
    this.#closed = true;
    await this.#queue;
    await this.level.close();
    this.release();
  }
}

function breakConnection(): never {
  throw new ConnectionReset();
}
