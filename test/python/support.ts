import { execFileSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { afterAll, onTestFinished, vi } from 'vitest';
import { logPages } from '../../lib/client/log-pages.js';
import { isOver } from '../../lib/model/run/states.js';
import { openStack, secretsFrom } from '../../lib/testing/stack.js';

export const date = '2026-03-01T00:00:00Z';
export const until = (check) => vi.waitUntil(check, { timeout: 90_000, interval: 50 });

/** A folder with these files, for the length of a test file. One that begins with `#!` can be run. */
export function folderWith(files = {}) {
  const folder = mkdtempSync(join(tmpdir(), 'relatch-python-'));
  afterAll(() => rmSync(folder, { recursive: true, force: true }));
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), text, { mode: text.startsWith('#!') ? 0o755 : 0o644 });
  }
  return folder;
}

/** A folder with the wheel of a package `tiny`, whose `VERSION` is 1. */
export function wheels() {
  const folder = folderWith({
    'tiny.py': 'VERSION = 1',
    'tiny-1.0.dist-info/METADATA': 'Metadata-Version: 2.1\nName: tiny\nVersion: 1.0\n',
    'tiny-1.0.dist-info/WHEEL': 'Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n',
    'tiny-1.0.dist-info/RECORD': '',
  });
  execFileSync('python3', ['-m', 'zipfile', '-c', 'tiny-1.0-py3-none-any.whl', 'tiny.py', 'tiny-1.0.dist-info'], {
    cwd: folder,
  });
  return folder;
}

/** An engine on the real clock, for one test. Each dag has one task, `work`. */
export async function realWorld(assemblyDir, credentials = {}) {
  const stack = await openStack({ assemblyDir, secrets: secretsFrom(credentials) });
  onTestFinished(stack.close);
  const { client } = stack;
  const world = {
    ...stack,
    async ended(dag) {
      return until(async () => {
        const run = await client.call('run', { dag, date });
        return isOver(run.state) && run.tasks.work;
      });
    },
    begin: (dag, params?) => client.call('startRun', { dag, date, params }),
    async work(dag, params?) {
      await world.begin(dag, params);
      return world.ended(dag);
    },
    async log(dag, attempt?) {
      const lines = [];
      for await (const page of logPages(client, { dag, date, task: 'work', attempt }))
        lines.push(...page.lines.map(({ text }) => text));
      return lines;
    },
    says: (dag, line) => until(async () => (await world.log(dag)).includes(line)),
  };
  return world;
}

export function isAlive(pid) {
  try {
    return readFileSync(`/proc/${pid}/cmdline`, 'utf8') !== '';
  } catch {
    return false;
  }
}
