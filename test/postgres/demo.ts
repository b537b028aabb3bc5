import '../support/offline.js';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as pause } from 'node:timers/promises';
import { startPostgres } from '../support/postgres-server.js';

// Runs example/sales against a real Postgres, kills it midway, runs it again, and counts the rows.

const DATA = 'example/sales/data';
const expected = readdirSync(DATA).flatMap((file) =>
  readFileSync(join(DATA, file), 'utf8').trim().split('\n').slice(1),
).length;

const step = (text) => console.log(`\n== ${text}`);
step('Starting a Postgres server on loopback.');
const server = await startPostgres();
const state = mkdtempSync(join(tmpdir(), 'relatch-demo-'));

function run() {
  const words = ['run', 'sales', '--date', '2026-03-01'];
  console.log(`$ relatch --local ${words.join(' ')}`);
  const app = ['--app', 'node --import tsx example/sales/app.ts', '--state', join(state, 'state')];
  const env = { ...process.env, RELATCH_CREDENTIALS_POSTGRES: server.url };
  const child = spawn(process.execPath, ['dist/bin/relatch.js', '--local', ...app, ...words], {
    stdio: 'inherit',
    env,
  });
  return { child, exited: once(child, 'exit') };
}

async function count() {
  const [found] = await server
    .query('SELECT count(*)::int AS rows, count(DISTINCT receipt)::int AS receipts FROM sales')
    .catch(() => []);
  return found ?? { rows: 0, receipts: 0 };
}

try {
  step('Starting a run: Python lists the files, and each is read and loaded.');
  const first = run();
  while (first.child.exitCode === null && (await count()).rows < expected / 3) await pause(5);
  first.child.kill('SIGKILL');
  await first.exited;
  const midway = await count();
  step(`Killed it with kill -9, with ${midway.rows} of ${expected} rows in the table. Starting the same run again.`);

  const [code] = await run().exited;
  const { rows, receipts } = await count();
  step(
    `The files have ${expected} receipts. The table has ${receipts}, in ${rows} rows: ${rows - receipts} are doubled.`,
  );
  const wasCutShort = midway.rows > 0 && midway.rows < expected;
  process.exitCode = wasCutShort && code === 0 && rows === expected && receipts === expected ? 0 : 1;
} finally {
  await server.close();
  rmSync(state, { recursive: true, force: true });
}
