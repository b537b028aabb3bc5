import { execFileSync } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { REGISTRY } from '../../lib/connectors/registry.js';
import { VirtualClock } from '../../lib/local/clock.js';
import { AirbyteStandIn } from '../../lib/testing/index.js';
import { openStack } from '../../lib/testing/stack.js';
import { TestClient } from '../support/client.js';
import { scratchFolder, spawnCli } from './support/command.js';

const app = mkdtempSync(join(tmpdir(), 'relatch-app-'));
beforeAll(() => {
  execFileSync(process.execPath, ['test/cli/support/stand-ins-app.mjs'], {
    env: { ...process.env, CDK_OUTDIR: app, CDK_VALIDATION: 'false' },
  });
});
afterAll(() => rmSync(app, { recursive: true }));

const date = '2026-03-01';
/** These really run, so test/python tries them. */
const REALLY_PYTHON = ['run-python', 'run-python-lambda'];

async function onStandIns() {
  const clock = new VirtualClock(Date.parse('2026-03-02'));
  const stack = await openStack({ assemblyDir: app, clock, standIns: true });
  onTestFinished(() => stack.close());
  const client = new TestClient(stack.engine.name, stack.engine.clientConfig);
  onTestFinished(() => client.close());
  return { ...stack, client, clock };
}

test('every kind of job succeeds in seconds, with the outputs that later tasks read, and nothing is called', {
  tags: 'long',
}, async () => {
  const { engine, client, clock, start, isIdle } = await onStandIns();
  const outside = [];
  engine.intercept = (call, forward) => {
    if (call.kind === 'fetch' || call.kind === 'account') outside.push(call);
    return forward();
  };
  const started = await start('all', { date });
  await clock.runUntil(isIdle, { limitMs: 15_000 });
  const { state, tasks } = await client.followRun(started);

  const used = (await client.dag('all')).tasks.map(({ connector }) => connector);
  expect([...REGISTRY.keys()].filter((name) => !used.includes(name))).toEqual(REALLY_PYTHON);
  expect(Object.values(tasks).flatMap(({ error }) => error ?? [])).toEqual([]);
  expect({ state, outside, own: tasks.own.output }).toEqual({ state: 'succeeded', outside: [], own: null });
  expect(tasks.echo.output).toEqual({
    rows: 1,
    id: '1',
    day: '2026-03-02',
    result: '1',
    note: 'none',
    keys: ['2026-03-01.csv'],
    bucket: 'stand-in',
  });
});

test("a failed run's alerts need no secret, and are posted nowhere", async () => {
  const { engine, clock, start } = await onStandIns();
  await start('fails', { date });
  await clock.advance(10 * 60_000);

  expect(engine.messages).toHaveLength(1);
  expect([engine.counters.fetches, engine.counters.calls['secretsmanager:GetSecretValue']]).toEqual([0, undefined]);
});

test('a cancel stops a stand-in job', async () => {
  const { client, clock, start, isIdle } = await onStandIns();
  const started = await start('one', { date });
  await clock.advance(500);
  const cancelled = client.cancelRun('one', date);
  await clock.runUntil(isIdle, { limitMs: 15_000 });
  await cancelled;
  expect((await client.followRun(started)).tasks.airbyte.state).toBe('cancelled');
});

test('the command says so, uses no secret that is set, and keeps its runs apart from real ones', {
  tags: 'long',
}, async () => {
  const airbyte = await AirbyteStandIn.start();
  onTestFinished(() => airbyte.close());
  const state = scratchFolder();
  const env = { RELATCH_CREDENTIALS_AIRBYTE: JSON.stringify(airbyte.credentials), RELATCH_VAR_BUCKET: 'b' };
  const relatch = (line, folder = state) =>
    spawnCli(['--app', app, '--state', folder, '--json', ...line.split(' ')], { env }).ended;

  const pretended = await relatch(`--local --stand-ins run one --date ${date}`);
  expect(pretended.stderr).toContain('Each job pretends to succeed');
  expect([pretended.json.state, airbyte.count()]).toEqual(['succeeded', 0]);
  expect((await relatch('--local runs one')).json.runs).toEqual([]);
  const inner = await relatch('--local runs one', join(state, 'relatch.stand-ins'));
  expect(inner.json.error.message).toContain('holds runs on stand-ins');
});

test.each([
  ['--stand-ins run one', 'Add --local'],
  ['--local --stand-ins --aws run one', 'cannot be used with'],
  ['--local --stand-ins credentials check', 'nothing to check'],
])('%s is refused', async (line, words) => {
  const { code, stderr } = await spawnCli(line.split(' '), { cwd: scratchFolder() }).ended;
  expect([code, stderr]).toEqual([2, expect.stringContaining(words)]);
});
