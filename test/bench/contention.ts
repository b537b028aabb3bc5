import assert from 'node:assert/strict';
import { dag } from '../../lib/index.js';
import { DAY, formatInstant, SECOND } from '../../lib/model/time/time.js';
import { seededRandom } from '../support/random.js';
import type { Figure, Options } from './figure.js';
import { withRig } from './rig.js';
import { Workload } from './workload.js';

const FIRST = Date.parse('2024-01-01');
const LATENCY_MS = { least: 5, most: 15 };

/** A backfill of runs of one instant task: they end together, and have few other calls to hide their races behind. */
function race(seed: number, dates: number, maxActiveRuns: number) {
  const workload = new Workload(seed);
  const tasks = { databricks_score: workload.task('databricks', () => ({ seconds: 0 })) };
  const dags = [dag('daily', { schedule: '@daily', tasks })];
  return withRig({ dags, workload, seed, light: true, concurrent: true }, async (rig) => {
    const random = seededRandom(seed);
    let calls = 0;
    rig.engine.intercept = async (call, forward) => {
      // The clock stands still until the request that creates the backfill has been answered.
      if (call.service !== 'dynamodb' || call.invokedWith?.name === 'createBackfill') return forward();
      calls++;
      const latency = Math.round(LATENCY_MS.least + random() * (LATENCY_MS.most - LATENCY_MS.least));
      await call.sleep(Math.floor(latency / 2));
      return forward().finally(() => call.sleep(Math.ceil(latency / 2)));
    };
    const range = { from: formatInstant(FIRST), to: formatInstant(FIRST + (dates - 1) * DAY) };
    await rig.client.createBackfill({ dag: 'daily', ...range, maxActiveRuns });
    await rig.drain();
    rig.engine.intercept = undefined;

    const { counts, createdAt, endedAt } = await rig.client.backfill('daily');
    assert.deepEqual([counts.succeeded, rig.jobs().length], [dates, dates]);
    return {
      callsPerRun: calls / dates,
      seconds: (Date.parse(endedAt) - Date.parse(createdAt)) / SECOND,
      failedInvocations: rig.engine.logs.filter(({ line }) => line.startsWith('Invoke Error')).length,
    };
  });
}

/** What a backfill's runs lose in races for its record, when each DynamoDB call takes 5 to 15 ms. */
export async function contention({ seed }: Options): Promise<Figure[]> {
  const few = await race(seed, 200, 10);
  const many = await race(seed, 200, 100);
  const most = await race(seed, 600, 500);
  return [
    { name: 'DynamoDB calls for each of 200 runs, 10 at once', value: few.callsPerRun },
    { name: '  100 at once', value: many.callsPerRun },
    { name: '  100 against 10', value: many.callsPerRun / few.callsPerRun, unit: 'times', atMost: 1.3 },
    { name: 'DynamoDB calls for each of 600 runs, 500 at once', value: most.callsPerRun },
    { name: '  until all have succeeded', value: most.seconds, unit: 's' },
    { name: '  invocations that failed or timed out', value: most.failedInvocations, atMost: 0 },
  ];
}
