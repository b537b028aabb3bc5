import { expect, test } from 'vitest';
import { dag, noop, snowflakeCheck, waitForSql } from '../../lib/index.js';
import { field, forever, job, ledger, planJobs } from '../e2e/jobs.js';
import { assembly, startWorld } from '../support/world.js';
import { browser, inView, loseReply, shows } from './browser.js';

// The page does what it showed, says what is so, and keeps the user's place.

const many = Object.fromEntries(Array.from({ length: 40 }, (_, index) => [`a_task_with_a_long_name_${index}`, noop()]));
const daily = (timeZone) => dag('daily', { schedule: '0 23 * * *', timeZone, tasks: { load: job(), side: job() } });
const app = assembly({
  pools: { one: 1 },
  dags: [
    daily('America/Los_Angeles'),
    dag('chain', { tasks: { a: job(), b: job({ after: ['a'] }), c: job({ after: ['b'] }), slow: job() } }),
    dag('join', { tasks: { a: job(), b: job(), both: job({ after: ['a', 'b'] }) } }),
    dag('gated', {
      params: { full: false },
      tasks: { gate: noop({ when: '{{ params.full }}' }), reload: job({ after: ['gate'] }), always: job() },
    }),
    dag('pooled', { lateAfterSeconds: 30, tasks: { first: job({ pool: 'one' }), second: job({ pool: 'one' }) } }),
    dag('sensor', { tasks: { wait: waitForSql({ sql: 'SELECT ready FROM loads' }) } }),
    dag('checked', { tasks: { check: snowflakeCheck({ sql: 'SELECT id FROM orphans', expect: 'no_rows' }) } }),
    dag('hourly', { schedule: '@hourly', tasks: { only: noop() } }),
    dag('wide', { schedule: '@daily', tasks: many }),
  ],
});
const moved = assembly({ dags: [daily('Asia/Tokyo')] });
const open = browser();
const date = '2026-03-01';
const failing =
  (...ids) =>
  ({ task }) =>
    ids.includes(task) ? { outcome: 'failed' } : task === 'slow' ? forever() : {};

async function preview({ page, button }, from, to) {
  await page.getByLabel(/^From/).fill(from);
  await page.getByLabel(/^To/).fill(to);
  await button('Preview').click();
}

test.each([
  ['run', ''],
  ['task', '&task=b'],
])('the cancel of a %s is asked again if a job has begun that the question did not name', async (noun, task) => {
  const world = await startWorld(app, { databricks: { cancelSeconds: 600 } });
  planJobs(world, ({ task }) => (task === 'a' ? { seconds: 100 } : forever()));
  await world.start('chain', { date });
  const { button, dialog, details, confirm } = await open(world.client, `#dag=chain${task}`);
  await button(`Cancel ${noun}`).click();
  await shows(dialog, task ? 'No job is running now.' : 'are stopped');
  await world.seconds(300);

  await button(`Cancel ${noun}`, dialog).click();
  await shows(dialog, 'PlanChanged');
  expect(await dialog.getByRole('listitem').allInnerTexts()).toContain('b');
  expect(field(ledger(world, { task: 'b' }), 'state')).toEqual(['running']);
  await confirm(`Cancel ${noun}`);

  await shows(details.getByRole('status'), 'stopping');
  if (!task) await shows(details, 'It ends once 2 tasks have stopped: b, slow.');
});

test('after a lost reply the page cannot tell, and the same backfill asked for later is a new one, listed beside it', async () => {
  const world = await startWorld(app);
  await world.run('daily', { date });
  const view = await open(world.client, '#dag=daily&view=backfill');
  const { page, button, confirm } = view;
  const form = page.getByRole('region', { name: 'New backfill' });
  await page.getByLabel('Dates that have a run').selectOption('completed');
  await preview(view, date, date);
  await loseReply(page, 'createBackfill');
  await button('Start backfill').click();
  await confirm('Start backfill');
  await shows(form, 'The page cannot tell whether this was done.');
  expect(await form.innerText()).not.toContain('Nothing has been started');
  await world.seconds(600);

  await button('Preview').click();
  await expect.poll(() => form.getByRole('alert').count()).toBe(0);
  await button('Start backfill').click();
  await confirm('Start backfill');
  await world.seconds(600);

  expect(ledger(world, { task: 'load' })).toHaveLength(3);
  await page.getByRole('region', { name: 'All backfills' }).getByRole('link').last().click();
  await page.reload();
  await shows(page.getByRole('region', { name: 'Backfill', exact: true }), 'Earlier backfill');
});

test('a plan promises no job behind a condition, and calls nothing skipped that is kept back', async () => {
  const world = await startWorld(app);
  planJobs(world, failing('a', 'b'));
  for (const id of ['gated', 'join']) await world.run(id, { date });
  const { page, server, button, dialog } = await open(world.client, '#dag=gated');

  await button('Rerun').click();
  await shows(dialog.getByRole('list', { name: /only if/ }), 'reload');
  expect(await dialog.getByRole('list', { name: /start a new job/ }).innerText()).toBe('always');
  await page.goto(`${server.url}#dag=join&task=a`);
  await button('Retry task').click();
  await shows(dialog, 'Other tasks: 1 not run.');
});

test('a long backfill is asked about, its form outlasts a reload, and a refusal comes into view', async () => {
  const world = await startWorld(app);
  const view = await open(world.client, '#dag=wide&view=backfill', { viewport: { width: 390, height: 600 } });
  const { page, button, dialog } = view;

  await page.getByLabel(/^From/).fill('2025-02-30');
  await page.getByLabel(/^To/).fill('2025-12-31');
  await page.keyboard.press('Enter');
  await inView(page.getByRole('alert'));
  await page.getByLabel(/^From/).fill('2025-01-01');
  await page.reload();
  await button('Preview').click();
  await button('Start backfill').click();

  await shows(dialog, 'This starts 365 runs');
  expect(await world.client.backfillSummary('wide')).toBeNull();
});

test('a dismissed failure leaves the first screen, stays failed and starts nothing', async () => {
  const world = await startWorld(app);
  planJobs(world, failing('a'));
  await world.run('join', { date });
  const { page, button, dialog, details, link, confirm } = await open(world.client);
  const concerns = page.getByRole('region', { name: 'Needs attention' });

  await concerns.getByRole('link').click();
  await button('Dismiss run').click();
  await dialog.getByLabel(/^Note/).fill('<b>The shop was closed');
  await confirm('Dismiss');
  await link(`the run of ${date} 00:00`).click();
  await shows(details, 'failed, dismissed');
  await shows(details, '<b>The shop was closed');
  await link('All dags').click();

  await shows(concerns, 'Nothing needs attention');
  expect(ledger(world)).toHaveLength(2);
});

test('a task that was kept back links to the cause, and goes on after a mark while the run is open', async () => {
  const world = await startWorld(app);
  planJobs(world, () => forever());
  await world.start('chain', { date });
  await world.client.cancelTask('chain', date, 'a');
  await world.seconds(60);
  planJobs(world, () => ({}));
  const { page, server, button, dialog, link, confirm } = await open(world.client, '#dag=chain&task=c');

  await link('a').click();
  await button('Mark succeeded').click();
  await shows(dialog, 'needs a retry');
  await expect.poll(() => button('Mark succeeded', dialog).isEnabled()).toBe(true);
  await confirm('Mark succeeded');
  await page.goto(`${server.url}#dag=chain&task=b`);
  await button('Retry task').click();
  await shows(dialog, 'These tasks start a new job:');
  await confirm('Retry task');
  await world.seconds(120);

  expect(field(ledger(world), 'task').toSorted()).toEqual(['a', 'b', 'c', 'slow']);
});

test('a task that waits is called waiting in every view, and its run late', async () => {
  const world = await startWorld(app);
  planJobs(world, forever);
  await world.start('pooled', { date });
  await world.seconds(60);
  const { page, details, link } = await open(world.client, '#dag=pooled');

  await shows(details, 'The run is late.');
  await page
    .locator('.grid')
    .getByRole('link', { name: /: waiting$/ })
    .click();
  await shows(details.getByRole('status'), 'waiting');
  await link('Graph').click();
  await page
    .locator('.graph')
    .getByRole('link', { name: /, waiting$/ })
    .waitFor();
  await shows(page.getByRole('list', { name: 'Legend' }), 'waiting');
});

test("a sensor's panel has one account of it, and a failed check its rows once", async () => {
  const plan = ({ statement }) => ({
    results: [{ columns: ['X'], rows: [[statement.includes('ready') ? 'false' : 'orphan-7']] }],
  });
  const world = await startWorld(app, { snowflake: { plan } });
  await world.run('checked', { date });
  await world.start('sensor', { date });
  await world.seconds(10);
  const { page, server, details } = await open(world.client, '#dag=sensor&task=wait');

  await shows(details, 'An answer that is all true.');
  expect(await details.innerText()).not.toMatch(/No job has been started|started a new job|running/);
  await page.goto(`${server.url}#dag=checked&task=check`);
  await shows(details, 'CheckFailed');
  expect((await details.innerText()).match(/orphan-7/g)).toHaveLength(1);
});

test("a day's run is found after the dag's zone has changed, and a task says that a backfill left it out", async () => {
  const world = await startWorld(app);
  await world.client.createBackfill({ dag: 'daily', from: date, to: '2026-03-03', skip: ['side'] });
  await world.seconds(900);
  await world.engine.deploy(moved);
  const { page, details } = await open(world.client, '#dag=daily');

  await page.getByLabel('Go to date').fill(date);
  await page.keyboard.press('Enter');

  await shows(details, '2026-03-02T07:00:00Z');
  await shows(details, 'A backfill left it out.');
});

test('the list of runs follows an action at once', async () => {
  const world = await startWorld(app);
  planJobs(world, () => ({ seconds: 100 }));
  const { page, button, link, confirm } = await open(world.client, '#dag=join');
  await button('Run').click();
  await confirm('Run');
  await link('All dags').click();
  await link('Runs').click();
  await shows(page.locator('.all-runs'), 'running');

  await world.seconds(900);

  await expect.poll(() => page.locator('.all-runs').innerText(), { timeout: 15_000 }).toContain('3 succeeded');
});

test('an older page of the grid outlasts a reload, Back and an arrow key, and quick keys all count', async () => {
  const world = await startWorld(app);
  await world.client.createBackfill({ dag: 'hourly', from: `${date} 00:00`, to: `${date} 23:00`, maxActiveRuns: 8 });
  await world.seconds(600);
  const { page, button, details } = await open(world.client, '#dag=hourly', { viewport: { width: 390, height: 900 } });
  const range = () => page.locator('.toolbar [role="status"]').innerText();
  await expect.poll(range).toContain('23:00');
  await button('Older').click();
  await expect.poll(range).not.toContain('23:00');
  const older = await range();

  await page.reload();
  await shows(details, '23:00');
  await expect.poll(range).toBe(older);
  await page.locator('tr.runs a').first().click();
  await page.goBack();
  await shows(details, '23:00');
  await page.locator('tr.runs a').last().focus();
  await page.keyboard.press('ArrowLeft');
  await shows(details.getByRole('heading', { level: 2 }), older.slice(-5));
  expect(await range()).toBe(older);

  for (let key = 0; key < 12; key++) await page.keyboard.press('ArrowLeft');
  const hour = String(Number(older.slice(-5, -3)) - 12).padStart(2, '0');
  await shows(details.getByRole('heading', { level: 2 }), `${date} ${hour}:00`);
});

test('zooming with the buttons keeps the selection in view', async () => {
  const world = await startWorld(app);
  const { page, button } = await open(world.client, '#dag=wide&view=graph&task=a_task_with_a_long_name_39');

  for (let step = 0; step < 4; step++) await button('Zoom in').click();

  await inView(page.locator('.graph [aria-current="true"]'));
});
