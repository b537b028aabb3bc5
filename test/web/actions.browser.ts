import { expect, test } from 'vitest';
import { dag } from '../../lib/index.js';
import { field, forever, job, ledger, planJobs } from '../e2e/jobs.js';
import { assembly, startWorld } from '../support/world.js';
import { browser, loseReply, shows } from './browser.js';

// The page does what it showed, once, whatever happens between the question and the answer.

const parameters = { region: '{{ params.region }}', note: '{{ params.note }}' };
const app = assembly({
  dags: [
    dag('orders', {
      schedule: '@daily',
      params: { region: 'emea', note: 'one\ntwo' },
      tasks: {
        audit: job({ durable: false, cancelOnStop: false }),
        load: job({ parameters }),
        rescue: job({ after: ['load'], triggerRule: 'one_failed' }),
      },
    }),
  ],
});
const open = browser();

const date = '2026-03-01';
const ORDERS = '#dag=orders';
const BACKFILL = `${ORDERS}&view=backfill`;
const loads = (world) => ledger(world, { task: 'load' });

async function afterFailure(params?) {
  const world = await startWorld(app);
  planJobs(world, ({ task }) => (task === 'load' ? { outcome: 'failed' } : {}));
  await world.run('orders', { date, params });
  planJobs(world, () => ({}));
  return world;
}

async function preview({ page, button }, from, to, reprocess = 'none') {
  await page.getByLabel(/^From/).fill(from);
  await page.getByLabel(/^To/).fill(to);
  await page.getByLabel('Dates that have a run').selectOption(reprocess);
  await button('Preview').click();
  await page.getByRole('heading', { name: /^Preview/ }).waitFor();
}

test('Run says that a failed run keeps its params, and offers a rerun with those that were typed', async () => {
  const world = await afterFailure({ region: 'typo' });
  const { page, button, dialog, confirm } = await open(world.client, ORDERS);

  await button('Run').click();
  await page.getByLabel('Logical date').fill(date);
  await page.keyboard.press('Enter');
  await shows(dialog, 'region stays "typo", not "emea"');
  await button('Rerun instead').click();
  await confirm('Rerun');
  await world.over('orders', date);

  expect(field(loads(world), 'region')).toEqual(['typo', 'emea']);
});

test('an abandoned edit is forgotten, and an edit keeps the line breaks', async () => {
  const world = await afterFailure({ region: 'apac' });
  const { page, button, confirm } = await open(world.client, ORDERS);

  await button('Rerun').click();
  await page.getByLabel('region').fill('abandoned');
  await page.keyboard.press('Escape');
  await button('Rerun').click();
  await page.getByLabel('note').press('Control+End');
  await page.keyboard.type('!');
  await confirm('Rerun');
  await world.over('orders', date);

  expect(loads(world).at(-1)).toMatchObject({ region: 'apac', note: 'one\ntwo!' });
});

test('Continue names every job, and asks again if the run has changed under the question', async () => {
  const world = await afterFailure();
  const { button, dialog, confirm } = await open(world.client, ORDERS);
  const starting = () => dialog.getByRole('list', { name: 'These tasks start a new job' }).getByRole('listitem');

  await button('Continue').click();
  await expect.poll(() => starting().allInnerTexts()).toEqual(['audit', 'load']);
  await world.client.mark('orders', date, 'rescue', 'failed');
  await button('Continue', dialog).click();
  await shows(dialog.getByRole('alert'), 'PlanChanged');
  await shows(dialog.getByRole('list', { name: 'only if' }), 'rescue');
  expect(ledger(world)).toHaveLength(3);
  await confirm('Continue');
  await world.over('orders', date);

  expect(field(ledger(world).slice(3), 'task').toSorted()).toEqual(['audit', 'load']);
});

test('a double click pauses once, and trying again after a lost reply still pauses', async () => {
  const world = await startWorld(app);
  const { page, button, confirm } = await open(world.client, ORDERS);
  const paused = async () => (await world.client.dag('orders')).paused;

  await button('Pause').dblclick({ delay: 120 });
  await button('Resume').click({ trial: true });
  expect(await paused()).toBe(true);
  await button('Resume').click();
  await button('Pause').click({ trial: true });

  await loseReply(page, 'pause');
  await button('Pause').click();
  await button('Resume').waitFor();
  await confirm('Try again');
  expect(await paused()).toBe(true);
});

test('Run with no date makes one run after a lost reply, and asks about the year 2062', async () => {
  const world = await startWorld(app);
  const { page, button, dialog, confirm } = await open(world.client, ORDERS);

  await loseReply(page, 'startRun');
  await button('Run').click();
  await button('Run', dialog).click();
  await shows(dialog.getByRole('alert'), 'NoConnection');
  await world.seconds(60);
  await confirm('Run');
  await button('Run').click();
  await page.getByLabel('Logical date').fill('2062-03-01');
  await page.keyboard.press('Enter');
  await shows(dialog, 'is in the future');

  expect((await world.client.runs('orders')).runs).toHaveLength(1);
  expect(loads(world)).toHaveLength(1);
});

test('after a lost reply and a reload, Run says that the last start may have made a run', async () => {
  const world = await startWorld(app);
  const { page, button, dialog } = await open(world.client, ORDERS);

  await loseReply(page, 'startRun');
  await button('Run').click();
  await button('Run', dialog).click();
  await shows(dialog.getByRole('alert'), 'NoConnection');
  await page.reload();
  await button('Run').click();
  await shows(dialog, 'Your last start got no answer');
});

test('a cancel says which job goes on, and why it is held up', async () => {
  const world = await startWorld(app);
  planJobs(world, forever);
  await world.start('orders', { date });
  const { button, dialog, confirm, details } = await open(world.client, ORDERS);
  world.databricks.fault('cancel', { kind: 'status', status: 503 }, Infinity);

  await button('Cancel run').click();
  await shows(dialog.getByRole('list', { name: 'go on' }), 'audit');
  await shows(dialog.getByRole('list', { name: 'are stopped' }), 'load');
  await confirm('Cancel run');
  await world.seconds(5);
  await shows(details, '503');
  world.databricks.clearFaults();
  await world.over('orders', date);

  await shows(details, 'Its job was left running.');
});

test('dates that ran since the preview are asked about, with their other params', async () => {
  const world = await startWorld(app);
  const view = await open(world.client, BACKFILL);
  await preview(view, date, '2026-03-02', 'completed');
  await world.run('orders', { date, params: { region: 'apac' } });

  await view.button('Start backfill').click();
  await shows(view.page.getByRole('alert'), 'PlanChanged');
  await view.button('Start backfill').click();

  await shows(view.dialog, 'In 1 run, every task starts a new job');
  await shows(view.dialog, 'region from "apac" to "emea"');
  expect(await world.client.backfillSummary('orders')).toBeNull();
});

test("of two tabs that start a backfill, the loser keeps its form and is told the winner's range", async () => {
  const world = await startWorld(app);
  planJobs(world, forever);
  const [winner, loser] = [await open(world.client, BACKFILL), await open(world.client, BACKFILL)];
  await preview(winner, date, '2026-03-02');
  await preview(loser, '2026-04-01', '2026-04-02');

  await winner.button('Start backfill').click();
  await winner.button('Cancel backfill').waitFor();
  await loser.button('Start backfill').click();
  await loser.button('Cancel backfill').waitFor();

  await shows(loser.page.getByRole('alert'), 'from 2026-03-01T00:00:00Z to 2026-03-02T00:00:00Z');
  expect(await loser.page.getByLabel(/^From/).inputValue()).toBe('2026-04-01');
});

test('a cancel that was opened for one backfill does not cancel the next', async () => {
  const world = await startWorld(app);
  const create = (from) => world.client.createBackfill({ dag: 'orders', from, to: from, paused: true });
  await create(date);
  const { page, button, dialog } = await open(world.client, BACKFILL);

  await button('Cancel backfill').click();
  await world.client.changeBackfill('orders', 'cancel');
  await create('2026-04-01');
  await shows(page.getByRole('main'), '2026-04-01');
  await button('Cancel backfill', dialog).click();

  await shows(dialog.getByRole('alert'), 'PlanChanged');
  expect((await world.client.backfillSummary('orders')).state).toBe('paused');
});

test('a backfill that would do nothing cannot be started', async () => {
  const world = await afterFailure();
  const view = await open(world.client, BACKFILL);

  await preview(view, date, date);
  await shows(view.page.getByRole('main'), 'nothing to start');
  expect(await view.button('Start backfill').count()).toBe(0);
  for (const task of ['audit', 'load', 'rescue']) await view.page.getByLabel(task, { exact: true }).check();
  await view.page.getByLabel(/^To/).fill('2026-03-02');
  await view.button('Preview').click();

  await shows(view.page.getByRole('alert'), 'is left out, so its dates would count as succeeded');
  expect(await view.button('Start backfill').count()).toBe(0);
});
