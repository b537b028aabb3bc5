import { expect, test, vi } from 'vitest';
import { until } from './support/command.js';
import { localProjects } from './support/local.js';

const project = localProjects();

async function served(line) {
  const made = await project();
  const dev = made.start(`${line} --json`);
  await until(() => dev.seen.stdout.endsWith('\n'));
  const runs = async () => (await made.relatch('runs minutely --json')).json.runs;
  return { runs, jobs: made.databricks.jobs };
}

test('on the real clock, dev runs a tick only with --schedules', async () => {
  const quiet = await served('dev');
  const ticking = await served('dev --schedules');

  const succeeded = async () => (await ticking.runs()).some(({ state }) => state === 'succeeded');
  await vi.waitUntil(succeeded, { timeout: 150_000, interval: 5000 });

  expect(ticking.jobs.length).toBeGreaterThan(0);
  expect([await quiet.runs(), quiet.jobs]).toEqual([[], []]);
});
