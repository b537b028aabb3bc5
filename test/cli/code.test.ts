import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { scratchFolder, spawnCli } from './support/command.js';

const app = mkdtempSync(join(tmpdir(), 'relatch-app-'));
beforeAll(() => {
  execFileSync(process.execPath, ['test/cli/support/code-app.mjs'], { env: { ...process.env, CDK_OUTDIR: app } });
});
afterAll(() => rmSync(app, { recursive: true }));

const DATE = '2026-03-01';
const newFlags = () => ['--local', '--app', app, '--state', scratchFolder()];

async function startProgram(given) {
  const server = createServer().listen(0, '127.0.0.1');
  onTestFinished(() => void server.close());
  await once(server, 'listening');
  const params = JSON.stringify({ port: `${server.address().port}`, ...given });
  const [flags, connections] = [newFlags(), []];
  server.on('connection', (each) => connections.push(each));
  const args = [...flags, 'run', 'program', '--date', DATE, '--json', '--params', params];
  const command = spawnCli(args, { env: { SHELL_SECRET: 'leaked' } });
  const [connection] = await once(server, 'connection');
  return { command, flags, connections, programEnded: once(connection.resume(), 'close') };
}

test.for([{}, { lazy: 'yes' }])(
  "a program that the code starts gets none of the shell's variables, and ends with the attempt: %j",
  { tags: 'long' },
  async (params) => {
    const { command, programEnded } = await startProgram(params);

    expect((await command.ended).json.tasks.work.output).toEqual({ secret: '' });
    await programEnded;
  },
);

test.each(['SIGKILL', 'SIGINT'])(
  'after %s the code goes on and is rejoined, and a cancel ends its programs',
  { tags: 'long' },
  async (signal) => {
    const { command, programEnded, flags, connections } = await startProgram({ waits: 'yes' });
    await command.says('[work] waiting');
    await command.kill(signal);

    const { json } = await spawnCli([...flags, 'cancel', 'program', DATE, '--json']).ended;

    await programEnded;
    expect(json.tasks.work).toMatchObject({ state: 'cancelled', attempts: [{ state: 'cancelled' }] });
    expect(connections).toHaveLength(1);
  },
);

const runAwkward = (flags, does, env?) =>
  spawnCli([...flags, 'run', 'awkward', '--date', DATE, '--json', '--params', JSON.stringify({ does })], {
    env: { RELATCH_CREDENTIALS_VENDOR: '{"token":"canary-token"}', ...env },
  });

test('code that blocks holds up nothing, and ends once while no engine runs, at the cost of no retry', {
  tags: 'long',
}, async () => {
  const flags = newFlags();
  const first = runAwkward(flags, 'block');
  await first.says('[work] began');
  await first.kill();

  const { json } = await runAwkward(flags, 'block').ended;
  const log = await spawnCli([...flags, 'logs', 'awkward', DATE, 'work']).ended;

  expect(json.tasks.work).toMatchObject({ state: 'succeeded', output: { length: 12 }, attempts: [{ number: 1 }] });
  expect(log.stdout).toBe('began with [secret]\n');
});

test.each([
  ['exit', 'CodeDied', 'exited with code 1'],
  ['stray', 'CodeDied', 'exited with code 1'],
  ['leak', 'SecretInResult', 'TOKEN'],
  ['throw', 'Error', 'refused [secret]'],
])('code that does %s fails at once as %s', { tags: 'long' }, async (does, name, words) => {
  const { json, stderr } = await runAwkward(newFlags(), does).ended;

  expect(json.tasks.work.error).toEqual({ name, message: expect.stringContaining(words) });
  expect(JSON.stringify(json) + stderr).not.toContain('canary');
});
