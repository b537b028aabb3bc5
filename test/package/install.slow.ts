import { exec } from 'node:child_process';
import { existsSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { promisify } from 'node:util';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { AirbyteStandIn } from '../../lib/testing/airbyte/stand-in.js';

// Everything here is made from the last commit, outside the checkout, as a user would get it.

const APP = `
import { App, Stack } from 'aws-cdk-lib';
import { airbyteSync, dag, Relatch } from 'relatch';

const load = airbyteSync({ connectionId: '7c1d6c2e-5b1a-4f0e-9d55-2f6f0c1b9a10' });
new Relatch(new Stack(new App(), 'Pipelines'), 'Relatch', { dags: [dag('orders', { tasks: { load } })] });
`;

const scratch = mkdtempSync(join(tmpdir(), 'relatch-package-'));
const clone = join(scratch, 'clone');
let tarball = '';

async function sh(cwd, command, env = {}) {
  const options = { cwd, env: { ...process.env, npm_config_audit: 'false', npm_config_fund: 'false', ...env } };
  const { stdout } = await promisify(exec)(command, options).catch((error) => {
    throw new Error(`${error.message}\n${error.stdout}`);
  });
  return stdout;
}

function project(name, files = {}) {
  const dir = join(scratch, name);
  mkdirSync(dir);
  for (const [file, content] of Object.entries(files)) writeFileSync(join(dir, file), content);
  return dir;
}

async function expectRunToWork(dir) {
  const airbyte = await AirbyteStandIn.start();
  onTestFinished(() => airbyte.close());
  const env = { RELATCH_CREDENTIALS_AIRBYTE: JSON.stringify(airbyte.credentials) };
  const run = JSON.parse(await sh(dir, 'npx --no -- relatch --local run orders --json', env));
  expect(run.state).toBe('succeeded');
  expect(airbyte.jobs).toHaveLength(1);
}

beforeAll(async () => {
  await sh('.', `git clone --quiet . "${clone}"`);
  await sh(clone, 'npm ci');
  tarball = join(clone, (await sh(clone, 'npm pack --silent')).trim().split('\n').at(-1));
});
afterAll(() => rmSync(scratch, { recursive: true }));

test("a fresh clone's demo reconnects, and each vendor counts one job", async () => {
  expect(await sh(clone, 'npm start')).toMatch(/job 1, reconnected.*Airbyte +1\nSnowflake +1\nDatabricks +1/s);
});

test('installed from a tarball, init writes a plain JavaScript app that passes its test and runs', async () => {
  const dir = project('tarball', { 'package.json': '{}' });
  await sh(dir, `npm install "${tarball}" && npx --no -- relatch init`);
  expect(await sh(dir, 'node --test --test-reporter tap')).toContain('# pass 1');
  await expectRunToWork(dir);
});

test('installed from a git URL, a TypeScript app compiles and runs', async () => {
  const dir = project('git', {
    'package.json': '{"type": "module"}',
    'cdk.json': '{"app": "node --import tsx app.ts"}',
    'app.ts': APP,
  });
  await sh(dir, `npm install "git+${pathToFileURL(clone)}" typescript tsx @types/node`);
  await sh(dir, 'npx --no -- tsc --noEmit --strict --skipLibCheck --module nodenext --types node app.ts');
  await expectRunToWork(dir);
});

test('in an empty folder, init needs no registry to have Relatch, and the CDK CLI synthesizes its app', async () => {
  const dir = project('empty');
  await sh(dir, `node "${clone}/dist/bin/relatch.js" init && npm install && npm test`);
  await sh(dir, 'npx --no -- cdk synth --quiet --no-notices --no-lookups');
  expect(existsSync(join(dir, 'cdk.out/Pipelines.template.json'))).toBe(true);
});
