import { afterAll, expect, test } from 'vitest';
import { HOUR } from '../../../lib/model/time/time.js';
import { lightBundles } from '../light-bundles.js';
import { stackPool } from './random-dags.js';
import { playSchedule } from './schedule.js';

// SEEDS=1-10000 is the soak. SEEDS=17 replays one schedule and prints all that happened in it.
// SDK=real runs the shipped bundles, with the AWS SDK in them.
const [first, last = first] = (process.env.SEEDS ?? '1-60').split('-').map(Number);
if (!(Number.isInteger(first) && first <= last))
  throw new Error('SEEDS is one seed or a range, such as 17 or 1-10000.');
const BATCH = 100;
const batches = Array.from({ length: Math.ceil((last - first + 1) / BATCH) }, (_, index) => first + index * BATCH);

const pool = stackPool(process.env.SDK === 'real' ? {} : await lightBundles());
const totals = { schedules: 0, calls: 0, faults: 0, jobs: 0, hitByStrayCancel: 0, broken: 0 };
afterAll(() => pool.remove());

test.for(batches)('random schedules from seed %i break no promise', { timeout: HOUR }, async (from) => {
  const failures = [];
  for (let seed = from; seed < from + BATCH && seed <= last; seed++) {
    const played = await playSchedule(pool, seed).catch((error) => ({ problems: [error.stack] }));
    const { problems, trace = [], jobs = [], table, faults = 0, calls = 0 } = played;
    const hitByStrayCancel = jobs.filter((job) => job.hitByStrayCancel).length;
    const counts = { schedules: 1, calls, faults, jobs: jobs.length, hitByStrayCancel, broken: problems.length && 1 };
    for (const [name, count] of Object.entries(counts)) totals[name] += count;
    if (first === last) console.log(trace.join('\n'), jobs, JSON.stringify(table));
    if (problems.length === 0) continue;
    failures.push(`SEEDS=${seed} npm run test:soak: ${problems.join('; ')}`);
    process.stderr.write(`${failures.at(-1)}\n`);
  }
  if (process.env.SEEDS) console.log('So far:', JSON.stringify(totals));
  expect(failures).toEqual([]);
});
