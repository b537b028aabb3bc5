import { ListStateMachinesCommand, SFNClient } from '@aws-sdk/client-sfn';
import { expect, test } from 'vitest';
import { TestClient } from '../support/client.js';
import { spawnCli, until } from './support/command.js';
import { endless, localProjects, servedByDev } from './support/local.js';

const project = localProjects();

test('a failed run exits with 1, and can be marked, continued and repeated from a task', { tags: 'long' }, async () => {
  const { relatch, databricks } = await servedByDev(project);
  const rendered = await relatch('render daily --date 2026-03-01 --params {"region":"apac"}');
  expect(rendered.stdout).toMatch(/^daily 2026-03-01T05:00:00Z\n\nfirst\n.*"region": "apac".*"local-bucket"/s);
  databricks.plan = () => ({ outcome: 'failed' });
  const failed = await relatch('run daily --date 2026/03/01 --params {"region":"apac"}');
  expect(failed.code).toBe(1);
  expect(failed.stdout).toMatch(/daily 2026-03-01T05:00:00Z: failed.*first +failed +job \d+.*second +upstream_failed/s);
  expect(failed.stderr).toMatch(/To continue it: .* run daily --date 2026-03-01T05:00:00Z/);
  expect(failed.stderr).not.toContain('Warning');
  expect(databricks.jobs[0].request).toMatchObject({ job_parameters: { region: 'apac', bucket: 'local-bucket' } });

  const across = await relatch('runs --status failed --since 1d');
  expect(across.stdout).toMatch(/^STARTED +DAG +RUN.*\n\S+ +daily +2026-03-01T05:00:00Z +failed/);
  expect((await relatch('runs daily --status succeeded,running --json')).json.runs).toEqual([]);
  expect((await relatch('show daily 2026-03-01 --requests')).stdout).toMatch(/Sent:\n +body:\n.* region: apac\n/s);
  const { tasks } = (await relatch('show daily 2026-03-01 --requests --json')).json;
  const { idempotency_token, ...body } = databricks.jobs[0].request;
  expect([tasks.first.request, tasks.second.request]).toEqual([{ body }, null]);

  const differing = await relatch('run daily --date 2026-03-01 --params {"region":"emea"} --json');
  expect([differing.code, differing.json.error.name]).toEqual([3, 'ParamsDiffer']);

  const marked = await relatch('mark daily 2026-03-01 first succeeded --json');
  expect(marked.json.tasks.first).toMatchObject({ state: 'succeeded', decision: 'marked' });
  databricks.plan = () => ({});
  expect((await relatch('run daily --date 2026-03-01')).code).toBe(0);
  expect(databricks.jobs).toHaveLength(2);
  const repeated = await relatch('run daily --date 2026-03-01 --rerun-from second --json');
  expect(repeated.json).toMatchObject({ state: 'succeeded', params: { region: 'apac' } });
  expect(databricks.jobs).toHaveLength(3);
});

test('a backfill is previewed, created paused, resumed with a progress bar, and its runs listed in pages', async () => {
  const { relatch, databricks } = await servedByDev(project);
  const create = 'backfill create daily --from 2026-03-01 --to 2026-03-03 --backwards --skip second --json';
  const preview = await relatch(create, '--dry-run');
  expect(preview.json.dates.map(({ logicalDate }) => logicalDate.slice(8, 10))).toEqual(['03', '02', '01']);

  const paused = await relatch(create, '--paused');
  expect(paused.code).toBe(0);
  expect(paused.json).toMatchObject({ state: 'paused', total: 3, counts: { pending: 3 } });
  expect(databricks.jobs).toHaveLength(0);

  const resumed = await relatch('backfill resume daily');
  expect(resumed.stderr).toMatch(/\[#{20}\] 3\/3 +3 succeeded/);
  expect(databricks.jobs).toHaveLength(3);

  const page = await relatch('runs daily --limit 2 --json');
  expect(page.json.runs.map(({ taskStates }) => taskStates)).toEqual(
    Array(2).fill({ first: 'succeeded', second: 'skipped' }),
  );
  const rest = await relatch('runs daily --json --before', page.json.next);
  expect(rest.json).toMatchObject({ runs: [{ logicalDate: '2026-03-01T05:00:00Z' }], next: null });
});

test('pausing a backfill ends its follower with 0, and cancelling it stops its jobs', { tags: 'long' }, async () => {
  const { start, relatch, databricks } = await servedByDev(project);
  databricks.plan = endless;
  const follower = start('backfill create daily --from 2026-03-01 --to 2026-03-03 --json');
  await until(() => databricks.count('status') > 0);
  await relatch('backfill pause daily');
  const followed = await follower.ended;
  expect([followed.code, followed.json.state]).toEqual([0, 'paused']);

  const cancelled = await relatch('backfill cancel daily --json');
  expect(cancelled.code, cancelled.stderr).toBe(0);
  expect(cancelled.json.dates.map(({ state }) => state)).toEqual(Array(3).fill('cancelled'));
  expect(databricks.jobs.map(({ state }) => state)).toEqual(['cancelled']);
});

test('a detached run says that it needs an engine, and dev then finishes it', { tags: 'long' }, async () => {
  const { start, relatch, databricks } = await project();
  const submit = databricks.fault('submit', { kind: 'stall', when: 'after' });
  const detached = await relatch('run daily --date 2026-03-01 --detach --json');
  expect([detached.code, detached.json.state]).toEqual([0, 'running']);
  expect(detached.stderr).toMatch(/Nothing goes on .* dev$/m);
  expect(detached.stderr).toMatch(/To see it: relatch .* show daily 2026-03-01T\S+$/m);
  expect(detached.stderr).toMatch(/may try failed tasks again: relatch .* run daily --date 2026-03-01T\S+$/m);
  await submit.release();

  const dev = start('dev');
  await until(() => databricks.jobs.length === 2);
  expect((await dev.kill('SIGINT')).code).toBe(0);
});

test("a run that is detached on another command's engine says that it goes on only while that command does", {
  tags: 'long',
}, async () => {
  const { start, relatch, databricks } = await project();
  databricks.plan = endless;
  start('run daily --date 2026-03-01');
  await until(() => databricks.count('status') > 0);

  const { code, stderr } = await relatch('run daily --date 2026-03-02 --detach');
  expect(code, stderr).toBe(0);
  expect(stderr).toContain('Nothing goes on once the command that serves the engine has ended');
});

test('dev serves the page and the AWS protocols, to which the commands for a deployed stack can be pointed', {
  tags: 'long',
}, async () => {
  const { relatch, endpoint, url } = await servedByDev(project);
  expect((await fetch(url)).status).toBe(200);
  const { stateMachines } = await new SFNClient({ endpoint }).send(new ListStateMachinesCommand({}));
  expect(stateMachines.map(({ name }) => name)).toContain('relatch-dag-daily');
  expect((await relatch('dev')).code).toBe(3);

  const deployed = (line, env = {}) => spawnCli(line.split(' '), { env: { AWS_ENDPOINT_URL: endpoint, ...env } }).ended;
  expect((await deployed('pause daily')).stderr).toContain('Using the deployed Relatch "relatch" in us-east-1');
  const { dags } = (await deployed('dags --json')).json;
  expect(dags.find(({ id }) => id === 'daily')).toMatchObject({ paused: true, schedule: '0 6 * * *' });

  const missing = await deployed('dags', { RELATCH_NAME: 'other' });
  expect(missing.code).toBe(2);
  expect(missing.stderr).toMatch(/NotDeployed: .*"other".* us-east-1 .*cdk deploy/);
});

test('dev prints an alert, with a command that reaches its engine', { tags: 'long' }, async () => {
  const { dev, relatch, databricks, flags } = await servedByDev(project);
  databricks.plan = () => ({ outcome: 'failed' });
  await relatch('run minutely --date 2026-03-01T06:00:00Z --detach');
  await until(() => dev.seen.stderr.includes('To continue the run'));
  expect(dev.seen.stderr).toMatch(/Relatch: minutely failed for 2026-03-01T06:00:00Z\s+Task only .*JobFailed/);
  expect(dev.seen.stderr).toContain(`relatch ${flags.join(' ')} run minutely --date 2026-03-01T06:00:00Z`);
});

test('fifty concurrent starts of one run make one job', { tags: 'long' }, async () => {
  const { endpoint, airbyte } = await servedByDev(project);
  const client = new TestClient('relatch', { endpoint });
  await client.deployment();
  const startAndFollow = async () => {
    const start = await client.planStart('sync', { date: '2026-03-01' });
    await client.startRun(start);
    return (await client.followRun(start)).state;
  };
  expect(await Promise.all(Array.from({ length: 50 }, startAndFollow))).toEqual(Array(50).fill('succeeded'));
  expect(airbyte.jobs).toHaveLength(1);
});

test('credentials check explains each failure, starts no job and shows no secret', async () => {
  const { relatch, env, airbyte, snowflake, databricks } = await project();
  env.RELATCH_CREDENTIALS_AIRBYTE = JSON.stringify({ ...airbyte.credentials, clientSecret: 'not-the-secret' });
  delete env.RELATCH_CREDENTIALS_SNOWFLAKE;

  const { code, stdout, stderr } = await relatch('credentials check');
  expect(code).toBe(1);
  expect(stdout).toMatch(/^airbyte .* failed\n {2}\w+: /m);
  expect(stdout).toMatch(/^databricks .* ok$/m);
  expect(stdout).toContain('set RELATCH_CREDENTIALS_SNOWFLAKE');
  expect(stdout + stderr).not.toContain('not-the-secret');
  expect([...airbyte.jobs, ...snowflake.jobs, ...databricks.jobs]).toEqual([]);
});

test('one task is cancelled and then retried, and webhooks say how they are turned on', { tags: 'long' }, async () => {
  const { relatch, databricks } = await servedByDev(project);
  databricks.plan = endless;
  await relatch('run daily --date 2026-03-01 --detach');
  await until(() => databricks.jobs.length === 1);
  const cancelled = await relatch('cancel daily 2026-03-01 --task first --json');
  expect([cancelled.code, cancelled.json.tasks.first.error.name]).toEqual([0, 'TaskCancelled']);

  databricks.plan = () => ({});
  const refused = await relatch('retry daily 2026-03-01 frist --json');
  expect([refused.code, refused.json.error.name]).toEqual([2, 'UnknownTask']);
  expect((await relatch('retry daily 2026-03-01 first')).stdout).toMatch(/^daily \S+ succeeded/);
  expect(databricks.jobs.map(({ state }) => state)).toEqual(['cancelled', 'succeeded', 'succeeded']);
  expect((await relatch('webhooks')).stderr).toContain('`webhooks: true`');
});
