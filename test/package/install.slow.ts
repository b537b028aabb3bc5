import { exec, spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import { delimiter, join, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { promisify } from 'node:util';
import { afterAll, beforeAll, expect, onTestFinished, test, vi } from 'vitest';
import { AirbyteStandIn } from '../../lib/testing/airbyte/stand-in.js';
import { blocks, pages, saveSamples } from '../docs/pages.js';

// Everything here is made from the last commit, outside the checkout, as a user would get it.

const scratch = mkdtempSync(join(tmpdir(), 'relatch-package-'));
const clone = join(scratch, 'clone');
const sources = { 'git URL': `git+${pathToFileURL(clone)}`, tarball: '' };

/** It fails if npm warns that a package needs another Node.js. */
async function sh(cwd, command, env = {}) {
  const npm = { npm_config_audit: 'false', npm_config_fund: 'false', npm_config_prefer_offline: 'true' };
  const options = { cwd, env: { ...process.env, ...npm, ...env } };
  const { stdout, stderr } = await promisify(exec)(command, options).catch((error) => {
    throw new Error(`${error.message}\n${error.stdout}`);
  });
  expect(stderr).not.toContain('EBADENGINE');
  return stdout;
}

/** A new folder, whose commands run on a Node.js that .ci/install-tools has installed. */
async function project(node) {
  const dir = mkdtempSync(join(scratch, 'project-'));
  const PATH = resolve(`.tools/node${node}/bin`) + delimiter + process.env.PATH;
  const run = (command, env = {}) => sh(dir, command, { PATH, ...env });
  expect(await run('node --version')).toMatch(`v${node}.`);
  return { dir, run, PATH };
}

beforeAll(async () => {
  await sh('.', `git clone --quiet . "${clone}"`);
  await sh(clone, 'npm ci');
  sources.tarball = join(clone, (await sh(clone, 'npm pack --silent')).trim().split('\n').at(-1));
});
afterAll(() => rmSync(scratch, { recursive: true }));

test("a fresh clone's demo reconnects, and each vendor counts one job", async () => {
  expect(await sh(clone, 'npm start')).toMatch(
    /job 1, reconnected.*dbt Cloud +1\nAirbyte +1\nSnowflake +1\nDatabricks +1/s,
  );
});

test.each([
  [20, 'tarball', '', undefined],
  [20, 'git URL', '--typescript', 'commonjs'],
  [24, 'tarball', '--typescript', 'module'],
  [24, 'git URL', '', 'commonjs'],
])('on Node.js %i, from a %s, the app of `init %s` passes its checks and runs', async (node, source, flag, type) => {
  const { dir, run } = await project(node);
  writeFileSync(join(dir, 'package.json'), JSON.stringify({ type }));
  await run(`npm install "${sources[source]}"`);
  expect(existsSync(join(dir, 'node_modules/@aws-sdk'))).toBe(false);

  const { next } = JSON.parse(await run(`npx --no -- relatch init --json ${flag}`));
  const setUp = next.slice(0, next.indexOf('npx relatch --local --stand-ins run orders'));
  expect(await run(setUp.join(' && '))).toMatch(/ pass 1$/m);

  const airbyte = await AirbyteStandIn.start();
  onTestFinished(() => airbyte.close());
  const env = { RELATCH_CREDENTIALS_AIRBYTE: JSON.stringify(airbyte.credentials) };
  const { state } = JSON.parse(await run('npx --no -- relatch --local run orders --json', env));
  expect([state, airbyte.jobs.length]).toEqual(['succeeded', 1]);
});

test("the tutorial's commands lead from an empty folder to scheduled runs on the page, with no account", async () => {
  const { dir, run, PATH } = await project(20);
  const tutorial = pages['docs/start/tutorial.md'];
  const [make, runByHand, watch] = blocks(tutorial, 'sh').map((lines) => lines.trim().replaceAll('\n', ' && '));
  await run(make.replace('PATH/TO/relatch-0.1.0.tgz', `"${sources.tarball}"`));
  saveSamples(tutorial, dir);
  expect(await run(runByHand)).toContain('Loading 2026-03-01-apac.csv');

  const dev = spawn(`${watch} 2>&1`, { cwd: dir, env: { ...process.env, PATH }, shell: true, detached: true });
  let printed = '';
  dev.stdout.on('data', (text) => {
    printed += text;
  });
  try {
    const patiently = { timeout: 180_000, interval: 2000 };
    const address = await vi.waitUntil(() => /http:\/\/127\.0\.0\.1:\d+\/\S+/.exec(printed)?.[0], patiently);
    expect((await fetch(address)).status).toBe(200);
    await vi.waitUntil(async () => {
      const { runs } = JSON.parse(await run('npx --no -- relatch --local runs files --json'));
      return runs.some(({ startedBy, state }) => startedBy === 'schedule' && state === 'succeeded');
    }, patiently);
  } finally {
    process.kill(-dev.pid, 'SIGINT');
    await once(dev, 'close');
  }

  // With the packages' own types checked too, one that names a package which users lack is an error.
  await run('npm test && npx --no -- tsc --skipLibCheck false');
  await run('npx --no -- cdk synth --quiet --no-notices --no-lookups');
  expect(readFileSync(join(dir, 'cdk.out/Pipelines.template.json'), 'utf8')).toContain('relatch-job');
});

test("the package's own copy of the AWS SDK signs with a profile's keys", async () => {
  const signed = [];
  const aws = createServer(({ headers }, response) => {
    signed.push(headers.authorization);
    response.writeHead(404, { 'x-amzn-errortype': 'ResourceNotFoundException' }).end('{}');
  });
  await once(aws.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void aws.close());
  const { dir, run } = await project(20);
  writeFileSync(join(dir, 'config'), '[profile team]\naws_access_key_id = theirs\naws_secret_access_key = secret\n');

  const listing = run(`node "${clone}/dist/bin/relatch.js" dags`, {
    AWS_ENDPOINT_URL: `http://127.0.0.1:${aws.address().port}`,
    AWS_CONFIG_FILE: 'config',
    AWS_PROFILE: 'team',
    AWS_ACCESS_KEY_ID: undefined,
    AWS_SECRET_ACCESS_KEY: undefined,
  });
  await expect(listing).rejects.toThrow('NotDeployed');
  expect(signed[0]).toContain('Credential=theirs/');
});
