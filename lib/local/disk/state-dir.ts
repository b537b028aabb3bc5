import { existsSync, mkdirSync, realpathSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { createLevel, type Level } from '../dynamo/dynalite.js';
import { EngineError, StateDamaged, StateDirInUse, StateWriteFailed } from '../errors.js';
import { findDamage, readIfThere } from './damage.js';

const FORMAT = '1';

/** LevelDB's lock is a POSIX lock, which a second attempt from the same process would release. */
const openHere = new Set<string>();

/** Opens a state folder's database, which is made if there is none. The system frees its lock after a kill. */
export async function openStateDir(stateDir: string): Promise<{ level: Level; release(): void }> {
  try {
    mkdirSync(stateDir, { recursive: true, mode: 0o700 });
  } catch (cause) {
    throw new EngineError(`${stateDir} cannot be a state folder: ${(cause as Error).message}`, { cause });
  }
  const dir = realpathSync(stateDir);
  const [formatFile, database] = [join(dir, 'format'), join(dir, 'db')];
  const format = readIfThere(formatFile)?.toString().trim() ?? FORMAT;
  if (format !== FORMAT) {
    throw new EngineError(`${stateDir} has format ${format}, and this version of Relatch reads format ${FORMAT}.`);
  }
  if (openHere.has(dir)) throw new StateDirInUse(stateDir);
  // The lock comes only with opening. An engine that holds it may replace a file under one look, but not under two.
  const damage = findDamage(database) && findDamage(database);
  if (damage) throw new StateDamaged(stateDir, `db/${damage}`);
  // The format is written only once there is a database.
  if (existsSync(formatFile) && !existsSync(join(database, 'CURRENT')))
    throw new StateDamaged(stateDir, 'db is missing or empty');

  openHere.add(dir);
  const level = createLevel(database);
  try {
    await level.open();
    if (!existsSync(formatFile)) {
      writeFileSync(`${formatFile}.new`, `${FORMAT}\n`, { flush: true });
      renameSync(`${formatFile}.new`, formatFile);
    }
  } catch (error) {
    await level.close();
    openHere.delete(dir);
    throw openingError(stateDir, error);
  }
  return { level, release: () => openHere.delete(dir) };
}

/** Why a LevelDB in a state folder did not open. Opening writes, so a full disk shows here too. */
export function openingError(stateDir: string, error: unknown): EngineError {
  const cause = ((error as Error).cause ?? error) as NodeJS.ErrnoException;
  if (cause.code === 'LEVEL_LOCKED') return new StateDirInUse(stateDir);
  if (cause.code === 'LEVEL_CORRUPTION') return new StateDamaged(stateDir, cause.message);
  return new StateWriteFailed(stateDir, cause);
}
