import { execFileSync, spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { chownSync, cpSync, existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as pause } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { Client } from 'pg';

// A real Postgres on loopback, in a temporary folder. It imports no test runner, so a script can use it too.

const INSTALLED = fileURLToPath(new URL('../../.tools/postgres', import.meta.url));
const PASSWORD = 'only-on-loopback';
/** The server refuses to run as root, so root runs it as `nobody`. */
const OWNER = process.getuid() === 0 ? { uid: 65534, gid: 65534 } : {};

async function freePort() {
  const probe = createServer().listen(0, '127.0.0.1');
  await once(probe, 'listening');
  const { port } = probe.address();
  await new Promise((resolve) => probe.close(resolve));
  return port;
}

/** The programs' folder: a copy, if the checkout is where `nobody` cannot read it. */
function programsFor(dir) {
  if (!existsSync(INSTALLED)) throw new Error('Install the server first: .ci/install-tools postgres postgresql=18');
  if (spawnSync(join(INSTALLED, 'bin/postgres'), ['--version'], { cwd: dir, ...OWNER }).status === 0) {
    return join(INSTALLED, 'bin');
  }
  for (const part of ['bin', 'lib', 'share', 'ssl']) {
    cpSync(join(INSTALLED, part), join(dir, 'tools', part), { recursive: true, verbatimSymlinks: true });
  }
  return join(dir, 'tools/bin');
}

/**
 * Starts a server whose superuser is `postgres`. With `tls` it also offers TLS, under a certificate for `localhost`
 * that is its own authority. The caller closes it.
 */
export async function startPostgres({ tls = false } = {}) {
  const dir = mkdtempSync(join(tmpdir(), 'relatch-postgres-'));
  if (OWNER.uid) chownSync(dir, OWNER.uid, OWNER.gid);
  const [bin, port] = [programsFor(dir), await freePort()];
  const as = { cwd: dir, env: {}, ...OWNER };
  const run = (program, words) => execFileSync(join(bin, program), words.split(' '), { ...as, stdio: 'pipe' });
  writeFileSync(join(dir, 'password'), PASSWORD, { mode: 0o644 });
  run('initdb', '-D data -U postgres --pwfile password --auth scram-sha-256 --encoding UTF8 --no-locale --no-sync');
  if (tls) {
    const subject = '-subj /CN=localhost -addext subjectAltName=DNS:localhost';
    run(
      'openssl',
      `req -config /dev/null -x509 -newkey ed25519 -nodes ${subject} -keyout data/server.key -out data/server.crt`,
    );
  }
  // Without fsync, a commit still survives any kill of the server. It would not survive the machine's.
  const settings = {
    port,
    listen_addresses: '127.0.0.1',
    unix_socket_directories: '',
    ssl: tls,
    fsync: false,
    timezone: 'UTC0',
  };
  const flags = ['-D', 'data', ...Object.entries(settings).map(([name, value]) => `--${name}=${value}`)];
  const url = `postgres://postgres:${PASSWORD}@127.0.0.1:${port}/postgres`;
  let [child, log] = [undefined, ''];

  /** Runs SQL as the superuser, on a connection of its own, and gives the last statement's rows. */
  async function query(sql, values = undefined) {
    const client = new Client(url).on('error', () => {});
    try {
      await client.connect();
      return [await client.query(sql, values)].flat().at(-1).rows;
    } finally {
      await client.end();
    }
  }

  const isUp = () => child !== undefined && child.exitCode === null && child.signalCode === null;

  async function start() {
    for (const end = Date.now() + 60_000; Date.now() < end; await pause(50)) {
      // After a kill, it refuses to start until the last of its old processes has gone.
      if (!isUp()) {
        child = spawn(join(bin, 'postgres'), flags, { ...as, stdio: ['ignore', 'ignore', 'pipe'] });
        child.stderr.on('data', (text) => {
          log = (log + text).slice(-2000);
        });
      }
      if (await query('SELECT').catch(() => undefined)) return;
    }
    throw new Error(`Postgres did not start:\n${log}`);
  }

  /** `kill -9` of the server and of each of its processes. */
  async function kill() {
    if (!isUp()) return;
    const listed = `/proc/${child.pid}/task/${child.pid}/children`;
    // Stopped, it can neither start a process nor reap one, so each id is still that of its own child.
    child.kill('SIGSTOP');
    const children = existsSync(listed) ? (readFileSync(listed, 'utf8').match(/\d+/g) ?? []) : [];
    for (const pid of children) process.kill(Number(pid), 'SIGKILL');
    child.kill('SIGKILL');
    await once(child, 'exit');
  }

  async function close() {
    // An immediate shutdown, which unlike a kill frees the shared memory.
    if (isUp() && child.kill('SIGQUIT')) await once(child, 'exit');
    rmSync(dir, { recursive: true, force: true, maxRetries: 3 });
  }

  await start();
  const ca = tls ? readFileSync(join(dir, 'data/server.crt'), 'utf8') : undefined;
  return { url, port, password: PASSWORD, ca, query, start, kill, close };
}
