import { execFile } from 'node:child_process';
import { existsSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { REFUSALS } from '../../lib/model/errors.js';
import { blocks, pages, saveSamples } from './pages.js';

/** What the samples that are only a line or two take as given. */
const PRELUDE = `import { App, Stack } from 'aws-cdk-lib';
import { Port, SecurityGroup, Vpc } from 'aws-cdk-lib/aws-ec2';
import { Role } from 'aws-cdk-lib/aws-iam';
import { Bucket } from 'aws-cdk-lib/aws-s3';
import { Secret } from 'aws-cdk-lib/aws-secretsmanager';
import { dag, databricksRunNow, Relatch, snowflakeSql } from 'relatch';
const tasks = { only: snowflakeSql({ sql: 'SELECT 1' }) };
const orders = dag('orders', { tasks });
const dags = [orders];
const app = new App({ autoSynth: false });
const relatch = new Relatch(new Stack(app, 'Other'), 'Relatch', { name: 'other', dags });
const stack = new Stack(app, 'Pipelines');
const [bucket, secret, vpc] = [new Bucket(stack, 'B'), new Secret(stack, 'S'), new Vpc(stack, 'V')];
const airbyteGroup = new SecurityGroup(stack, 'Airbyte', { vpc });`;

const MISUSE = `import { dag, group, noop, snowflakeCheck, snowflakeSql, waitForJob, waitForS3, waitForSql } from 'relatch';
const a = snowflakeSql({ sql: 'SELECT 1', wait: false });
dag('d', { tasks: { a, b: snowflakeSql({ sql: 'SELECT 2', after: ['a'] }), c: waitForJob({ task: 'a' }) } });
// @ts-expect-error
dag('d', { tasks: { a, b: snowflakeSql({ sql: 'SELECT 2', after: ['typo'] }) } });
// @ts-expect-error
dag('d', { tasks: { a, b: waitForJob({ task: 'typo' }) } });
dag('d', { tasks: { a, b: noop(), c: waitForS3({ bucket: 'b', key: 'k', after: ['b'], triggerRule: 'none_failed' }) } });
// @ts-expect-error
dag('d', { tasks: { a, b: noop({ after: ['typo'] }) } });
// @ts-expect-error
dag('d', { tasks: { a, b: waitForSql({ sql: 'SELECT 1', after: ['typo'] }) } });
const g = group({ after: ['a'], tasks: { x: noop({ after: ['a'] }), inner: group({ tasks: { y: noop({ after: ['x'] }) } }) } });
dag('d', { tasks: { a, g, b: noop({ after: ['g', 'g.inner', 'g.inner.y'] }), h: group({ tasks: { z: noop({ after: ['g.x'] }) } }) } });
// @ts-expect-error
dag('d', { tasks: { g } });
// @ts-expect-error
dag('d', { tasks: { a, g, b: noop({ after: ['x'] }) } });
// @ts-expect-error
dag('d', { tasks: { a, g, h: group({ tasks: { z: noop({ after: ['g.typo'] }) } }) } });
// @ts-expect-error
dag('d', { tasks: { a, h: group({ after: ['typo'], tasks: { z: noop() } }) } });
// @ts-expect-error
noop({ triggerRule: 'none_skipped' });
// @ts-expect-error
snowflakeCheck({ sql: 'SELECT 1', expect: 'rows' });
// @ts-expect-error
waitForS3({ bucket: 'b', key: 'k', prefix: 'p' });
// @ts-expect-error
snowflakeSql({ sql: 'SELECT 1', retrys: 1 });`;

test('the samples compile and run, and the compiler checks `after`', async () => {
  // Inside the package, where `relatch` names the package itself.
  mkdirSync('cdk.out', { recursive: true });
  const cwd = mkdtempSync(resolve('cdk.out', 'samples-'));
  onTestFinished(() => rmSync(cwd, { recursive: true }));
  const run = (command, ...args) =>
    new Promise((done) => {
      const env = { ...process.env, CDK_OUTDIR: join(cwd, 'out') };
      execFile(resolve('node_modules/.bin', command), args, { cwd, env }, (error, stdout, stderr) =>
        done(error && stdout + stderr),
      );
    });
  // A sample that starts with its file's name is part of a project, which has a test of its own.
  const samples = Object.values(pages).flatMap((text) =>
    blocks(text, 'ts').filter((code) => !/^\/\/ \S+\.ts\n/.test(code)),
  );
  for (const [index, code] of samples.entries()) {
    writeFileSync(join(cwd, `${index}.ts`), code.includes('import ') ? code : `${PRELUDE}\n{\n${code}}`);
  }
  saveSamples(pages['README.md'], cwd);
  writeFileSync(join(cwd, 'all.ts'), samples.map((_, index) => `import './${index}.js';`).join('\n'));
  writeFileSync(join(cwd, 'misuse.ts'), MISUSE);
  const compilerOptions = { strict: true, noEmit: true, skipLibCheck: true, module: 'nodenext', types: ['node'] };
  writeFileSync(join(cwd, 'tsconfig.json'), JSON.stringify({ compilerOptions }));

  expect(samples.length).toBeGreaterThan(8);
  expect(await run('tsc')).toBeNull();
  expect(await run('tsx', 'all.ts')).toBeNull();
});

test('every link leads to a page and a heading that exist, and the index lists every page', () => {
  const anchors = (text) =>
    [...text.matchAll(/^#+ (.*)/gm)].map(([, title]) =>
      title
        .toLowerCase()
        .replace(/[^\w -]/g, '')
        .replaceAll(' ', '-'),
    );
  const broken = Object.entries(pages).flatMap(([page, text]) =>
    [...text.matchAll(/\]\((?!https?:)([^)#]*)(?:#([^)]+))?\)/g)].flatMap(([link, file, anchor]) => {
      const target = file ? join(dirname(page), file) : page;
      return existsSync(target) && (!anchor || anchors(pages[target]).includes(anchor)) ? [] : `${page} ${link}`;
    }),
  );

  expect(broken).toEqual([]);
  const unlisted = Object.keys(pages).filter((page) => !pages['docs/README.md'].includes(`(${page.slice(5)})`));
  expect(unlisted).toEqual(['README.md', 'CHANGELOG.md', 'docs/README.md']);
});

test('the manual explains every error that a task or a refusal can have', () => {
  const sources = ['model', 'runtime', 'connectors'].flatMap((folder) =>
    readdirSync(join('lib', folder), { recursive: true })
      .filter((name) => name.endsWith('.ts'))
      .map((name) => readFileSync(join('lib', folder, name), 'utf8')),
  );
  const named = [...sources.join().matchAll(/(?:ConnectorError\(\s*|lasting\(\s*|name: )'((?:[A-Z][a-z]+){2,})'/g)];
  const names = [...Object.keys(REFUSALS), ...named.map(([, name]) => name)];
  const manual = Object.values({ ...pages, 'CHANGELOG.md': '' }).join();

  expect(names).toContain('OutcomeUnknown');
  expect(names.filter((name) => !manual.includes(`\`${name}\``))).toEqual([]);
});
