import { execFileSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { App, Stack } from 'aws-cdk-lib';
import { expect, test } from 'vitest';
import { dag, Relatch, runPython } from '../../lib/index.js';
import { loadDeployment } from '../../lib/local/template/deployment.js';
import { scratchFolder } from '../cli/support/command.js';
import { folderWith, wheels } from './support.js';

// Requirements for `runOn: 'lambda'`, which a synthesis for deployment installs.

process.env.UV_FIND_LINKS = wheels();
const pyproject = `[project]\nname = "work"\nversion = "1"\nrequires-python = ">=3.13"\ndependencies = ["tiny"]\n`;
const projects = folderWith({
  'inline/work.py': '# /// script\n# dependencies = ["tiny"]\n# ///\n',
  ...Object.fromEntries(['listed', 'locked', 'stale', 'absent'].map((name) => [`${name}/work.py`, ''])),
  'listed/requirements.txt': 'tiny',
  'absent/requirements.txt': 'no-such-package',
  'locked/pyproject.toml': pyproject,
  'stale/pyproject.toml': pyproject,
});
for (const name of ['locked', 'stale']) execFileSync('uv', ['lock', '--quiet'], { cwd: join(projects, name) });
execFileSync('sed', ['-i', 's/"tiny"/"tiny>=1"/', join(projects, 'stale/pyproject.toml')]);

function codeOf(project) {
  const app = new App({ outdir: scratchFolder() });
  const work = runPython({ entry: join(projects, project, 'work.py'), runOn: 'lambda' });
  new Relatch(new Stack(app, 'Test'), 'Relatch', { dags: [dag('one', { tasks: { work } })] });
  return loadDeployment(app.synth().directory, undefined, () => undefined).functions.find(({ isPython }) => isPython)
    .codeDir;
}

test.each(['inline', 'listed', 'locked'])('those of the project %s are shipped with its function', (project) => {
  expect(existsSync(join(codeOf(project), 'packages/tiny.py'))).toBe(true);
});

test.each([
  ['absent', /task "work": The requirements in requirements.txt could not be installed.*no-such-package/s],
  ['stale', /lockfile.*needs to be updated/s],
])('the project %s is refused with its cause', (project, message) => {
  expect(() => codeOf(project)).toThrow(message);
});
