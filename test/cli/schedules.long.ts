import { expect, test, vi } from 'vitest';
import { localProjects, servedByDev } from './support/local.js';

const project = localProjects();

const runsOf = async ({ relatch }) => (await relatch('runs minutely --json')).json.runs;

test('on the real clock, dev runs a tick only with --schedules', async () => {
  const quiet = await servedByDev(project);
  const ticking = await servedByDev(project, '--schedules');

  const succeeded = async () => (await runsOf(ticking)).some(({ state }) => state === 'succeeded');
  await vi.waitUntil(succeeded, { timeout: 150_000, interval: 5000 });

  expect(ticking.databricks.jobs.length).toBeGreaterThan(0);
  expect([await runsOf(quiet), quiet.databricks.jobs]).toEqual([[], []]);
});
