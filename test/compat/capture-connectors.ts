import { writeFileSync } from 'node:fs';
import { test } from 'vitest';
import { stringifyJson } from '../../lib/connectors/kit/http.js';
import { FORMAT_VERSION } from '../../lib/store/format.js';
import { rawTable } from '../support/items.js';
import { assembly } from '../support/world.js';
import { carryOn, DATE, dags, outcomeOf, startScene, VENDORS } from './connectors-scene.js';

// Like capture.ts, for `stepFunction`, `databricksSubmitRun` and repairs.

const app = assembly({ dags });

test(`capture the other connectors' attempts in format version ${FORMAT_VERSION}`, async () => {
  const world = await startScene(app, '2026-06-15T12:00:00Z');
  const { databricks, stepFunctions } = world;

  // Two jobs that succeeded, and a run whose repair failed.
  await world.run('ended', { date: DATE });
  // Jobs that are running, one of them a second repair.
  await world.start('live', { date: DATE });
  await world.clock.runUntil(() => databricks.repairs.length === 3);
  // Jobs that exist, of which only the intent is stored. Their replies are held up.
  const routed = world.engine.intercept;
  world.engine.intercept = async (call, forward) => {
    const reply = await routed(call, forward);
    const isSubmit = /runs\/(submit|repair)$/.test(call.url ?? '') || call.action === 'StartExecution';
    if (isSubmit && call.caller.name.endsWith('-job')) await call.sleep(3_600_000);
    return reply;
  };
  await world.start('doubted', { date: DATE });
  await world.clock.runUntil(() => databricks.repairs.length === 4);

  const sends = VENDORS.flatMap((vendor) =>
    world[vendor].requests
      .filter(({ operation }) => operation === 'submit' || operation === 'repair')
      .map(({ at, path, body }) => ({ vendor, at, path, body: stringifyJson(body) })),
  ).sort((a, b) => a.at - b.at);
  const fixture = {
    now: world.clock.now(),
    items: await rawTable(world.engine).items(),
    sends,
    ids: [...stepFunctions.jobs, ...databricks.jobs, ...databricks.repairs].map(({ id }) => id),
  };
  world.engine.intercept = routed;
  await carryOn(world);
  const text = JSON.stringify({ ...fixture, outcome: await outcomeOf(world) }, null, 2);
  writeFileSync(`test/compat/format-${FORMAT_VERSION}-connectors.json`, `${text}\n`, { flag: 'wx' });
});
