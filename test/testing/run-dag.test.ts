import { expect, test } from 'vitest';
import { dag, stepFunction } from '../../lib/index.js';
import { runDag, VirtualClock } from '../../lib/testing/index.js';

const build = stepFunction({ stateMachineArn: 'arn:aws:states:eu-west-1:123456789012:stateMachine:dbt' });
const models = dag('models', { tasks: { build } });

test("a failed run is a document, dated by the clock, and a user's machine is never looked for in AWS", async () => {
  const clock = new VirtualClock(Date.parse('2020-02-29T06:00:00Z'));

  expect(await runDag(models, { clock })).toMatchObject({
    state: 'failed',
    logicalDate: '2020-02-29T06:00:00Z',
    tasks: { build: { error: { name: 'UnknownStateMachine' } } },
  });
});

test('bad input throws', async () => {
  await expect(runDag(models, { params: { region: 'emea' } })).rejects.toThrow('region');
});
