import { copyFileSync, existsSync, mkdirSync, readdirSync, realpathSync, statSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { builtFile } from '../../built-files.js';
import type { Home } from '../../model/dag/grants.js';
import { Refusal } from '../../model/errors.js';
import { LIMITS } from '../../model/limits.js';

// Which of a project's files are shipped.

/** Secrets, history, and what tools keep for themselves. */
const NEVER_SHIPPED =
  /^(\.env([._-].*|rc)?|.*\.env|\.(git|hg|svn|aws|ssh|netrc|pypirc|npmrc|tox|nox|DS_Store|relatch.*|\w+_cache)|node_modules|__pycache__|cdk\.out.*)$/i;
/** A folder with one of these is a virtual environment, a conda environment, or a state folder. */
const MARKS_OF_TOOLS = ['pyvenv.cfg', 'conda-meta', 'relatch.lock'];
const MADE_BY_DBT = ['target', 'logs', 'dbt_packages'];

export function checkProject({ project, entry, needs = entry }: Home): void {
  if (project === undefined) return;
  if (!statSync(project, { throwIfNoEntry: false })?.isDirectory()) {
    throw new Refusal('InvalidDag', `There is no folder ${resolve(project)}.`);
  }
  if (needs && !statSync(join(project, needs), { throwIfNoEntry: false })?.isFile()) {
    throw new Refusal('InvalidDag', `There is no file ${resolve(project, needs)}.`);
  }
}

/** `outdir` is the assembly that is being written, which may lie within the project. */
export function copyProject(project: string, target: string, outdir: string): void {
  const files: string[] = [];
  let bytes = 0;
  for (const { path, size } of shippedFiles(project, '', [realpathSync(outdir)])) {
    bytes += size;
    if (files.push(path) <= LIMITS.projectFiles && bytes <= LIMITS.projectBytes) continue;
    throw new Refusal(
      'LimitExceeded',
      `The project ${resolve(project)} is over the limit of ${LIMITS.projectFiles} files or ${LIMITS.projectBytes} bytes. ` +
        'Give the code a folder of its own, and keep data in S3.',
    );
  }
  mkdirSync(target, { recursive: true });
  for (const path of files) {
    mkdirSync(dirname(join(target, path)), { recursive: true });
    copyFileSync(join(project, path), join(target, path));
  }
}

/** Links are followed, but not to what is never shipped, nor into a folder that is `barred` or that they are in. */
function* shippedFiles(project: string, within: string, barred: string[]): Generator<{ path: string; size: number }> {
  const folder = join(project, within);
  const above = [...barred, realpathSync(folder)];
  const ofDbt = existsSync(join(folder, 'dbt_project.yml')) ? MADE_BY_DBT : [];
  for (const name of readdirSync(folder)) {
    const stats = statSync(join(folder, name), { throwIfNoEntry: false });
    if (!stats || NEVER_SHIPPED.test(name) || ofDbt.includes(name)) continue;
    const real = realpathSync(join(folder, name));
    if (NEVER_SHIPPED.test(basename(real)) || above.includes(real)) continue;
    if (stats.isFile()) yield { path: join(within, name), size: stats.size };
    const isTools = () => MARKS_OF_TOOLS.some((mark) => existsSync(join(real, mark)));
    if (stats.isDirectory() && !isTools()) yield* shippedFiles(project, join(within, name), above);
  }
}

export function copyLauncher(target: string): void {
  for (const file of readdirSync(builtFile('launcher')).filter((name) => name.endsWith('.py'))) {
    copyFileSync(builtFile('launcher', file), join(target, file));
  }
}
