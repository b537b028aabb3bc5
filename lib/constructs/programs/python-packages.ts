import { spawnSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Refusal } from '../../model/errors.js';

// Lambda starts too often to install requirements then, so they are installed at synthesis, for its platform.

const FOR_LAMBDA = [
  '--python-version',
  '3.13',
  '--python-platform',
  'aarch64-manylinux_2_28',
  '--only-binary',
  ':all:',
];

/** launcher/installing.py picks the same file. */
function requirementsFile(project: string, entry: string): string | undefined {
  const has = (file: string, pattern: RegExp) =>
    existsSync(join(project, file)) && pattern.test(readFileSync(join(project, file), 'utf8').trimStart());
  if (has(entry, /^# \/\/\/ script\s*$/m)) return entry;
  const hasList = existsSync(join(project, 'requirements.txt'));
  if (has('pyproject.toml', /^\[project\]/m) && (!hasList || has('pyproject.toml', /^dependencies\b/m)))
    return 'pyproject.toml';
  return hasList ? 'requirements.txt' : undefined;
}

export function installForLambda(project: string, entry: string, target: string): void {
  const file = requirementsFile(project, entry);
  if (!file) return;
  const uv = (args: string[], input?: string): string => {
    const { error, status, stdout, stderr } = spawnSync('uv', args, { cwd: project, input, encoding: 'utf8' });
    if (error) {
      const message = `The requirements in ${file} are installed with uv, which is not on the PATH.`;
      throw new Refusal('InvalidDag', `${message} Install it: https://docs.astral.sh/uv/`);
    }
    if (status === 0) return stdout;
    const advice = "On Lambda each needs a wheel for Linux on ARM; runOn: 'fargate' does not.";
    throw new Refusal('InvalidDag', `The requirements in ${file} could not be installed. ${advice}\n${stderr.trim()}`);
  };
  const isLocked = file === 'pyproject.toml' && existsSync(join(project, 'uv.lock'));
  const locked = isLocked ? uv(['export', '--locked', '--no-dev', '--no-emit-project', '--no-hashes']) : undefined;
  uv(['pip', 'install', '--target', target, ...FOR_LAMBDA, '-r', isLocked ? '-' : file], locked);
}
