import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { basename, dirname } from 'node:path';
import { CommandError, EXIT } from '../errors.js';
import { ownPackage } from '../own-package.js';
import type { Session } from '../session.js';
import { APP_FILES, GITIGNORE, json } from './init-files.js';

const TRY_IT = [
  `export RELATCH_CREDENTIALS_AIRBYTE='{"url": "https://api.airbyte.com/v1", "clientId": "...", "clientSecret": "..."}'`,
  'npx relatch --local credentials check',
  'npx relatch --local run orders',
  'npx relatch dev',
  'npx cdk deploy',
];

export function init({ output }: Session): void {
  const { version, peerDependencies, devDependencies } = ownPackage();
  // Installing Relatch into an empty folder has already made a package.json, which stays as it is.
  const hasPackage = existsSync('package.json');
  const tarball = hasPackage && existsSync('node_modules/relatch') ? undefined : `vendor/relatch-${version}.tgz`;
  const taken = [...Object.keys(APP_FILES), tarball].filter((path) => path && existsSync(path));
  if (taken.length > 0) {
    const message = `This folder already has ${taken.join(', ')}, so nothing was written. Run it in an empty folder.`;
    throw new CommandError('FileExists', message, EXIT.conflict);
  }

  const manifest = json({
    private: true,
    type: 'module',
    scripts: { test: 'node --test' },
    dependencies: { ...peerDependencies, relatch: `file:${tarball}` },
    devDependencies: { 'aws-cdk': devDependencies['aws-cdk'] },
  });
  const files = Object.entries({ ...APP_FILES, 'package.json': manifest, '.gitignore': GITIGNORE }).filter(
    ([path]) => !existsSync(path),
  );
  if (tarball) packSelf(tarball);
  for (const [path, content] of files) {
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, content, { flag: 'wx' });
  }

  const written = [...files.map(([path]) => path), ...(tarball ? [tarball] : [])];
  const setUp = hasPackage
    ? [...(tarball ? [`npm install ./${tarball}`] : []), 'npm install --save-dev aws-cdk', 'node --test']
    : ['npm install', 'npm test'];
  const block = (lines: string[]) => lines.map((line) => `  ${line}`).join('\n');
  output.result(
    { written, next: [...setUp, ...TRY_IT] },
    `Wrote ${written.join(', ')}.\n\nTest the dag against a stand-in for Airbyte:\n${block(setUp)}\n\n` +
      `Then put your connection's id in dags/orders.mjs, and:\n${block(TRY_IT)}`,
  );
}

/**
 * The app depends on a copy of this very Relatch, wherever it came from, and not on a name in a registry.
 * `npm pack` would try to build it again.
 */
function packSelf(tarball: string): void {
  const { dir } = ownPackage();
  const members = ['package.json', 'LICENSE', 'dist', 'docs'].map((member) => `${basename(dir)}/${member}`);
  mkdirSync(dirname(tarball), { recursive: true });
  execFileSync('tar', ['-czf', tarball, '-C', dirname(dir), ...members], { stdio: 'pipe' });
}
