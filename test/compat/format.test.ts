import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { InvokeCommand, LambdaClient } from '@aws-sdk/client-lambda';
import { expect, onTestFinished, test } from 'vitest';
import { machineCalls, stepCall } from '../../lib/model/format/payloads.js';
import { FORMAT_VERSION } from '../../lib/store/format.js';
import { rawTable } from '../support/items.js';
import { assembly, startWorld } from '../support/world.js';
import { carryOn, dags, kindOf, outcomeOf, standIns, VENDORS } from './scene.js';

// The fixture is a table, its executions and its vendors, caught in the middle of their work by capture.ts.

const captured = JSON.parse(readFileSync(new URL('format-1.json', import.meta.url), 'utf8'));

/** Today's handlers under the captured definitions, which is what an execution sees after a deployment. */
const app = assembly({ dags });
const templateFile = join(app, 'Test.template.json');
const template = JSON.parse(readFileSync(templateFile, 'utf8'));
for (const [id, DefinitionString] of Object.entries(captured.definitions)) {
  Object.assign(template.Resources[id].Properties, { DefinitionString, DefinitionS3Location: undefined });
}
writeFileSync(templateFile, JSON.stringify(template));

/** Gives the stand-ins the captured jobs, and returns the fixture with the ids that those have now. */
async function restoreJobs(world) {
  let text = JSON.stringify(captured);
  for (const { vendor, at, path, body, job } of captured.submits) {
    await world.clock.advance(at - world.clock.now());
    const headers = {
      authorization: `Bearer ${world.credentials[vendor].token}`,
      'x-snowflake-authorization-token-type': 'PROGRAMMATIC_ACCESS_TOKEN',
      'content-type': 'application/json',
    };
    await fetch(world[vendor].url + path, { method: 'POST', headers, body: JSON.stringify(body) });
    const { id } = Object.assign(world[vendor].jobs.at(-1), { endsAt: job.endsAt, outcome: job.outcome });
    if (id !== job.id) text = text.replaceAll(job.id, id);
  }
  await world.clock.advance(captured.now - world.clock.now());
  return JSON.parse(text);
}

async function restoredWorld(edit = (item) => item) {
  const world = await startWorld(app, { ...standIns, now: new Date(captured.submits[0].at).toISOString() });
  const { items, payloads } = await restoreJobs(world);
  await rawTable(world.engine).put(items.map(edit));
  const lambda = new LambdaClient(world.engine.clientConfig);
  onTestFinished(() => lambda.destroy());
  async function invoke({ to, payload }) {
    const { Payload } = await lambda.send(new InvokeCommand({ FunctionName: to, Payload: JSON.stringify(payload) }));
    return JSON.parse(Payload.transformToString() || 'null');
  }
  return { world, payloads, invoke };
}

test('the fixture has every kind of item and of payload', () => {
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
  const tasks = captured.items.filter((item) => kindOf(item) === 'tasks').map(({ data }) => JSON.parse(data));
  for (const stage of ['intent', 'attempt']) {
    const open = tasks.filter((task) => task.state === 'running' && task[stage]);
    expect(new Set(open.map((task) => task[stage].credentials)), stage).toEqual(new Set(VENDORS));
  }
  expect(tasks.filter(({ attempt }) => attempt?.startedBy)).toMatchObject([{ task: 'watch', state: 'running' }]);
  expect(tasks.filter(({ earlier }) => earlier.length > 0)).toMatchObject([{ dag: 'single', generation: 1 }]);
  const ops = [...[stepCall, ...machineCalls].map(({ shape }) => shape.op.value), 'sweep', 'ticks', undefined];
  const addedSince = ['park', 'wake'];
  expect(new Set([...captured.payloads.map(({ payload }) => payload.op), ...addedSince])).toEqual(new Set(ops));
});

test("today's code takes every captured payload, and carries the captured work to the same end with no extra job", async () => {
  const { world, payloads, invoke } = await restoredWorld();

  for (const call of payloads) {
    expect([undefined, 'RunFailed'], JSON.stringify(call)).toContain((await invoke(call))?.errorType);
  }
  await carryOn(world);

  expect(await outcomeOf(world)).toEqual(captured.outcome);
  expect(await world.client.backfillSummary('daily')).toMatchObject({ state: 'succeeded', total: 3 });
  expect(world.alerts()).toMatchObject([{ dag: 'single', state: 'failed' }]);
});

test.each(['tasks', 'runs'])('%s of a newer format give a clear error, and are never submitted again', async (kind) => {
  const newer = (item) =>
    kindOf(item) === kind ? { ...item, version: FORMAT_VERSION + 1, data: 'another shape' } : item;
  const { world, payloads, invoke } = await restoredWorld(newer);
  const table = rawTable(world.engine);
  const observed = async () => ({
    submits: VENDORS.map((vendor) => world[vendor].count('submit')),
    items: (await table.items()).filter((item) => kindOf(item) === kind),
  });
  const before = await observed();
  const message = expect.stringMatching(/has format version 3.*Upgrade Relatch/);

  for (const step of payloads.filter(({ payload }) => payload.op === 'step')) {
    expect(await invoke(step)).toMatchObject({ errorType: 'NewerFormat', errorMessage: message });
  }
  await expect(world.client.run('polled', '2026-03-01')).rejects.toMatchObject({ name: 'NewerFormat', message });
  await world.start('single', { date: '2026-03-01', rerun: true });
  await world.seconds(10);

  expect(await observed()).toEqual(before);
});
