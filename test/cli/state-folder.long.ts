import { cpSync, existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { scratchFolder, spawnCli, until } from './support/command.js';
import { endless, localProjects } from './support/local.js';

const project = localProjects();
const released = (format) => join(import.meta.dirname, `released/format-${format}`);

test.each([1, 2])('a folder of format %i opens whole, and its killed run reconnects', async (format) => {
  const { documents, liveJob } = JSON.parse(readFileSync(join(released(format), 'expected.json'), 'utf8'));
  const { start, relatch, stateDir, databricks } = await project({ databricks: { firstId: BigInt(liveJob.id) } });
  cpSync(join(released(format), 'state'), stateDir, { recursive: true });
  const headers = { authorization: `Bearer ${databricks.credentials.token}` };
  const body = JSON.stringify({ ...liveJob.request, job_id: Number(liveJob.request.job_id) });
  await fetch(`${databricks.url}/api/2.2/jobs/run-now`, { method: 'POST', headers, body });
  expect(databricks.jobs.map(({ id }) => id)).toEqual([liveJob.id]);

  const continued = await relatch('run minutely --date 2026-03-04T10:00 --json');
  expect(continued.json.tasks.only).toMatchObject({ jobId: liveJob.id, decision: 'already_succeeded' });
  expect(databricks.count('submit')).toBe(1);

  const everyRun = (await relatch('runs --json')).json.runs;
  const ofDaily = (await relatch('runs daily --json')).json.runs;
  expect(ofDaily.length).toBeGreaterThan(0);
  expect(everyRun).toEqual(expect.arrayContaining(ofDaily.map((run) => ({ dag: 'daily', ...run }))));

  const dev = start('dev');
  await until(() => dev.seen.stdout);
  for (const [line, document] of Object.entries(documents)) {
    expect((await relatch(line, '--json')).json).toMatchObject(document);
  }
  expect((await relatch('dags --json')).json.dags).toContainEqual(
    expect.objectContaining({ id: 'minutely', paused: true }),
  );
});

test('a flipped bit in the log refuses the folder, and starts nothing', async () => {
  const { relatch, stateDir, databricks } = await project();
  cpSync(join(released(1), 'state'), stateDir, { recursive: true });
  const log = join(
    stateDir,
    'db',
    readdirSync(join(stateDir, 'db')).find((name) => name.endsWith('.log')),
  );
  const bytes = readFileSync(log);
  bytes[bytes.length >> 1] ^= 4;
  writeFileSync(log, bytes);

  const { code, json } = await relatch('run minutely --date 2026-03-04T10:00 --json');
  expect([code, json.error.name]).toEqual([2, 'StateDamaged']);
  expect(databricks.jobs).toEqual([]);
});

test('a disk that fills up stops a backfill with a clear error, and resume makes no second job', async () => {
  const { relatch, flags, env, databricks } = await project();
  const create = 'backfill create daily --from 2026-03-01 --to 2026-03-06 --json';
  const full = await spawnCli([...flags, ...create.split(' ')], { env, fileBytes: 40 * 1024 }).ended;
  expect([full.code, full.json.error?.name]).toEqual([1, 'StateWriteFailed']);
  expect(full.stderr).toMatch(/To reconnect, which resumes it if it is paused: .* backfill resume daily/);
  expect(databricks.jobs.length).toBeGreaterThan(0);
  expect(databricks.jobs.length).toBeLessThan(12);

  const resumed = await relatch('backfill resume daily --json');
  expect(resumed.json).toMatchObject({ state: 'succeeded', counts: { succeeded: 6 } });
  expect(databricks.jobs).toHaveLength(12);
});

test('a terminal that was only following keeps the start when the other ends, and repeats no failed SQL', async () => {
  const { start, snowflake, databricks } = await project();
  snowflake.plan = () => ({ outcome: 'failed' });
  databricks.plan = endless;
  const line = 'run pair --date 2026-03-01 --json';
  const server = start(line);
  await server.says(/query +failed/);
  const follower = start(line);
  await follower.says(/slow +running +job/);
  await server.kill('SIGINT');

  await follower.says('reconnected');
  databricks.finish(databricks.jobs[0].id);
  const { code, json } = await follower.ended;
  expect([code, json.tasks.query.state, json.tasks.slow.state]).toEqual([1, 'failed', 'succeeded']);
  expect([snowflake.jobs.length, databricks.jobs.length]).toEqual([1, 1]);
});

test('a terminal whose run is queued goes on when the one that held the slot is killed', async () => {
  const { start, airbyte } = await project();
  airbyte.plan = endless;
  const server = start('run sync --date 2026-03-01');
  await until(() => airbyte.count('status') > 0);
  const queued = start('run sync --date 2026-03-02 --json');
  await queued.says('queued');
  await server.kill();
  airbyte.plan = () => ({});
  airbyte.finish(airbyte.jobs[0].id);

  expect((await queued.ended).json.state).toBe('succeeded');
  expect(airbyte.jobs).toHaveLength(2);
});

test('a backfill restarts a killed run in its range and waits for it, and its dry run says how to', async () => {
  const { start, relatch, databricks } = await project();
  databricks.plan = endless;
  const killed = start('run daily --date 2026-03-02');
  await until(() => databricks.count('status') > 0);
  await killed.kill();
  databricks.plan = () => ({});

  const create = 'backfill create daily --from 2026-03-01 --to 2026-03-02 --json';
  expect((await relatch(create, '--dry-run')).stderr).toMatch(/interrupted.* run daily --date 2026-03-02T05:00:00Z/);
  const backfill = start(create);
  await backfill.says('reconnected');
  databricks.finish(databricks.jobs[0].id, 'failed');
  const { code, json, stderr } = await backfill.ended;
  expect(json.dates.map(({ state }) => state)).toEqual(['succeeded', 'skipped']);
  expect(stderr).toMatch(/run for 2026-03-02T05:00:00Z ended as failed/);
  expect([code, databricks.jobs.length]).toEqual([1, 3]);
});

test.each(['runs daily', 'backfill create daily --from 2026-03-01 --to 2026-03-02 --dry-run'])(
  '"%s" only reads, so it makes no folder',
  async (line) => {
    const { app } = await project();
    const [cwd, TMPDIR] = [scratchFolder(), scratchFolder()];
    const args = ['--local', '--app', app, '--state', 'mistyped', ...line.split(' ')];
    const { code, stderr } = await spawnCli(args, { cwd, env: { TMPDIR } }).ended;
    expect([code, stderr]).toEqual([0, 'Nothing has been stored in mistyped yet.\n']);
    expect([...readdirSync(cwd), ...readdirSync(TMPDIR)]).toEqual([]);
  },
);

test('a state folder that is named like a state goes on working', async () => {
  const { app } = await project();
  const cwd = scratchFolder();
  const pause = (state) => spawnCli(['--local', '--app', app, '--state', state, 'pause', 'daily'], { cwd }).ended;
  expect([(await pause('./running')).code, (await pause('running')).code]).toEqual([0, 0]);
  expect(existsSync(join(cwd, 'running/db'))).toBe(true);
});

test('six rounds of Ctrl-C and resume go on with one job, and the next date waits for it', async () => {
  const { start, relatch, databricks } = await project();
  databricks.plan = endless;
  for (const line of ['create daily --from 2026-03-01 --to 2026-03-02', ...Array(5).fill('resume daily')]) {
    const polls = databricks.count('status');
    const command = start(`backfill ${line}`);
    await until(() => databricks.count('status') > polls);
    expect([(await command.kill('SIGINT')).code, databricks.jobs.length]).toEqual([130, 1]);
  }
  databricks.plan = () => ({});
  databricks.finish(databricks.jobs[0].id);

  const { json } = await relatch('backfill resume daily --json');
  expect(json).toMatchObject({ state: 'succeeded', counts: { succeeded: 2 } });
  expect(databricks.jobs).toHaveLength(4);
});
