import { expect, test } from 'vitest';
import { assembly } from '../support/world.js';
import { carryOn, DATE, dags, outcomeOf, startScene } from './format-1/connectors-scene.js';
import { recordsOf } from './kinds.js';
import { readFixture, restore } from './restore.js';

// The fixture is a table and what its vendors had been sent, caught in the middle of their work.

const captured = readFixture('format-1-connectors');
const app = assembly({ dags });

async function restoredWorld() {
  const world = await startScene(app, new Date(captured.sends[0].at).toISOString());
  const { stepFunctions, databricks } = world;
  const headers = {
    stepFunctions: { 'x-amz-target': 'AWSStepFunctions.StartExecution' },
    databricks: { authorization: `Bearer ${databricks.credentials.token}`, 'content-type': 'application/json' },
  };
  const sends = captured.sends.map(({ vendor, at, path, body }) => {
    return { vendor, at, request: { method: 'POST', url: path, headers: headers[vendor], body } };
  });
  await restore(world, { ...captured, sends, jobs: {} });
  const ids = [...stepFunctions.jobs, ...databricks.jobs, ...databricks.repairs].map(({ id }) => id);
  expect(ids, 'the ids that the stand-ins give the captured jobs').toEqual(captured.ids);
  return world;
}

test('the fixture has each of its attempts unanswered, live and ended', () => {
  const tasks = recordsOf(captured.items, 'tasks');
  const stages = tasks.map(({ intent, attempt }) => {
    const { connector, request } = intent ?? attempt;
    return `${request.repair ? 'repair' : connector} ${intent ? 'unanswered' : attempt.outcome ? 'ended' : 'live'}`;
  });

  expect(new Set(captured.items.map(({ version }) => version))).toEqual(new Set([1]));
  expect(stages.sort()).toEqual(
    ['databricks-submit-run', 'repair', 'step-function'].flatMap((kind) =>
      ['ended', 'live', 'unanswered'].map((stage) => `${kind} ${stage}`),
    ),
  );
});

test("today's code shows those attempts, and carries them to the same end with no extra job or repair", {
  tags: 'long',
}, async () => {
  const world = await restoredWorld();

  expect((await world.client.run('ended', DATE)).tasks).toMatchObject({
    execute: { state: 'succeeded', jobId: captured.ids[0], output: { models: 3 } },
    submit: { state: 'succeeded', output: { result: '{"rows": 7}' } },
    repair: { state: 'failed', attempts: [{ decision: 'submitted' }, { decision: 'repaired' }] },
  });
  await carryOn(world);

  expect(await outcomeOf(world)).toMatchObject(captured.outcome);
});
