import { appendFileSync, copyFileSync, existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { entryFile, LAMBDA_TIMEOUT } from '../../model/format/code.js';
import { entryRunSchema, LAUNCH_FILES } from '../../model/format/launch.js';
import { startEntryProcess } from './entry-process.js';
import { supervise } from './supervise.js';

const STOP_CHECK = 200;

/**
 * Runs a `runCode` attempt for the embedded engine, as launcher/local.py runs the other kinds. Its secrets are already
 * among this process's variables. `launcher` is this program's own file, which is among the runner's.
 */
export async function runInFolder(folder: string, launcher: string): Promise<void> {
  const path = (name: keyof typeof LAUNCH_FILES) => join(folder, LAUNCH_FILES[name]);
  writeFileSync(path('pid'), `${process.pid}`, { flag: 'wx' });
  const run = entryRunSchema.parse(JSON.parse(readFileSync(path('launch'), 'utf8')));
  const secrets = Object.fromEntries(Object.keys(run.secrets ?? {}).map((name) => [name, process.env[name] ?? '']));

  // The next engine removes this one's assembly.
  const [bundle, file] = [join(launcher, '..', entryFile(run.entry)), join(path('work'), 'entry.cjs')];
  mkdirSync(path('work'));
  for (const suffix of ['', '.map']) copyFileSync(bundle + suffix, file + suffix);

  const write = (lines: string[]) =>
    appendFileSync(path('log'), lines.map((line) => `${Date.now()} ${line}\n`).join(''));
  const { end } = await supervise({
    start: (signal) => startEntryProcess({ run, file, launcher, cwd: path('work'), secrets, write }, signal),
    secrets,
    isAskedToStop: async () => existsSync(path('stop')) || !existsSync(folder),
    checkEvery: STOP_CHECK,
    now: Date.now,
    deadline: Date.now() + LAMBDA_TIMEOUT,
  });
  writeFileSync(`${path('end')}.new`, JSON.stringify(end));
  renameSync(`${path('end')}.new`, path('end'));
}
