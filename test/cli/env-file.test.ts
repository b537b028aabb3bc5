import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { scratchFolder, spawnCli } from './support/command.js';
import { localProjects } from './support/local.js';

const project = localProjects();

function folderWith(files) {
  const cwd = scratchFolder();
  for (const [name, content] of Object.entries(files)) writeFileSync(join(cwd, name), content);
  return cwd;
}

test("with --local, .env gives the secrets and vars that the shell's variables do not", { tags: 'long' }, async () => {
  const { flags, env, databricks } = await project();
  const cwd = folderWith({
    '.env': `RELATCH_CREDENTIALS_DATABRICKS=${env.RELATCH_CREDENTIALS_DATABRICKS}\nRELATCH_VAR_BUCKET=from-file\n`,
  });
  const run = (date, env) => spawnCli([...flags, 'run', 'daily', '--date', date], { cwd, env }).ended;

  const { code, stderr } = await run('2026-03-01');
  await run('2026-03-02', { RELATCH_VAR_BUCKET: 'from-shell' });

  expect([code, stderr]).toEqual([0, expect.stringContaining('.env')]);
  expect(stderr).not.toContain(databricks.credentials.token);
  const buckets = databricks.jobs.flatMap(({ request }) => request.job_parameters?.bucket ?? []);
  expect(buckets).toEqual(['from-file', 'from-shell']);
});

/** The app stops at once, and tells the variables that it was given. */
const APP = `const given = Object.entries(process.env).filter(([name]) => /^RELATCH_(VAR|CREDENTIALS)_/.test(name));
console.error(JSON.stringify(Object.fromEntries(given)));
process.exit(1);`;

async function errorIn(cwd, app = 'app.mjs') {
  return (await spawnCli(['--local', '--json', '--app', app, 'dags'], { cwd }).ended).json.error;
}
const variablesIn = ({ message }) => JSON.parse(message.split('\n')[1]);

const SECRET = '{"token": "a#b=c", "key": "1\\n2"}';
const FORMS = [
  '\uFEFFRELATCH_VAR_FIRST=1',
  `export RELATCH_CREDENTIALS_ONE='${SECRET}'`,
  '  ',
  'RELATCH_VAR_SPACED = two words # a comment',
  '  # RELATCH_VAR_OLD=1',
  '\tRELATCH_VAR_QUOTED="a # b"',
  'set -a',
  `RELATCH_CREDENTIALS_TWO='{\n  "token": "t"\n}'`,
  `OTHER_TOOL=\${HOME}#x`,
].join('\r\n');

test('a .env in another encoding is refused', async () => {
  const { message } = await errorIn(folderWith({ 'app.mjs': APP, '.env': Buffer.from(FORMS, 'utf16le') }));

  expect(message).toMatch(/\.env cannot be read.*utf-8/);
});

test('.env is read as people write it', async () => {
  const cwd = folderWith({ 'app.mjs': APP, '.env': FORMS });

  expect(variablesIn(await errorIn(cwd))).toEqual({
    RELATCH_VAR_FIRST: '1',
    RELATCH_CREDENTIALS_ONE: SECRET,
    RELATCH_VAR_SPACED: 'two words',
    RELATCH_VAR_QUOTED: 'a # b',
    RELATCH_CREDENTIALS_TWO: '{\n  "token": "t"\n}',
  });
});

test.each([
  ['RELATCH_CREDENTIALS_A={"token": "hunter2#x"}', /single quotes/],
  ['RELATCH_CREDENTIALS_A="{\\"token\\": \\"hunter2\\"}"', /single quotes/],
  ['RELATCH_CREDENTIALS_A={\n  "token": "hunter2"\n}', /single quotes/],
  [`RELATCH_VAR_A='hunter2's'`, /backticks/],
  ['RELATCH_VAR_A=hunter2#1', /single quotes/],
  ['RELATCH_CREDENTIALS_A="$(cat hunter2.json)"', /runs no command/],
  [`RELATCH_VAR_A=\${STAGE}-hunter2`, /fills in no variable/],
])('%j would not give what it says, so it is refused without showing the value', async (line, fix) => {
  const { name, message } = await errorIn(folderWith({ 'app.mjs': APP, '.env': line }));

  expect([name, message]).toEqual(['InvalidInput', expect.stringMatching(/RELATCH_\w+_A in \.env/)]);
  expect(message).toMatch(fix);
  expect(message).not.toContain('hunter2');
});

test("a .env beside the app's file comes before that of the present folder, and a folder of that name is passed over", {
  tags: 'long',
}, async () => {
  const beside = folderWith({ 'app.mjs': APP, '.env': 'RELATCH_VAR_A=beside' });
  const here = folderWith({ '.env': 'RELATCH_VAR_A=here\nRELATCH_VAR_B=here' });
  const withVenv = scratchFolder();
  mkdirSync(join(withVenv, '.env'));

  const app = join(beside, 'app.mjs');
  expect(variablesIn(await errorIn(here, app))).toEqual({ RELATCH_VAR_A: 'beside', RELATCH_VAR_B: 'here' });
  expect(variablesIn(await errorIn(withVenv, app))).toEqual({ RELATCH_VAR_A: 'beside' });
});
