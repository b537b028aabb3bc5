import { expect, test } from 'vitest';
import { rawTable } from '../support/items.js';
import { assembly } from '../support/world.js';
import { plans, props } from './format-2/app.js';
import { afterwards, START } from './format-2/scene.js';
import { recordsOf } from './kinds.js';
import { carryOn, documentsOf, outcomeOf } from './outcome.js';
import { expectRefused, readFixture, restore, templateIn } from './restore.js';
import { startStage } from './stage.js';

// The fixture is a table, its executions and its vendors, caught in the middle of their work by capture.ts.

const captured = readFixture('format-2');
const { template } = readFixture('format-2-stack');
const today = assembly(props);

// A call of a Lambda function lasts only as long as its request, so none is restored.
const { lambda: lambdaCalls, ...jobs } = captured.jobs;

test('an upgrade replaces no table, function or state machine', () => {
  const lasting = ({ Resources }) =>
    Object.entries(Resources)
      .filter(([, { Type }]) => /::(Table|Function|StateMachine)$/.test(Type))
      .map(([id, { Properties }]) => `${id} ${Properties.FunctionName ?? Properties.StateMachineName}`);

  expect(lasting(templateIn(today))).toEqual(expect.arrayContaining(lasting(template)));
});

test(
  "today's stack shows every run as its release did, refuses its executions, ends it with no extra job, and sends the waiting alerts",
  { tags: 'long' },
  async () => {
    const world = await startStage(today, plans, { now: START });
    const withTodaysIds = await restore(world, { ...captured, jobs });
    expect(await documentsOf(world)).toMatchObject(withTodaysIds(readFixture('format-2-documents')));

    const lastCalls = captured.executions.flatMap(({ lastCall }) => lastCall ?? []);
    const refused = await expectRefused(world, [...lastCalls, ...captured.payloads]);
    expect(refused).toEqual(['begin', 'command', 'finish', 'follow', 'park', 'step', 'stopped', 'wake']);

    // Code that is running is not stopped by a deployment, and stores its end as its own release does.
    await rawTable(world.engine).put(captured.codeEnds);
    afterwards(world);
    await carryOn(world);

    const outcome = await outcomeOf(world);
    outcome.jobs.lambda += lambdaCalls.length;
    expect(outcome).toEqual(captured.outcome);
    const { client, slack, pagerduty } = world;
    const backfills = await Promise.all(['backfilling', 'backfill-paused'].map((dag) => client.backfillSummary(dag)));
    expect(backfills).toMatchObject([{ state: 'failed', counts: { succeeded: 2, failed: 1 } }, { state: 'paused' }]);
    expect((await client.pools()).flatMap(({ holders, waiters }) => [...holders, ...waiters])).toEqual([]);
    const unsent = recordsOf(captured.items, 'alerts').map(({ id }) => id);
    expect(world.alerts().map(({ id }) => id)).toEqual(expect.arrayContaining(unsent));
    for (const posts of [slack.messages, pagerduty.requests.map(({ body }) => body)]) {
      for (const subject of [/alerting failed/, /late is late/, /backfill[^"]* backfilling/i]) {
        expect(JSON.stringify(posts)).toMatch(subject);
      }
    }
  },
  120_000,
);
