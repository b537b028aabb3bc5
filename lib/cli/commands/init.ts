import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { basename, dirname } from 'node:path';
import * as z from 'zod';
import { CommandError, EXIT } from '../errors.js';
import { ownPackage } from '../own-package.js';
import type { Session } from '../session.js';
import { readSettings } from '../settings-file.js';
import { AIRBYTE, PYTHON } from './init-examples.js';
import { javascript, json, typescript } from './init-files.js';

const packageSchema = z.object({ type: z.string().optional() });

export function init({ output }: Session, options: { typescript?: boolean; python?: boolean }): void {
  const example = options.python ? PYTHON : AIRBYTE;
  const { version, peerDependencies, devDependencies } = ownPackage();
  // Installing Relatch into an empty folder has already made a package.json, which stays as it is.
  const hasPackage = existsSync('package.json');
  const starter = options.typescript
    ? typescript(example, !hasPackage || readSettings('package.json', packageSchema).type === 'module')
    : javascript(example);
  const tarball = hasPackage && existsSync('node_modules/relatch') ? undefined : `vendor/relatch-${version}.tgz`;
  const taken = [...Object.keys(starter.appFiles), tarball].filter((path) => path && existsSync(path));
  if (taken.length > 0) {
    const message = `This folder already has ${taken.join(', ')}, so nothing was written. Run it in an empty folder.`;
    throw new CommandError('FileExists', message, EXIT.conflict);
  }

  const manifest = json({
    private: true,
    type: 'module',
    scripts: starter.scripts,
    dependencies: { ...peerDependencies, relatch: `file:${tarball}` },
    devDependencies: Object.fromEntries(starter.tools.map((tool) => [tool, devDependencies[tool]])),
  });
  const files = Object.entries({ ...starter.appFiles, 'package.json': manifest, ...starter.settings }).filter(
    ([path]) => !existsSync(path),
  );
  if (tarball) packSelf(tarball);
  for (const [path, content] of files) {
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, content, { flag: 'wx' });
  }

  const written = [...files.map(([path]) => path), ...(tarball ? [tarball] : [])];
  const installs = [
    ...(tarball ? [`npm install ./${tarball}`] : []),
    `npm install --save-dev ${starter.tools.join(' ')}`,
  ];
  const steps = {
    'Install and test it': hasPackage ? [...installs, ...starter.checks] : ['npm install', 'npm test'],
    ...example.nextSteps(starter.dagFile),
  };
  const blocks = Object.entries(steps).map(([heading, commands]) => [`${heading}:`, ...commands].join('\n  '));
  output.result(
    { written, next: Object.values(steps).flat() },
    [`Wrote ${written.join(', ')}.`, ...blocks].join('\n\n'),
  );
}

/**
 * The app depends on a copy of this very Relatch, wherever it came from, and not on a name in a registry.
 * `npm pack` would try to build it again.
 */
function packSelf(tarball: string): void {
  const { dir } = ownPackage();
  const members = ['package.json', 'README.md', 'CHANGELOG.md', 'LICENSE', 'dist', 'docs'].map(
    (member) => `${basename(dir)}/${member}`,
  );
  mkdirSync(dirname(tarball), { recursive: true });
  execFileSync('tar', ['-czf', tarball, '-C', dirname(dir), ...members], { stdio: 'pipe' });
}
