import { expect, test } from 'vitest';
import { dag } from '../../lib/index.js';
import { AwsError } from '../../lib/local/engine.js';
import { seededRandom } from '../support/random.js';
import { assembly, startWorld } from '../support/world.js';
import { job } from './jobs.js';

const app = assembly({ dags: [dag('daily', { schedule: '@daily', tasks: { only: job({ pollSeconds: 30 }) } })] });
const range = { dag: 'daily', from: '2026-03-01', to: '2026-03-05' };
const isWrite = (call) => call.action === 'TransactWriteItems';

function cancelled(Code) {
  const fields = { CancellationReasons: [{ Code }, { Code: 'None' }] };
  return new AwsError('TransactionCanceledException', 'Transaction cancelled', { fields });
}

test.each([
  ['no faults', []],
  [
    'conflicts and throttling',
    [cancelled('TransactionConflict'), cancelled('ThrottlingError'), new AwsError('ThrottlingException', 'Slow down')],
  ],
])('50 racing creators have one winner in each of 20 rounds, with %s', async (_, faults) => {
  const world = await startWorld(app);
  const random = seededRandom(5);
  let writes = 0;
  world.engine.intercept = async (call, forward) => {
    if (!isWrite(call) || call.caller.kind !== 'function') return forward();
    writes++;
    // Held for a moment, so that the creators have all read a free lock before any of them writes.
    await call.sleep(1);
    const fault = faults[Math.floor(random() * 6)];
    if (fault) throw fault;
    return forward();
  };

  for (let round = 0; round < 20; round++) {
    const input = { ...range, paused: true };
    const executions = await Promise.all(Array.from({ length: 50 }, () => world.startMachine('backfill', input)));
    await world.seconds(600);
    const results = await Promise.all(executions.map((arn) => world.describe(arn)));

    const [winner, ...more] = results.filter(({ status }) => status === 'SUCCEEDED');
    const losers = results.filter(
      ({ error, result }) => error === 'AlreadyRunningBackfill' && result.includes(winner.result.id),
    );
    expect([more.length, losers.length]).toEqual([0, 49]);
    await world.ended(await world.startMachine('backfill', { dag: 'daily', action: 'cancel' }));
  }
  expect(writes).toBeGreaterThanOrEqual(20 * 50);
});
