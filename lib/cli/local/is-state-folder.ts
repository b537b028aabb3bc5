import { existsSync } from 'node:fs';
import { join } from 'node:path';

/** Whether a command or an engine has used this folder. Unlike `StateFolder`, it loads no database. */
export function isStateFolder(path: string): boolean {
  return existsSync(join(path, 'relatch.lock')) || existsSync(join(path, 'db', 'LOCK'));
}
