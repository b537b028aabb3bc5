import { dag } from '../../lib/index.js';
import { HOUR } from '../../lib/model/time/time.js';
import { logNormal } from '../model/polling-simulation.js';
import { type Figure, mean, type Options } from './figure.js';
import { withRig } from './rig.js';
import { type Behaviour, lasting, Workload } from './workload.js';

/** Enough to fill a task's history. */
const LEARNT = 20;
const TASKS = 3;
/** Longer than any run here, so that no tick is queued. */
const RUN_EVERY_HOURS = 12;

/** Runs a chain of one task for each vendor, from no history, and measures each stretch of runs apart. */
function stretches(seed: number, behaviour: Behaviour, runs: number[], settings = {}) {
  const workload = new Workload(seed);
  const tasks = workload.chain(TASKS, behaviour, { triggerRule: 'all_done', ...settings });
  const dags = [dag('chain', { schedule: `0 */${RUN_EVERY_HOURS} * * *`, tasks })];
  return withRig({ dags, workload, seed, schedules: ({ target }) => target.endsWith('-chain') }, async (rig) => {
    const measured = [];
    for (const count of runs) {
      const before = rig.vendorCalls('status');
      await rig.clock.advance(count * RUN_EVERY_HOURS * HOUR);
      const delays = rig
        .jobs()
        .slice(-count * TASKS)
        .map(({ delay }) => delay);
      const calls = (rig.vendorCalls('status') - before) / delays.length;
      measured.push({ calls, delay: mean(delays), longest: Math.max(...delays) });
    }
    return measured;
  });
}

function described(name: string, { calls, delay, longest }, limits = {}): Figure[] {
  return [
    { name: `${name}: mean calls`, value: calls, atMost: limits.calls },
    { name: '  mean delay', value: delay, unit: 's', atMost: limits.delay },
    { name: '  longest delay', value: longest, unit: 's', atMost: 300 },
  ];
}

export async function delays({ seed }: Options): Promise<Figure[]> {
  const figures: Figure[] = [];
  for (const seconds of [2, 10, 25]) {
    const [{ delay }] = await stretches(seed, lasting(seconds), [30]);
    figures.push({ name: `Mean delay for tasks of about ${seconds} s`, value: delay, unit: 's', atMost: 3 });
  }

  // The worst moment to fail is just after the check that follows the submit.
  const failsAtOnce: Behaviour = (random, nth) =>
    nth < LEARNT ? lasting(7200)(random, nth) : { seconds: 0.001, outcome: 'failed' };
  const [, failures] = await stretches(seed, failsAtOnce, [LEARNT, 10]);
  const name = 'Longest delay for a two-hour task that fails at once';
  figures.push({ name, value: failures.longest, unit: 's', atMost: 300 });

  const bimodal: Behaviour = (random) => ({ seconds: logNormal(random, random() < 0.5 ? 120 : 1200) });
  const [fixed] = await stretches(seed, bimodal, [60], { pollSeconds: 60 });
  const [learnt] = await stretches(seed, bimodal, [60]);
  figures.push(...described('2 or 20 minutes at random, against pollSeconds: 60', learnt, fixed));

  for (const [before, after] of [
    [1200, 120],
    [120, 1200],
  ]) {
    const shifting: Behaviour = (random, nth) => ({ seconds: logNormal(random, nth < LEARNT ? before : after) });
    const [, surprised, , settled] = await stretches(seed, shifting, [LEARNT, 5, 5, 10]);
    const change = `From ${before / 60} to ${after / 60} minutes`;
    figures.push(...described(`${change}, runs 1 to 5`, surprised), ...described(`${change}, runs 11 to 20`, settled));
  }
  return figures;
}
