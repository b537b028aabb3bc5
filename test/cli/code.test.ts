import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { scratchFolder, spawnCli, until } from './support/command.js';

const app = mkdtempSync(join(tmpdir(), 'relatch-app-'));
beforeAll(() => {
  execFileSync(process.execPath, ['test/cli/support/code-app.mjs'], { env: { ...process.env, CDK_OUTDIR: app } });
});
afterAll(() => rmSync(app, { recursive: true }));

const newFlags = () => ['--local', '--app', app, '--state', scratchFolder()];

async function startProgram(given) {
  const server = createServer().listen(0, '127.0.0.1');
  onTestFinished(() => void server.close());
  await once(server, 'listening');
  const params = JSON.stringify({ port: `${server.address().port}`, ...given });
  const args = [...newFlags(), 'run', 'program', '--json', '--params', params];
  const command = spawnCli(args, { env: { SHELL_SECRET: 'leaked' } });
  const [connection] = await once(server, 'connection');
  return { command, programEnded: once(connection.resume(), 'close') };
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

test.each(['SIGKILL', 'SIGINT'])('%s ends the code and its programs', { tags: 'long' }, async (signal) => {
  const { command, programEnded } = await startProgram({ waits: 'yes' });
  const { stderr } = await command.kill(signal);

  await programEnded;
  expect(stderr.includes('ends with this command')).toBe(signal === 'SIGINT');
});

test("an unhandled rejection in the user's code ends that code, and not the engine", { tags: 'long' }, async () => {
  const flags = newFlags();
  const dev = spawnCli([...flags, 'dev', '--json']);
  await until(() => dev.seen.stdout.endsWith('\n'));
  await spawnCli([...flags, 'run', 'stray', '--detach']).ended;
  await until(() => /\[work\].*Uncaught exception: stray/.test(dev.seen.stdout + dev.seen.stderr));
  await dev.says('15 minutes');
  expect((await spawnCli([...flags, 'dags']).ended).stderr).toContain('already serves');
});
