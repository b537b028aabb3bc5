import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { createServer } from 'node:net';
import { resolve } from 'node:path';
import { promisify } from 'node:util';
import { afterAll, vi } from 'vitest';

/** A program that .ci/install-tools has installed. */
export const judge = (name: string) => resolve('.tools/judges/bin', name);

export const run = (file: string, args: string[], options = {}) =>
  promisify(execFile)(file, args, { maxBuffer: 1 << 26, ...options });

async function freePort(): Promise<number> {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address();
  await new Promise((closed) => server.close(closed));
  return port;
}

/** An empty moto on loopback for the length of a test file. Call it at the top level. */
export async function startMoto() {
  const port = await freePort();
  const endpoint = `http://127.0.0.1:${port}`;
  const moto = spawn(judge('python'), ['-m', 'moto.server', '-H', '127.0.0.1', '-p', `${port}`], {
    env: { ...process.env, MOTO_IAM_LOAD_MANAGED_POLICIES: 'true' },
    stdio: 'ignore',
  });
  afterAll(() => void moto.kill());
  await once(moto, 'spawn');
  await vi.waitFor(() => fetch(`${endpoint}/moto-api/`), { timeout: 120_000, interval: 200 });
  return { endpoint, port };
}
