import { expect, onTestFinished, test } from 'vitest';
import { dag, pagerDuty, waitForDag } from '../../lib/index.js';
import { PagerDutyStandIn } from '../../lib/testing/index.js';
import { assembly, startWorld } from '../support/world.js';
import { job, ledger, planJobs } from './jobs.js';

const app = assembly({
  dags: [
    dag('orders', { schedule: '@daily', tasks: { load: job() } }),
    dag('marts', { schedule: '@daily', tasks: { wait: waitForDag({ dag: 'orders' }) } }),
    dag('paged', { notify: [pagerDuty()], tasks: { load: job() } }),
  ],
});
const date = '2026-03-01';

async function failingWorld(options?) {
  const world = await startWorld(app, { now: new Date().toISOString(), ...options });
  planJobs(world, () => ({ outcome: 'failed' }));
  const dismiss = (date, more?) => world.client.call('dismiss', { dag: 'orders', date, ...more });
  const failures = async () => (await world.client.overview()).dags[0].concerns.filter(({ kind }) => kind === 'failed');
  return { world, dismiss, failures };
}

test('a dismissed run stays failed, releases nothing, and asks for attention again if it fails again', async () => {
  const { world, dismiss, failures } = await failingWorld();
  const { endedAt } = await world.run('orders', { date });
  await world.start('marts', { date });

  expect(await dismiss(date, { note: ' Closed \n' })).toMatchObject({ state: 'failed', dismissed: { note: 'Closed' } });
  await world.seconds(600);

  expect([await failures(), ledger(world).length]).toEqual([[], 1]);
  expect((await world.client.run('marts', date)).tasks.wait.state).not.toBe('succeeded');
  expect((await world.client.findRuns({ dag: 'orders', status: ['failed'] })).runs).toMatchObject([
    { dismissed: true },
  ]);
  for (const again of [() => world.client.retryTask('orders', date, 'load'), () => world.start('orders', { date })]) {
    await again();
    await world.seconds(600);
    expect(await failures()).toHaveLength(1);
    await expect(dismiss(date, { endedAt })).rejects.toMatchObject({ name: 'PlanChanged' });
    await dismiss(date);
  }
});

test('a failure from before the latest ten runs is dismissed too', async () => {
  const { world, dismiss, failures } = await failingWorld();
  await world.client.createBackfill({ dag: 'orders', from: date, to: '2026-03-12', maxActiveRuns: 12 });
  await world.seconds(600);

  await dismiss(date);

  expect(await failures()).toMatchObject([{ runs: 11 }]);
});

test('only a failed run can be dismissed, and a note has a limit', async () => {
  const { world, dismiss } = await failingWorld();
  planJobs(world, () => ({}));
  await world.run('orders', { date });

  await expect(dismiss(date)).rejects.toMatchObject({ name: 'NothingToDismiss' });
  await expect(dismiss(date, { note: 'x'.repeat(1001) })).rejects.toThrow('the limit is 1000 characters');
});

test('dismissing resolves the alert in PagerDuty', async () => {
  const { world } = await failingWorld();
  const pager = await PagerDutyStandIn.start();
  onTestFinished(() => pager.close());
  world.credentials.pagerduty = pager.credentials;
  await world.run('paged', { date });
  await world.seconds(60);

  expect(pager.alerts).toMatchObject([{ state: 'triggered' }]);

  await world.client.call('dismiss', { dag: 'paged', date });
  await world.seconds(60);

  expect(pager.alerts).toMatchObject([{ state: 'resolved' }]);
});

test.each(['before', 'after'])(
  'a dismiss that dies %s any of its calls resolves the alert if and only if it took effect',
  { tags: 'long' },
  async (when) => {
    const { world } = await failingWorld({ schedules: 'sweep' });
    const pager = await PagerDutyStandIn.start();
    onTestFinished(() => pager.close());
    world.credentials.pagerduty = pager.credentials;
    const effects = [];

    for (let point = 1, hasDied = true; hasDied; point++) {
      const run = { dag: 'paged', date: `2026-03-${String(point).padStart(2, '0')}` };
      await world.run(run.dag, { date: run.date });
      await world.seconds(60);
      let calls = 0;
      hasDied = false;
      world.engine.intercept = async (call, forward) => {
        if (call.kind !== 'aws' || call.caller.kind !== 'function' || ++calls !== point) return forward();
        hasDied = true;
        if (when === 'after') await forward();
        return call.kill();
      };
      await world.client.call('dismiss', run, { by: 'operator' }).catch(() => undefined);
      world.engine.intercept = (_call, forward) => forward();
      await world.seconds(600);

      const { state, dismissed } = await world.client.call('run', run);
      const alert = pager.alerts.at(-1).state;
      expect([state, alert, ledger(world).length]).toEqual(['failed', dismissed ? 'resolved' : 'triggered', point]);
      if (dismissed) expect(await world.client.call('history', run)).toMatchObject([{ by: 'operator' }]);
      effects.push(Boolean(dismissed));
    }
    expect([effects[0], effects.at(-1)]).toEqual([false, true]);
  },
);
