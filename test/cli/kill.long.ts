import { expect, test } from 'vitest';
import { until } from './support/command.js';
import { endless, localProjects } from './support/local.js';

const project = localProjects();
const RUN = 'run sync --date 2026-03-01 --json';

async function killMidJob(start, vendor, line = RUN) {
  vendor.plan = endless;
  const command = start(line);
  await until(() => vendor.count('status') > 0);
  await command.kill();
  vendor.plan = () => ({});
  return vendor.jobs[0].id;
}

test('after kill -9 a run reconnects to the job that is still running, and reading in between starts nothing', async () => {
  const { start, relatch, airbyte } = await project();
  const jobId = await killMidJob(start, airbyte);

  const calls = airbyte.count();
  const shown = await relatch('show sync 2026-03-01 --json');
  expect(shown.json.tasks.load).toMatchObject({ state: 'running', jobId });
  expect(shown.stderr).toMatch(/interrupted.* run sync --date 2026-03-01T00:00:00Z/);
  expect(airbyte.count()).toBe(calls);

  const again = start(RUN);
  await again.says('reconnected');
  airbyte.finish(jobId);
  const { code, json } = await again.ended;
  expect(code).toBe(0);
  expect(json.tasks.load).toMatchObject({ state: 'succeeded', jobId, decision: 'reconnected' });
  expect(airbyte.jobs).toHaveLength(1);
});

test.each([
  ['succeeded', 'already_succeeded', 1],
  ['failed', 'resubmitted', 2],
  ['cancelled', 'resubmitted', 2],
])('a job that ended as %s while the command was dead gives the decision %s', async (outcome, decision, jobs) => {
  const { start, relatch, airbyte } = await project();
  airbyte.finish(await killMidJob(start, airbyte), outcome);

  const { code, json } = await relatch(RUN);
  expect(code).toBe(0);
  expect(airbyte.jobs).toHaveLength(jobs);
  expect(json.tasks.load).toMatchObject({ state: 'succeeded', decision, jobId: airbyte.jobs.at(-1).id });
});

test('a job whose id was never stored is adopted', async () => {
  const { start, relatch, airbyte } = await project();
  const submit = airbyte.fault('submit', { kind: 'stall', when: 'after' });
  const first = start(RUN);
  await submit.reached;
  await first.kill();

  const { json } = await relatch(RUN);
  expect(json.tasks.load).toMatchObject({ state: 'succeeded', decision: 'adopted', jobId: airbyte.jobs[0].id });
  expect(airbyte.jobs).toHaveLength(1);
});

test('a task with durable: false starts a second job', async () => {
  const { start, relatch, airbyte } = await project();
  const line = 'run fragile --date 2026-03-01 --json';
  airbyte.finish(await killMidJob(start, airbyte, line));

  const { json } = await relatch(line);
  expect(airbyte.jobs).toHaveLength(2);
  expect(json.tasks.load).toMatchObject({ state: 'succeeded', jobId: airbyte.jobs[1].id });
});

test('a batch of three statements that is killed mid-poll runs once', async () => {
  const { start, snowflake } = await project();
  const line = 'run batch --date 2026-03-01 --json';
  const handle = await killMidJob(start, snowflake, line);

  const again = start(line);
  await again.says('reconnected');
  snowflake.finish(handle);
  expect((await again.ended).json.tasks.model).toMatchObject({ state: 'succeeded', jobId: handle });
  expect(snowflake.jobs).toHaveLength(1);
  expect(snowflake.committed).toHaveLength(3);
});

test('a command takes over when the one that served its engine is killed, and does not rerun twice', async () => {
  const { start, relatch, databricks } = await project();
  await relatch('run daily --date 2026-03-01');
  const server = start('dev');
  await until(() => server.seen.stdout);
  databricks.plan = endless;
  const guest = start('run daily --date 2026-03-01 --rerun --json');
  await until(() => databricks.jobs.length === 3);
  await guest.says(`job ${databricks.jobs[2].id}`);
  await server.kill();

  await guest.says('reconnected');
  databricks.plan = () => ({});
  databricks.finish(databricks.jobs[2].id);
  expect((await guest.ended).json.state).toBe('succeeded');
  expect(databricks.jobs).toHaveLength(4);
});

test('Ctrl-C leaves the job running and says how to cancel it, which then stops it', async () => {
  const { start, relatch, airbyte } = await project();
  airbyte.plan = endless;
  const command = start(RUN);
  await until(() => airbyte.count('status') > 0);
  const { code, stderr } = await command.kill('SIGINT');
  expect(code).toBe(130);
  expect(stderr).toMatch(
    /To reconnect, which may try failed tasks again: relatch --local .* run sync --date 2026-03-01T00:00:00Z/,
  );
  expect(airbyte.jobs[0].state).toBe('running');

  const [, cancel] = /To cancel: .* (cancel .*)/.exec(stderr);
  const cancelled = await relatch(cancel, '--json');
  expect(cancelled.code).toBe(0);
  expect(cancelled.json.state).toBe('cancelled');
  expect(airbyte.jobs[0].state).toBe('cancelled');
});

test('a killed backfill points to resume, which loses no date and repeats none', async () => {
  const { start, relatch, databricks } = await project();
  const create = 'backfill create daily --from 2026-03-01 --to 2026-03-03 --json';
  databricks.finish(await killMidJob(start, databricks, create));

  const refused = await relatch(create);
  expect(refused.code).toBe(3);
  expect(refused.json.error).toEqual({
    name: 'AlreadyRunningBackfill',
    message: expect.stringMatching(/interrupted.* backfill resume daily/),
  });
  const { code, json } = await relatch('backfill resume daily --json');
  expect(code).toBe(0);
  expect(json).toMatchObject({ state: 'succeeded', counts: { succeeded: 3 } });
  expect(databricks.jobs).toHaveLength(6);
});

test('commands that start one run at once share an engine and make one job', async () => {
  const { relatch, airbyte } = await project();
  const results = await Promise.all(Array.from({ length: 4 }, () => relatch(RUN)));
  expect(results.map(({ json }) => json.state)).toEqual(Array(4).fill('succeeded'));
  expect(airbyte.jobs).toHaveLength(1);
});

test('a detached start with no other engine finishes the submit that it has begun', async () => {
  const { relatch, databricks } = await project({ databricks: { plan: endless } });
  await relatch('run minutely --date 2026-03-01T00:00:00Z --detach');
  const { tasks } = (await relatch('show minutely 2026-03-01T00:00:00Z --requests --json')).json;
  expect([tasks.only.jobId ?? []].flat()).toEqual(databricks.jobs.map(({ id }) => id));
  expect(tasks.only.state).toBe(tasks.only.jobId ? 'running' : 'pending');
});
