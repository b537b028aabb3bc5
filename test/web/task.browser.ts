import { expect, test } from 'vitest';
import { dag, snowflakeCheck, triggerDag, waitForDag } from '../../lib/index.js';
import { field, forever, job, ledger, planJobs } from '../e2e/jobs.js';
import { appWithPeople, clientUnder, policiesOfRole } from '../support/people.js';
import { startWorld } from '../support/world.js';
import { browser, loseReply, shows } from './browser.js';

// All that the page says of one task, and what can be done to it alone.

const app = appWithPeople({
  dags: [
    dag('orders', { schedule: '@daily', tasks: { quick: job(), slow: job(), next: job({ after: ['quick'] }) } }),
    dag('checked', {
      params: { full: false },
      tasks: {
        check: snowflakeCheck({ sql: "SELECT *\nFROM orders WHERE day = '{{ ds }}'", expect: 'no_rows' }),
        reload: job({ when: '{{ params.full }}' }),
      },
    }),
    dag('marts', { timeZone: 'Asia/Tokyo', tasks: { mart: job() } }),
    dag('between', { tasks: { wait: waitForDag({ dag: 'orders' }), go: triggerDag({ dag: 'marts' }) } }),
  ],
});
const open = browser();
const date = '2026-03-01';

async function withFailureBesideSlow() {
  const world = await startWorld(app);
  planJobs(world, ({ task }) => (task === 'quick' ? { outcome: 'failed' } : forever()));
  await world.start('orders', { date });
  await world.seconds(60);
  return world;
}

test('Retry names its jobs, starts them once after a lost reply, and leaves the slow task alone', async () => {
  const world = await withFailureBesideSlow();
  const { page, button, dialog, confirm } = await open(world.client, '#dag=orders&task=quick');

  await button('Retry task').click();
  await shows(dialog, 'These tasks start a new job:');
  expect(await dialog.getByRole('listitem').allInnerTexts()).toEqual(['quick', 'next']);
  await loseReply(page, 'retry');
  await button('Retry task', dialog).click();
  await shows(dialog, 'NoConnection');
  await world.seconds(60);
  await confirm('Retry task');
  await world.seconds(60);

  expect(field(ledger(world, { task: 'quick' }), 'state')).toEqual(['failed', 'failed']);
  expect(field(ledger(world, { task: 'slow' }), 'state')).toEqual(['running']);
});

test('Cancel stops one job, and asks again if the task was retried under the question', async () => {
  const world = await withFailureBesideSlow();
  const { button, dialog, details, confirm } = await open(world.client, '#dag=orders&task=slow');
  const slowJobs = () => field(ledger(world, { task: 'slow' }), 'state');

  await button('Cancel task').click();
  await shows(dialog, 'The jobs of these tasks are stopped:');
  await world.client.cancelTask('orders', date, 'slow');
  await world.seconds(60);
  await world.client.retryTask('orders', date, 'slow');
  await world.seconds(60);
  await button('Cancel task', dialog).click();
  await shows(dialog, 'PlanChanged');
  await world.seconds(60);
  expect(slowJobs()).toEqual(['cancelled', 'running']);
  await confirm('Cancel task');
  await world.seconds(60);

  await shows(details, 'A person cancelled this task.');
  expect(slowJobs()).toEqual(['cancelled', 'cancelled']);
});

test('a check shows its rows and the SQL as sent, and a skipped task says why', async () => {
  const results = [
    {
      columns: ['ID', 'NOTE'],
      rows: [
        ['7', '<img src=x>'],
        [null, 'null'],
      ],
    },
  ];
  const world = await startWorld(app, { snowflake: { plan: () => ({ results }) } });
  await world.run('checked', { date });
  const { page, details } = await open(world.client, '#dag=checked&task=check');

  await shows(details.getByRole('region', { name: 'Sent' }), `FROM orders WHERE day = '${date}'`);
  expect(await details.getByRole('cell').allInnerTexts()).toEqual(['7', '<img src=x>', 'null', 'null']);
  expect(await details.locator('td i').count()).toBe(1);
  await page.getByRole('link', { name: /^reload, / }).click();
  await shows(details, 'params.full');
});

test('a run links to those that it waits for and triggers, and a triggered run links back', async () => {
  const world = await withFailureBesideSlow();
  await world.start('between', { date });
  await world.seconds(5);
  const { page, details, link } = await open(world.client, '#dag=between');

  await link(`orders, ${date} 00:00 UTC`).click();
  await shows(details, 'quick failed');
  await page.goBack();
  await link(`marts, ${date} 09:00 Asia/Tokyo`).click();
  await link(`between, ${date} 00:00 UTC`).click();

  await shows(details.getByRole('heading', { level: 2 }), 'go');
  await shows(details, 'Other run');
});

test('a reader sees every view, and no button that acts', async () => {
  const world = await withFailureBesideSlow();
  await world.client.createBackfill({ dag: 'orders', from: '2026-04-01', to: '2026-04-02', paused: true });
  const reader = clientUnder(world.engine, policiesOfRole(world.engine, 'Reader'));
  const { page, server } = await open(reader);
  const views = {
    '#': 'task failed',
    '#view=runs': 'by a person',
    '#dag=orders': 'quick failed',
    '#dag=orders&task=quick': 'job_parameters',
    '#dag=orders&task=slow': 'Attempt 1 running',
    '#dag=orders&view=backfill': '2 pending',
  };

  await shows(page.getByRole('banner'), 'read only');
  for (const [fragment, text] of Object.entries(views)) {
    await page.goto(server.url + fragment);
    await shows(page.getByRole('main'), text);
    const buttons = await page.getByRole('button').allInnerTexts();
    expect(
      buttons.filter((label) => !/^(Older|Newer|Latest|Go|All 2|2 pending)$/.test(label)),
      fragment,
    ).toEqual([]);
    expect(await page.getByRole('alert').count(), fragment).toBe(0);
  }
});
