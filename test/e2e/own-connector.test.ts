import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { conformance } from '../../lib/testing/index.js';

// A user's project that holds the docs' files, and imports the built package by its name.
const project = mkdtempSync(join(tmpdir(), 'relatch-docs-'));
const files = Object.fromEntries(
  ['docs/guides/connectors.md', 'docs/guides/testing.md'].flatMap((page) =>
    [...readFileSync(page, 'utf8').matchAll(/```ts\n\/\/ (\S+)\n(.*?)```/gs)].map(([, name, code]) => [name, code]),
  ),
);

beforeAll(() => {
  for (const [name, code] of Object.entries(files)) writeFileSync(join(project, name), code);
  writeFileSync(join(project, 'package.json'), '{"type":"module"}');
  mkdirSync(join(project, 'node_modules'));
  symlinkSync(resolve('.'), join(project, 'node_modules', 'relatch'));
  for (const name of ['zod', 'aws-cdk-lib', 'constructs', '@types']) {
    symlinkSync(resolve('node_modules', name), join(project, 'node_modules', name));
  }
});
afterAll(() => rmSync(project, { recursive: true, force: true }));

function run(command, args, env = process.env) {
  return new Promise((done) => {
    execFile(resolve('node_modules/.bin', command), args, { cwd: project, env }, (error, stdout, stderr) =>
      done({ failed: Boolean(error), stdout, stderr }),
    );
  });
}

test("the docs' files type-check, and the connector's tasks are typed", { tags: 'long' }, async () => {
  const misuse = `import acme from './acme.js';
    // @ts-expect-error
    acme.task({ title: 7 });
    // @ts-expect-error
    acme.task({ title: 'Sales', titel: 'Sales' });`;
  writeFileSync(join(project, 'misuse.ts'), misuse);
  const flags = '--noEmit --strict --noUncheckedIndexedAccess --skipLibCheck --module nodenext --types node'.split(' ');

  expect(Object.keys(files)).toEqual(['acme.ts', 'app.ts', 'fake-acme.ts', 'acme.test.ts', 'orders.test.ts']);
  expect(await run('tsc', [...flags, ...Object.keys(files), 'misuse.ts'])).toMatchObject({ failed: false, stdout: '' });
});

test("the docs' tests pass under node:test, print no warning, and leave the user's AWS settings alone", {
  tags: 'long',
}, async () => {
  const reached = [];
  const account = createServer((request, response) => {
    reached.push(request.url);
    response.writeHead(500).end();
  });
  await once(account.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void account.close());
  const url = `http://127.0.0.1:${account.address().port}`;
  writeFileSync(join(project, 'all.ts'), "import './acme.test.js';\nimport './orders.test.js';");

  const { failed, stdout, stderr } = await run('tsx', ['--test-reporter=tap', 'all.ts'], {
    ...process.env,
    AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED: undefined,
    CDK_VALIDATION: undefined,
    AWS_EC2_METADATA_DISABLED: undefined,
    AWS_EC2_METADATA_SERVICE_ENDPOINT: url,
    AWS_ENDPOINT_URL: url,
    AWS_ENDPOINT_URL_SFN: url,
    AWS_DEFAULTS_MODE: 'auto',
    AWS_USE_FIPS_ENDPOINT: 'true',
    AWS_PROFILE: 'production',
  });

  expect({ failed, stderr, reached }, stdout).toEqual({ failed: false, stderr: '', reached: [] });
  expect(stdout).toMatch(/^# pass 21$/m);
});

test("the suite fails the docs' connector for each mistake that is put into it", { tags: 'long' }, async () => {
  const wrong = [
    ['key: call.key', 'key: crypto.randomUUID()'],
    ["return { state: 'active' };", "return { state: status === 'running' ? 'active' : 'succeeded' };"],
    ["response.status === 404 && (await response.text()).includes('no_such_report')", 'response.status >= 404'],
    ["'DELETE'", "'GET'"],
  ].reduce((code, [right, mistake]) => code.replace(right, mistake), files['acme.ts']);
  const file = join(project, 'wrong.ts');
  writeFileSync(file, wrong);
  const [{ default: acme }, { startAcme }] = await Promise.all([import(file), import(join(project, 'fake-acme.ts'))]);
  const suite = conformance({ task: acme.task({ title: 'Test' }), connectors: [file], startVendor: () => startAcme() });
  onTestFinished(suite.close);
  const verdict = (words) => suite.cases.find(({ name }) => name.includes(words)).run();

  await expect(verdict('reply to its submit was lost')).rejects.toThrow(/started 2 jobs.*ledger: r1 \(failed\), r2/s);
  await expect(verdict('status it does not know')).rejects.toThrow('the task should be following it');
  await expect(verdict('keeps its job')).rejects.toThrow("took a 500 for the job's end");
  await expect(verdict('when the run is stopped')).rejects.toThrow(/should have ended as cancelled.*r1 \(running\)/s);
  await expect(verdict('reconnects')).resolves.toBeUndefined();
});
