import { existsSync, mkdirSync, readFileSync, realpathSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Clock } from './clock.js';
import { createLevel, type Level } from './dynamo/dynalite.js';
import { ConnectionReset, EngineError, StateDirInUse } from './errors.js';

const FORMAT = '1';

/** LevelDB's lock is a POSIX lock, which a second attempt from the same process would release. */
const openHere = new Set<string>();

function readIfThere(file: string): string | undefined {
  try {
    return readFileSync(file, 'utf8').trim();
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'ENOENT') return undefined;
    throw error;
  }
}

function writeWhole(file: string, text: string): void {
  writeFileSync(`${file}.new`, `${text}\n`);
  renameSync(`${file}.new`, file);
}

/** The engine's one database, in a state folder or in memory. The system frees the folder's lock after a kill. */
export class Storage {
  #queue: Promise<unknown> = Promise.resolve();
  #closed = false;

  private constructor(
    readonly level: Level,
    readonly dir: string | undefined,
    private readonly clock: Clock,
  ) {}

  static async open(stateDir: string | undefined, clock: Clock): Promise<Storage> {
    if (stateDir === undefined) {
      const level = createLevel(undefined);
      await level.open();
      return new Storage(level, undefined, clock);
    }
    try {
      mkdirSync(stateDir, { recursive: true, mode: 0o700 });
    } catch (cause) {
      throw new EngineError(`${stateDir} cannot be a state folder: ${(cause as Error).message}`, { cause });
    }
    const dir = realpathSync(stateDir);
    const format = readIfThere(join(dir, 'format')) ?? FORMAT;
    if (format !== FORMAT) {
      throw new EngineError(`${stateDir} has format ${format}, and this version of Relatch reads format ${FORMAT}.`);
    }
    if (openHere.has(dir)) throw new StateDirInUse(stateDir);
    openHere.add(dir);
    const level = createLevel(join(dir, 'db'));
    try {
      await level.open();
    } catch (error) {
      openHere.delete(dir);
      const { cause = error } = error as Error;
      if ((cause as NodeJS.ErrnoException).code === 'LEVEL_LOCKED') throw new StateDirInUse(stateDir);
      throw new EngineError(`The state in ${stateDir} cannot be opened: ${(cause as Error).message}`, { cause });
    }
    if (!existsSync(join(dir, 'format'))) writeWhole(join(dir, 'format'), FORMAT);
    return new Storage(level, dir, clock);
  }

  /** Runs `work` alone, after all that was asked for before it. */
  turn<T>(work: (level: Level) => Promise<T>): Promise<T> {
    if (this.#closed) return Promise.reject(new ConnectionReset());
    const release = this.clock.hold();
    const result = this.#queue.then(() => work(this.level));
    this.#queue = result.then(release, release);
    return result;
  }

  async close(): Promise<void> {
    this.#closed = true;
    await this.#queue;
    await this.level.close();
    if (this.dir) openHere.delete(this.dir);
  }
}
