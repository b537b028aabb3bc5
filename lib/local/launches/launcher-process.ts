import { type ChildProcess, spawn, spawnSync } from 'node:child_process';
import { closeSync, existsSync, openSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { builtFile } from '../../built-files.js';
import { notStarted } from '../../connectors/code/status.js';
import { lasting } from '../../connectors/connector-error.js';
import { type CodeEnd, codeEndSchema } from '../../model/format/code.js';
import { fileIn } from './folders.js';

// A launcher as a process of the user's machine.

/** Of the user's shell, the Python launcher's code gets only what finds and installs programs. */
const FROM_THE_SHELL =
  /^(PATH|HOME|USER|LANG|TMPDIR|VIRTUAL_ENV|(LC|UV|DOCKER|PYENV|SSL_CERT|XDG)_\w+|(HTTPS?|NO)_PROXY)$/i;
const COMPLAINTS = 'launcher.log';
const GIVEN_UP = 'none';

export interface LauncherCommand {
  /** Followed by the attempt's folder. */
  words: string[];
  environment: Record<string, string | undefined>;
}

let python: { path: string | undefined; program: string } | undefined;

/** Asked once, because a version manager's `python3` is a script that takes longer than a small task. */
function findPython(): string {
  if (python && python.path === process.env.PATH) return python.program;
  const script = 'import os, sys; assert sys.version_info >= (3, 9) and os.name == "posix"; print(sys.executable)';
  const { status, stdout } = spawnSync('python3', ['-c', script], { encoding: 'utf8' });
  if (status !== 0) {
    throw lasting(
      'ProgramMissing',
      'This task needs python3, of version 3.9 or later, on the PATH. On Windows, use WSL.',
    );
  }
  python = { path: process.env.PATH, program: stdout.trim() };
  return python.program;
}

export function pythonLauncher(variables: Record<string, string>): LauncherCommand {
  const inherited = Object.entries(process.env).filter(([name]) => FROM_THE_SHELL.test(name));
  return {
    words: [findPython(), '-E', '-S', builtFile('launcher', 'local.py')],
    environment: { ...Object.fromEntries(inherited), ...variables },
  };
}

/** In a session of its own, so that neither Ctrl-C nor the engine's end reaches it. */
export function startLauncher(
  folder: string,
  { words: [program = '', ...words], environment }: LauncherCommand,
): ChildProcess {
  const complaints = openSync(join(folder, COMPLAINTS), 'a');
  const child = spawn(program, [...words, folder], {
    env: environment,
    detached: true,
    stdio: ['ignore', 'ignore', complaints],
  });
  closeSync(complaints);
  child.unref();
  return child;
}

/**
 * The end of the attempt in this folder, or undefined while its launcher runs. A launcher that has not yet taken the
 * attempt is kept from doing so, unless `isStarting` says that this engine is waiting for it.
 */
export function endIn(folder: string, isStarting: boolean): CodeEnd | undefined {
  // In this order, because a launcher writes its end and then exits.
  const launcher = isStarting ? 'running' : launcherOf(folder);
  const file = fileIn(folder, 'end');
  if (existsSync(file)) return codeEndSchema.parse(JSON.parse(readFileSync(file, 'utf8')));
  if (launcher === 'running') return undefined;
  const said = existsSync(join(folder, COMPLAINTS)) ? readFileSync(join(folder, COMPLAINTS), 'utf8').slice(-1000) : '';
  if (launcher === 'none' && !said) return notStarted('The local engine ended before the code had begun.');
  const message = `The code's launcher has died, and the code with it, which may have done its work. ${said}`;
  return { state: 'failed', error: { name: 'CodeDied', message: message.trim() } };
}

function launcherOf(folder: string): 'running' | 'dead' | 'none' {
  const file = fileIn(folder, 'pid');
  try {
    writeFileSync(file, GIVEN_UP, { flag: 'wx' });
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'EEXIST') throw error;
  }
  const pid = readFileSync(file, 'utf8');
  if (pid === GIVEN_UP) return 'none';
  // The file is empty for the moment in which the launcher writes it.
  const isAlive = pid === '' ? Date.now() - statSync(file).mtimeMs < 10_000 : isLauncher(Number(pid), basename(folder));
  return isAlive ? 'running' : 'dead';
}

/** Where there is a /proc, it also shows whether another program has the id by now. */
function isLauncher(pid: number, key: string): boolean {
  try {
    return existsSync('/proc/self') ? readFileSync(`/proc/${pid}/cmdline`, 'utf8').includes(key) : process.kill(pid, 0);
  } catch {
    return false;
  }
}
