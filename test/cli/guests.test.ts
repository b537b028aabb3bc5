import { symlinkSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { SnowflakeStandIn } from '../../lib/testing/index.js';
import { scratchFolder, spawnCli, until } from './support/command.js';

const appWith = (sql) => `import { App, Stack } from 'aws-cdk-lib';
import { dag, Relatch, runCode, snowflakeSql } from '${resolve('dist/lib/index.js')}';
const tasks = { model: snowflakeSql({ sql: '${sql}', pollSeconds: 1 }) };
const dags = [dag('orders', { tasks }), dag('code', { tasks: { work: runCode({ entry: 'work.mjs' }) } })];
new Relatch(new Stack(new App(), 'Pipelines'), 'Relatch', { dags });`;

test("another command's engine starts no job for a command whose app or secrets differ from its own", {
  tags: 'long',
}, async () => {
  const snowflake = await SnowflakeStandIn.start({ auth: 'token' });
  onTestFinished(() => snowflake.close());
  const cwd = scratchFolder();
  symlinkSync(resolve('node_modules'), join(cwd, 'node_modules'));
  writeFileSync(join(cwd, 'work.mjs'), 'export default () => 1;');
  writeFileSync(join(cwd, 'app.mjs'), appWith('DELETE FROM old'));
  const start = (line, env = {}) => spawnCli(['--local', '--json', ...line.split(' ')], { cwd, env });
  const dev = start('--app app.mjs dev', { RELATCH_CREDENTIALS_SNOWFLAKE: JSON.stringify(snowflake.credentials) });
  await until(() => dev.seen.stdout);

  expect((await start('--app app.mjs run orders --date 2026-03-01').ended).code).toBe(0);
  const elsewhere = await start('run orders', { RELATCH_CREDENTIALS_SNOWFLAKE: '{"account": "prod"}' }).ended;
  writeFileSync(join(cwd, 'app.mjs'), appWith('DELETE FROM new'));
  const edited = await start('--app app.mjs backfill resume orders').ended;

  expect([elsewhere.code, edited.code]).toEqual([3, 3]);
  expect(elsewhere.json.error.message).toContain('RELATCH_CREDENTIALS_SNOWFLAKE');
  expect(edited.json.error.message).toContain('the app');
  expect(snowflake.committed).toEqual(['DELETE FROM old']);
  expect((await start('--app app.mjs cancel orders 2026-03-01').ended).stderr).not.toContain('StateDirInUse');
});
