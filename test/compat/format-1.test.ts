import { expect, test } from 'vitest';
import { FORMAT_VERSION } from '../../lib/store/migrations.js';
import { rawTable } from '../support/items.js';
import { assembly, startWorld } from '../support/world.js';
import { carryOn, dags, outcomeOf, standIns, VENDORS } from './format-1/scene.js';
import { kindOf, recordsOf } from './kinds.js';
import { expectRefused, readFixture, restore } from './restore.js';

// The fixture is a table, its executions and its vendors, caught in the middle of their work.

const captured = readFixture('format-1');
const app = assembly({ dags });

async function restoredWorld(edit?) {
  const { submits, items, now } = captured;
  const world = await startWorld(app, { ...standIns, now: new Date(submits[0].at).toISOString() });
  const sends = submits.map(({ vendor, at, path, body }) => {
    const headers = {
      authorization: `Bearer ${world.credentials[vendor].token}`,
      'x-snowflake-authorization-token-type': 'PROGRAMMATIC_ACCESS_TOKEN',
      'content-type': 'application/json',
    };
    return { vendor, at, request: { method: 'POST', url: path, headers, body: JSON.stringify(body) } };
  });
  const jobsOf = (vendor) => submits.filter((each) => each.vendor === vendor).map(({ job }) => job);
  const jobs = Object.fromEntries(VENDORS.map((vendor) => [vendor, jobsOf(vendor)]));
  const withTodaysIds = await restore(world, { sends, jobs, items, now }, edit);
  return { world, payloads: withTodaysIds(captured.payloads) };
}

test('the fixture has every kind of item', () => {
  expect(new Set(captured.items.map(({ version }) => version))).toEqual(new Set([1]));
  expect([...new Set(captured.items.map(kindOf))].sort()).toEqual([
    'alerts',
    'backfills',
    'dag backfill',
    'dag durations',
    'dag state',
    'dates',
    'queue',
    'runs',
    'tasks',
    'turn claim',
    'turn turn',
  ]);
  const tasks = recordsOf(captured.items, 'tasks');
  for (const stage of ['intent', 'attempt']) {
    const open = tasks.filter((task) => task.state === 'running' && task[stage]);
    expect(new Set(open.map((task) => task[stage].credentials)), stage).toEqual(new Set(VENDORS));
  }
  expect(tasks.filter(({ attempt }) => attempt?.startedBy)).toMatchObject([{ task: 'watch', state: 'running' }]);
  expect(tasks.filter(({ earlier }) => earlier.length > 0)).toMatchObject([{ dag: 'single', generation: 1 }]);
});

test("today's code refuses the release's executions, and carries the captured work to the same end with no extra job", {
  tags: 'long',
}, async () => {
  const { world, payloads } = await restoredWorld();

  expect(await expectRefused(world, payloads)).toEqual(['begin', 'command', 'finish', 'follow', 'step', 'stopped']);
  await carryOn(world);

  expect(await outcomeOf(world)).toEqual(captured.outcome);
  expect(await world.client.backfillSummary('daily')).toMatchObject({ state: 'succeeded', total: 3 });
  expect(world.alerts()).toMatchObject([{ dag: 'single', state: 'failed' }]);
});

test.each(['tasks', 'runs'])('%s of a newer format give a clear error, and are never submitted again', async (kind) => {
  const newer = (item) =>
    kindOf(item) === kind ? { ...item, version: FORMAT_VERSION + 1, data: 'another shape' } : item;
  const { world } = await restoredWorld(newer);
  const table = rawTable(world.engine);
  const observed = async () => ({
    submits: VENDORS.map((vendor) => world[vendor].count('submit')),
    items: (await table.items()).filter((item) => kindOf(item) === kind),
  });
  const before = await observed();
  const message = expect.stringMatching(/has format version 4.*Upgrade Relatch/);

  await expect(world.client.sweep()).rejects.toMatchObject({ message });
  await expect(world.client.run('polled', '2026-03-01')).rejects.toMatchObject({ name: 'NewerFormat', message });
  await world.start('single', { date: '2026-03-01', rerun: true });
  await world.seconds(10);

  expect(await observed()).toEqual(before);
});
