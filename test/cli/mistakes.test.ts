import { readdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { expect, test } from 'vitest';
import { scratchFolder, spawnCli } from './support/command.js';

function folderWith(files) {
  const cwd = scratchFolder();
  for (const [name, content] of Object.entries(files)) writeFileSync(join(cwd, name), content);
  return cwd;
}

async function refusal(line, options = {}) {
  const { code, json, stderr } = await spawnCli([...line.split(' '), '--json'], options).ended;
  expect(stderr).not.toMatch(/^\s+at /m);
  return `${code} ${json.error.name}: ${json.error.message}`;
}

test.each([
  ['rnu orders', /^2 InvalidInput: unknown command 'rnu'.*Did you mean run/s],
  ['run orders --params {region:emea}', /^2 InvalidParams: --params is not JSON.*PowerShell.*'\{"region": "emea"\}'/],
  ['run orders --params {"ids":[1234567890123456789]}', /^2 InvalidParams: .*"ids".*too large/],
  ['render orders --params {"n":1e999}', /^2 InvalidParams: .*"n".*too large/],
  ['run orders --rerun --rerun-from load', /^2 InvalidInput: .*cannot be used with/],
  ['backfill create orders --from 2026-03-01', /^2 InvalidInput: .*--to/],
  ['--local --state= dags', /^2 InvalidInput: .*blank/],
  ['run orders --state here', /^2 InvalidInput: .*Add --local/],
  ['--local runs orders --state failed', /^2 InvalidInput: .*runs --status failed/],
  ['runs orders --state Success', /^2 InvalidInput: .*runs --status Success/],
  ['--local run orders --state --detach', /^2 InvalidInput: .*another option, so the value is missing/],
  ['run orders --rerun-from --detach', /^2 InvalidInput: .*another option, so the value is missing/],
  ['--local --state runs orders', /^2 InvalidInput: --state took "runs" as its value/],
  ['--local --app dags', /^2 InvalidInput: --app took "dags" as its value/],
  ['--local --app app.ts dags', /^2 NoApp: There is no file app\.ts/],
])('"relatch %s" is refused as bad input, and makes no folder', async (line, expected) => {
  const cwd = scratchFolder();
  expect(await refusal(line, { cwd })).toMatch(expected);
  expect(readdirSync(cwd)).toEqual([]);
});

test('params nested past the limit are refused by its name', async () => {
  const params = `{"a":${'['.repeat(7000)}${']'.repeat(7000)}}`;
  expect(await refusal(`run orders --params ${params}`)).toMatch(/^2 LimitExceeded: .*100 levels/);
});

test('AWS being out of reach is not blamed on the input', async () => {
  expect(await refusal('dags')).toMatch(/^1 Unreachable: .*ECONNREFUSED/);
});

test('a missing region and missing credentials are each named', async () => {
  const nowhere = join(scratchFolder(), 'none');
  const files = { AWS_CONFIG_FILE: nowhere, AWS_SHARED_CREDENTIALS_FILE: nowhere };
  const unset = (pattern) =>
    Object.fromEntries(Object.keys(process.env).flatMap((name) => (pattern.test(name) ? [[name, undefined]] : [])));
  expect(await refusal('dags', { env: { ...files, ...unset(/^AWS_.*REGION/) } })).toMatch(/^2 NoRegion: .*AWS_REGION/);
  const env = { ...files, ...unset(/^AWS_(.*KEY|CONTAINER|WEB_IDENTITY)/) };
  expect(await refusal('dags', { env })).toMatch(/^2 NoAwsCredentials: .*AWS_PROFILE/);
});

test.each([
  [
    "a dag's refusal, with its place",
    `import { dag } from '${resolve('dist/lib/model/dag/dag.js')}';\ndag('two words', { tasks: {} });`,
    /^2 InvalidDag: "two words" cannot name a dag.*\n {2}in .*app\.mjs:2$/,
  ],
  ['a syntax error', 'const a = {;', /^2 AppFailed: .*app\.mjs:1.*SyntaxError: Unexpected token/s],
  ['a missing package', "import 'left-out';", /^2 AppFailed: [^\n]*\n[^\n]*Cannot find package 'left-out'[^\n]*$/],
  ['an app that makes nothing', '', /^2 AppFailed: .*synthesized nothing/],
])('%s is shown without a stack trace', async (_, source, expected) => {
  expect(await refusal('--local --app app.mjs dags', { cwd: folderWith({ 'app.mjs': source }) })).toMatch(expected);
});

test("a TypeScript app runs with its project's tsx, and without one the error says how", { tags: 'long' }, async () => {
  const cwd = folderWith({ 'app.ts': "enum Stage { Test = 'typed' }\nthrow new Error(Stage.Test);" });
  expect(await refusal('--local --app app.ts dags', { cwd })).toMatch(/^2 AppFailed: .*npm install --save-dev tsx/);
  symlinkSync(resolve('node_modules'), join(cwd, 'node_modules'));
  expect(await refusal('--local --app app.ts dags', { cwd })).toContain('Error: typed');
});

test("the app is cdk.json's, and gets its context", async () => {
  const cwd = folderWith({
    'cdk.json': JSON.stringify({ app: 'node app.mjs', context: { stage: 'test' } }),
    'app.mjs': "throw new Error('stage ' + JSON.parse(process.env.CDK_CONTEXT_JSON).stage);",
  });
  expect(await refusal('--local dags', { cwd })).toContain('Error: stage test');
});

test('a folder with no app points to init, and is left as it was', async () => {
  const cwd = scratchFolder();
  expect(await refusal('--local dags', { cwd })).toMatch(/^2 NoApp: .*relatch init/);
  expect(readdirSync(cwd)).toEqual([]);
});

test('init overwrites nothing', async () => {
  const cwd = folderWith({ 'app.mjs': 'mine' });
  expect(await refusal('init', { cwd })).toMatch(/^3 FileExists: .*app\.mjs/);
  expect(readdirSync(cwd)).toEqual(['app.mjs']);
  expect(readFileSync(join(cwd, 'app.mjs'), 'utf8')).toBe('mine');
});
