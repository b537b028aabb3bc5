import assert from 'node:assert/strict';
import { dag, runPython } from '../../lib/index.js';
import type { Figure, Options } from './figure.js';
import { withRig } from './rig.js';
import { Workload } from './workload.js';

const entry = new URL('../faults/vendors/programs-project/work.py', import.meta.url);

/** As the section `backfill`, with real processes of the `python3` on the PATH for its tasks. */
export function python({ seed }: Options): Promise<Figure[]> {
  const tasks = {
    a: runPython({ entry }),
    b: runPython({ entry, after: ['a'] }),
    c: runPython({ entry, after: ['b'] }),
  };
  const dags = [dag('daily', { schedule: '@daily', tasks })];
  return withRig({ dags, workload: new Workload(seed), seed, real: true }, async ({ client }) => {
    const [began, cpuBefore] = [performance.now(), process.cpuUsage()];
    const request = { dag: 'daily', from: '2025-01-01', to: '2025-04-10', maxActiveRuns: 16 };
    const { dates } = await client.followBackfill(await client.createBackfill(request));
    const [seconds, { user, system }] = [(performance.now() - began) / 1000, process.cpuUsage(cpuBefore)];
    assert.equal(dates.filter(({ state }) => state === 'succeeded').length, 100);
    return [
      { name: '100 runs of 3 empty Python tasks, 16 at once', value: seconds, unit: 's', atMost: 25 },
      { name: "  the engine's processor time", value: (user + system) / 1e6, unit: 's' },
    ];
  });
}
