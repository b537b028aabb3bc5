import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { onTestFinished, vi } from 'vitest';

const CLI = resolve('dist/bin/relatch.js');

export function scratchFolder() {
  const dir = mkdtempSync(join(tmpdir(), 'relatch-cli-'));
  onTestFinished(() => rmSync(dir, { recursive: true, force: true, maxRetries: 3 }));
  return dir;
}

export const until = (check) => vi.waitUntil(check, { timeout: 90_000, interval: 20 });

/** Starts the built command line in a process of its own. A write past `fileBytes` fails, as one to a full disk does. */
export function spawnCli(args, { env = {}, cwd = process.cwd(), fileBytes = undefined } = {}) {
  const limit = fileBytes ? ['sh', '-c', `ulimit -f ${fileBytes / 512} && exec "$@"`, 'sh'] : [];
  const [program, ...words] = [...limit, process.execPath, CLI, ...args];
  const child = spawn(program, words, { cwd, env: { ...process.env, ...env } });
  const seen = { stdout: '', stderr: '' };
  for (const stream of ['stdout', 'stderr']) {
    child[stream].setEncoding('utf8').on('data', (text) => {
      seen[stream] += text;
    });
  }
  const ended = once(child, 'close').then(([code]) => ({
    code,
    ...seen,
    get json() {
      return JSON.parse(seen.stdout);
    },
  }));
  const kill = (signal = 'SIGKILL') => {
    child.kill(signal);
    return ended;
  };
  onTestFinished(async () => void (await kill()));
  return {
    seen,
    ended,
    kill,
    says: (pattern) =>
      until(() => (typeof pattern === 'string' ? seen.stderr.includes(pattern) : pattern.test(seen.stderr))),
  };
}
