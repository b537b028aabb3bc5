import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { isWholeTable, liveFiles, readLog } from './leveldb-files.js';

export function readIfThere(file: string): Buffer | undefined {
  try {
    return readFileSync(file);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'ENOENT') return undefined;
    throw error;
  }
}

/**
 * Says what is wrong with a LevelDB folder, if anything. It must run before the database is opened: LevelDB skips the
 * records of a log that fail their checksum and then deletes that log, and its binding for Node has no option that
 * makes it refuse them or verify a table. A lost intent would be a second job.
 */
export function findDamage(dir: string): string | undefined {
  const names = existsSync(dir) ? readdirSync(dir) : [];
  const current = readIfThere(join(dir, 'CURRENT'))?.toString();
  // Without this file LevelDB starts an empty database, and deletes the tables.
  if (current === undefined) return names.some((name) => /\.(log|ldb)$/.test(name)) ? 'CURRENT is missing' : undefined;
  const manifest = /^(MANIFEST-\d+)\n$/.exec(current)?.[1];
  if (!manifest) return 'CURRENT names no manifest';

  const problemWith = (name: string, isWhole: (file: Buffer) => unknown) => {
    const file = readIfThere(join(dir, name));
    if (!file) return `${name} is missing`;
    return isWhole(file) ? undefined : `${name} fails its checksum`;
  };
  const edits = readLog(readIfThere(join(dir, manifest)) ?? Buffer.alloc(0));
  if (!edits?.length) return problemWith(manifest, () => false);

  // A file that the manifest does not list may be half of one that a kill interrupted, and is never read.
  const { firstLog, tables } = liveFiles(edits);
  const fileName = (number: number, extension: string) => `${String(number).padStart(6, '0')}.${extension}`;
  const laterLogs = names.filter((name) => name.endsWith('.log') && Number.parseInt(name, 10) > firstLog);
  const logs = firstLog === 0 ? laterLogs : [fileName(firstLog, 'log'), ...laterLogs];
  return [
    ...logs.map((name) => problemWith(name, readLog)),
    ...[...tables].map((number) => problemWith(fileName(number, 'ldb'), isWholeTable)),
  ].find(Boolean);
}
