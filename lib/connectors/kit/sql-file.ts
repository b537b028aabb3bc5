import { isUtf8 } from 'node:buffer';
import { readFileSync, statSync } from 'node:fs';
import { resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { errorInfo, Refusal } from '../../model/errors.js';
import { LIMITS } from '../../model/limits.js';
import { rememberFile } from './file-texts.js';

/**
 * The text of a UTF-8 file, read now, with `\n` for its line breaks. A refusal of one of its templates names the file
 * and the line. A relative path starts at the working directory, so prefer `new URL('./load.sql', import.meta.url)`.
 */
export function sqlFile(file: string | URL): string {
  const path = String(file).startsWith('file:') ? fileURLToPath(file) : resolve(String(file));
  const bytes = readBytes(path);
  const text = new TextDecoder().decode(bytes).replace(/\r\n?/g, '\n');
  // UTF-16 without a byte order mark is valid UTF-8, full of NULs.
  if (!isUtf8(bytes) || text.includes('\0')) {
    const line = text.slice(0, text.search(/[\0\uFFFD]/)).split('\n').length;
    throw new Refusal(
      'InvalidDag',
      `${path}, line ${line}: this is not UTF-8 text. Save the file as UTF-8, not as UTF-16 ("Unicode") or Windows-1252 ("ANSI").`,
    );
  }
  rememberFile(text, path);
  return text;
}

function readBytes(path: string): Buffer {
  try {
    if (statSync(path).size <= LIMITS.taskBytes) return readFileSync(path);
  } catch (error) {
    throw new Refusal(
      'InvalidDag',
      `${path} cannot be read (${errorInfo(error).message.split(',')[0]}). For a file beside the dag, write sqlFile(new URL('./NAME.sql', import.meta.url)).`,
    );
  }
  throw new Refusal('LimitExceeded', `${path} is over a task's limit of ${LIMITS.taskBytes / 1024} KiB.`);
}
