import { userInfo } from 'node:os';
import { expect, test } from 'vitest';
import { until } from './support/command.js';
import { endless, localProjects, servedByDev } from './support/local.js';

const project = localProjects('runs-app.mjs');

test('five starts in one second with no date are five runs, each with its own params', { tags: 'long' }, async () => {
  const { relatch, env } = await servedByDev(project);
  env.NODE_OPTIONS = `--import=data:text/javascript,Date.now=()=>${Date.now()}`;
  const numbers = [1, 2, 3, 4, 5];

  const started = await Promise.all(numbers.map((n) => relatch(`run adhoc --detach --json --params {"n":${n}}`)));

  expect(started.map(({ json }) => json.params?.n)).toEqual(numbers);
  const { runs } = (await relatch('runs adhoc --json')).json;
  expect(new Set(runs.map(({ logicalDate }) => logicalDate)).size).toBe(1);
  expect(runs.map(({ runId }) => runId).toSorted()).toEqual(started.map(({ json }) => json.runId).toSorted());
});

test('a key has one run, which the lists show and which its id names', { tags: 'long' }, async () => {
  const { relatch } = await servedByDev(project);
  const start = async (key) => (await relatch('run adhoc --date 2026-03-01 --json --key', key)).json.runId;
  const ids = [await start('in/a b.csv'), await start('other')];
  const [id] = ids;

  expect((await relatch('run adhoc --json --key', 'in/a b.csv')).json.runId).toBe(id);
  const [listed, shown, ambiguous, earlier] = await Promise.all([
    relatch('runs adhoc'),
    relatch(`show adhoc ${id}`),
    relatch('show adhoc 2026-03-01'),
    relatch(`runs adhoc --status succeeded --json --before ${ids.toSorted()[1]}`),
  ]);
  expect(listed.stdout).toContain(`${id} (key "in/a b.csv")`);
  expect(shown.stdout).toContain(`adhoc ${id} (key "in/a b.csv"): succeeded`);
  expect([ambiguous.code, ambiguous.stderr]).toEqual([2, expect.stringContaining(id)]);
  expect(earlier.json.runs.map(({ runId }) => runId)).toEqual([ids.toSorted()[0]]);
  const marked = await relatch(`mark adhoc ${id} work failed`);
  const [, continuing] = /To continue the run: .* (run adhoc .*)/.exec(marked.stderr);
  expect((await relatch(continuing, '--json')).json).toMatchObject({ runId: id, state: 'succeeded' });
});

const mending = ({ seen }) => /To mend it, in another terminal: relatch --local .* (run chain .*)/.exec(seen.stderr)[1];

test('a run that waits for the past names the first run to mend, and goes on once that is', {
  tags: 'long',
}, async () => {
  const { start, relatch, databricks } = await project();
  databricks.plan = () => ({ outcome: 'failed' });
  await relatch('run chain --date 2026-03-01');
  databricks.plan = () => ({});
  const second = start('run chain --date 2026-03-02');
  await second.says('pending, waits for the past');
  const third = start('run chain --date 2026-03-03');
  await third.says('To mend it, in another terminal');

  expect(mending(third)).toBe('run chain --date 2026-03-01T00:00:00Z');
  await relatch(mending(third));

  expect([(await second.ended).code, (await third.ended).code]).toEqual([0, 0]);
  expect(databricks.jobs).toHaveLength(4);
});

test('a run that waits for an interrupted past says how to go on with that', { tags: 'long' }, async () => {
  const { start, relatch, databricks } = await project();
  databricks.plan = endless;
  const first = start('run chain --date 2026-03-01');
  await until(() => databricks.count('status') > 0);
  await first.kill();
  databricks.plan = () => ({});
  databricks.finish(databricks.jobs[0].id);

  const second = start('run chain --date 2026-03-02');
  await second.says(/2026-03-01T00:00:00Z, which was interrupted.*\n.*To mend it/);
  await relatch(mending(second));

  expect((await second.ended).code).toBe(0);
  expect(databricks.jobs).toHaveLength(2);
});

test('a backfill says where it stopped, which failed date it leaves, and what a date still leaves out', {
  tags: 'long',
}, async () => {
  const { relatch, databricks } = await servedByDev(project);
  databricks.plan = () => ({ outcome: 'failed' });
  const create = 'backfill create chain --from 2026-03-01 --to 2026-03-03';

  const stopped = await relatch(`${create} --skip tidy --max-active-runs 1`);
  const [leaving, continuing] = await Promise.all([
    relatch(`${create} --dry-run`),
    relatch(`${create} --dry-run --reprocess failed`),
  ]);

  expect(stopped.code).toBe(1);
  expect(stopped.stdout).toMatch(/It stopped at 2026-03-01T00:00:00Z.*relatch --local .* --reprocess failed/);
  expect(leaving.stdout).toMatch(/2026-03-01T00:00:00Z +skip +already_exists: left failed or cancelled/);
  expect(continuing.stdout).toMatch(/2026-03-01T00:00:00Z +continue +still leaves out tidy/);
});

test('resume --dry-run counts the runs from a date, and leaves the dag paused', { tags: 'long' }, async () => {
  const { relatch } = await servedByDev(project);

  const [all, some] = await Promise.all([
    relatch('resume behind --dry-run --json'),
    relatch('resume behind --from 2026-03-04 --dry-run'),
  ]);

  expect(all.json.runs).toBe(5);
  expect(some.stdout).toBe('Resuming behind would start 2 runs for past ticks.\n');
  const { dags } = (await relatch('dags --json')).json;
  expect(dags.find(({ id }) => id === 'behind')).toMatchObject({ paused: true, recent: [] });
});

test('a failure is dismissed, `show` says who did what, and every backfill can be shown', {
  tags: 'long',
}, async () => {
  const { relatch } = await servedByDev(project);
  await relatch('run adhoc --date 2026-03-01');
  const refused = await relatch('dismiss adhoc 2026-03-01');
  await relatch('mark adhoc 2026-03-01 work failed');

  expect([refused.code, (await relatch('dismiss adhoc 2026-03-01 --note', 'Not needed')).code]).toEqual([3, 0]);
  const { username } = userInfo();
  const { stdout } = await relatch('show adhoc 2026-03-01');
  expect(stdout).toContain('failed, dismissed');
  expect([...stdout.matchAll(/^ {2}\S+Z {2}(.*)/gm)].map(([, line]) => line)).toEqual(
    ['started the run', 'marked work as failed', 'dismissed the failure: Not needed'].map(
      (text) => `${username} ${text}`,
    ),
  );

  for (const day of ['01', '02']) await relatch(`backfill create behind --from 2026-03-${day} --to 2026-03-${day}`);
  const { backfills } = (await relatch('backfill list behind --json')).json;
  expect(backfills).toMatchObject(
    ['02', '01'].map((day) => ({ state: 'succeeded', from: `2026-03-${day}T00:00:00Z`, counts: { succeeded: 1 } })),
  );
  const earlier = await relatch('backfill show behind --json --id', ` ${backfills[1].id}\n`);
  expect(earlier.json).toMatchObject({ id: backfills[1].id, to: '2026-03-01T00:00:00Z' });
  expect((await relatch('backfill show behind --id none')).code).toBe(2);
});
