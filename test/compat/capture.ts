import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'vitest';
import { AwsError } from '../../lib/local/engine.js';
import { FORMAT_VERSION } from '../../lib/store/format.js';
import { resourcesOf } from '../support/apps.js';
import { rawTable } from '../support/items.js';
import { assembly, startWorld } from '../support/world.js';
import { carryOn, dags, outcomeOf, standIns, VENDORS } from './scene.js';

// Writes the fixture of a new format version: npx vitest run --config test/compat/vitest.config.ts
// It never replaces one, because a released version's fixture stands for what users have in their tables.

const app = assembly({ dags });

const shapeOf = ({ op, input, state }) => `${op} ${Object.keys(input ?? state ?? {}).sort()}`;

test(`capture format version ${FORMAT_VERSION}`, async () => {
  const world = await startWorld(app, { ...standIns, now: '2026-06-15T11:57:00Z', schedules: 'all' });
  const payloads = new Map();
  let snsIsDown = true;
  world.engine.intercept = (call, forward) => {
    if (call.service === 'sns' && snsIsDown) throw new AwsError('InvalidParameter', 'Down for the capture.');
    if (call.kind === 'invoke' && call.caller.kind !== 'client') {
      payloads.set(shapeOf(call.payload), { to: call.functionName, payload: call.payload });
    }
    return forward();
  };

  // A failed run whose alert is unsent, and a stopped one.
  const { plan } = world.snowflake;
  world.snowflake.plan = () => ({ outcome: 'failed' });
  await world.start('single', { date: '2026-03-01' });
  world.snowflake.plan = plan;
  await world.stop(await world.start('single', { date: '2026-03-02' }));
  await world.over('single', '2026-03-02');
  // That one is marked and then repeated from its task, so it has an earlier start and attempt. It teaches a duration.
  await world.start('single', { action: 'mark', date: '2026-03-02', task: 'query', state: 'succeeded' });
  await world.start('single', { date: '2026-03-02', rerunFrom: 'query' });
  // A backfill with one date over, one running and one to come; then a tick, and a run with another queued behind it.
  await world.startMachine('backfill', { dag: 'daily', from: '2026-03-01', to: '2026-03-03' });
  await world.seconds(130);
  await world.start('polled', { date: '2026-03-01' });
  await world.start('polled', { date: '2026-03-02' });
  await world.start('detached', { date: '2026-03-01' });
  await world.seconds(61);
  // Jobs that exist, of which only the intent is stored.
  for (const vendor of VENDORS) world[vendor].fault('submit', { kind: 'drop' });
  await world.start('doubted', { date: '2026-03-01' });

  const { Resources } = JSON.parse(readFileSync(join(app, 'Test.template.json'), 'utf8'));
  const machines = resourcesOf({ Resources }, 'StepFunctions::StateMachine');
  const fixture = {
    now: world.clock.now(),
    items: await rawTable(world.engine).items(),
    payloads: [...payloads.values()],
    definitions: Object.fromEntries(machines.map(({ id, Properties }) => [id, Properties.DefinitionString])),
    submits: VENDORS.flatMap((vendor) =>
      world[vendor].requests
        .filter(({ operation }) => operation === 'submit')
        .map(({ at, path, query, body }, index) => {
          const { id, endsAt, outcome } = world[vendor].jobs[index];
          return { vendor, at, path: `${path}?${query}`, body, job: { id, endsAt, outcome } };
        }),
    ).sort((a, b) => a.at - b.at),
  };
  snsIsDown = false;
  await carryOn(world);
  const text = JSON.stringify({ ...fixture, outcome: await outcomeOf(world) }, null, 2);
  writeFileSync(`test/compat/format-${FORMAT_VERSION}.json`, `${text}\n`, { flag: 'wx' });
});
