import { expect, test } from 'vitest';
import { dag } from '../../lib/index.js';
import { forever, job, planJobs } from '../e2e/jobs.js';
import { assembly, startWorld } from '../support/world.js';
import { pages } from './pages.js';

const orders = dag('orders', {
  schedule: '0 6 * * *',
  catchup: true,
  startDate: '2026-01-01',
  params: { region: 'emea' },
  tasks: { load: job(), model: job({ after: ['load'] }) },
});
const app = assembly({ dags: [orders] });

test('every input on the console page works as pasted', { tags: 'long' }, async () => {
  const world = await startWorld(app);
  const inputs = [...pages['docs/reference/console.md'].matchAll(/^\|.*\| `(\{.*\})` \|$/gm)].map((match) =>
    JSON.parse(match[1]),
  );
  expect(inputs.length).toBeGreaterThan(10);

  /** What an input takes for granted. */
  const before = {
    retry: ({ date, task }) => world.client.mark('orders', date, task, 'failed'),
    async cancel({ date, task }) {
      await world.over('orders', date);
      planJobs(world, forever);
      await world.start('orders', { date, rerunFrom: task });
      planJobs(world, () => ({}));
    },
  };
  for (const input of inputs) {
    if (input.task) await before[input.action]?.(input);
    const { status, error } = await world.ended(await world.startMachine(input.dag ? 'backfill' : 'dag-orders', input));
    expect({ input, status, error }).toEqual({ input, status: 'SUCCEEDED' });
    if (input.task) await world.over('orders', input.date);
  }
});
