import { DynamoDBClient } from '@aws-sdk/client-dynamodb';
import { expect, onTestFinished, test } from 'vitest';
import { airbyteSync, dag, databricksRunNow, snowflakeSql } from '../../lib/index.js';
import { formatInstant, HOUR } from '../../lib/model/time/time.js';
import { getRun, putRun } from '../../lib/store/runs.js';
import { Table } from '../../lib/store/table.js';
import { getTask, putTask } from '../../lib/store/tasks.js';
import { assembly, CONNECTION, startWorld } from '../support/world.js';
import { browser, focused, shows } from './browser.js';

const orders = dag('orders', {
  schedule: '0 6 * * *',
  timeZone: 'Europe/Berlin',
  params: { region: 'emea', limit: 10 },
  tasks: {
    load: airbyteSync({ connectionId: CONNECTION }),
    model: snowflakeSql({ sql: 'CALL build({{ params.region }}, {{ params.limit }})', after: ['load'], retries: 1 }),
    score: databricksRunNow({ job: '412', after: ['model'] }),
  },
});
const clicks = dag('clicks', { schedule: '@hourly', tasks: { count: databricksRunNow({ job: '7' }) } });
const app = assembly({ dags: [orders, clicks] });
const open = browser();

const date = '2026-03-01';
const KEY = { dag: 'orders', runId: '2026-03-01T05:00:00Z' };
const ORDERS = '#dag=orders';
const endless = { plan: () => ({ seconds: Number.POSITIVE_INFINITY }) };
const failing = (message = 'No such table') => ({
  plan: () => ({ outcome: 'failed', error: { code: '002003', sqlState: '42S02', message } }),
});
const jobCounts = (world) => [world.airbyte, world.snowflake, world.databricks].map(({ jobs }) => jobs.length);

async function tableOf(world) {
  const dynamo = new DynamoDBClient(world.engine.clientConfig);
  onTestFinished(() => dynamo.destroy());
  return new Table(dynamo, (await world.client.deployment()).table);
}

test('the dags are listed with their schedules and outcomes, and can be filtered, paused and resumed', async () => {
  const world = await startWorld(app);
  await world.run('orders', { date });
  const { page, button } = await open(world.client);
  const row = page.getByRole('row', { name: /^orders/ });

  await shows(row, '0 6 * * *');
  expect(await row.innerText()).toMatch(
    /Europe\/Berlin\s+\d{4}-\d\d-\d\d 06:00\s+in .*\s+succeeded\s+2026-03-01 06:00/,
  );
  await page.getByLabel('Filter dags').fill(' ORD');
  await expect.poll(() => page.getByRole('rowheader').count()).toBe(1);
  await button('Pause').click();
  await shows(row, 'paused');
  expect((await world.client.dag('orders')).paused).toBe(true);
  await button('Resume').click();
  await button('Pause').waitFor();
  expect((await world.client.dag('orders')).paused).toBe(false);
});

test('the page says when the jobs are only pretended', async () => {
  const world = await startWorld(app);
  const { page } = await open(world.client, '#dag=orders', { standIns: true });

  await shows(page.getByRole('note'), 'Each job pretends to succeed');
});

test('no next tick is promised where the schedules do not fire', async () => {
  const world = await startWorld(app);
  const { page } = await open(world.client, '', { schedules: false });

  await shows(page.getByRole('row', { name: /^orders/ }), 'None without --schedules');
});

test('a run is started with a typed date and params, after its mistakes are named, and is followed live', async () => {
  const world = await startWorld(app, { airbyte: endless });
  const { page, button, dialog, confirm, link } = await open(world.client, ORDERS);

  await button('Run').click();
  await page.getByLabel('Logical date').fill('2026-02-30');
  await button('Run', dialog).click();
  await shows(dialog.getByRole('alert'), 'InvalidDate');
  await page.getByLabel('Logical date').fill(` ${date} `);
  await page.getByLabel('limit').fill('ten');
  await button('Run', dialog).click();
  await shows(dialog.getByRole('alert'), 'Param "limit" is not JSON');
  await page.getByLabel('limit').fill('25');
  await page.getByLabel('region').fill("o'hare");
  await confirm('Run');

  await link('load, 2026-03-01 06:00: running').waitFor();
  await world.seconds(1);
  world.airbyte.finish(world.airbyte.jobs[0].id);
  await world.over('orders', date);
  await link('score, 2026-03-01 06:00: succeeded').waitFor();
  expect(world.snowflake.jobs.map(({ request }) => request.statement)).toEqual(["CALL build('o''hare', 25)"]);
});

test('a job is stopped only after a confirmation', async () => {
  const world = await startWorld(app, { airbyte: endless });
  await world.start('orders', { date });
  const { page, button, dialog, confirm, details } = await open(world.client, ORDERS);

  await button('Cancel run').press('Enter');
  await shows(dialog, 'load');
  await page.keyboard.press('Enter');
  await dialog.waitFor({ state: 'detached' });
  expect(await focused(page)).toBe('Cancel run');
  expect(await world.client.run('orders', date)).toMatchObject({ state: 'running', stopping: false });

  await button('Cancel run').click();
  await confirm('Cancel run');
  await world.over('orders', date);
  await shows(details.getByRole('status'), 'cancelled');
  expect(world.airbyte.jobs[0].state).toBe('cancelled');
  expect(await focused(page)).toBe('Details');
});

test('mark, continue, rerun from a task and rerun each repeat only the jobs that they name', async () => {
  const world = await startWorld(app, { snowflake: failing() });
  await world.run('orders', { date, params: { region: 'apac' } });
  world.snowflake.plan = () => ({});
  const { page, button, dialog, confirm, link } = await open(world.client, ORDERS);
  async function act(name, tasks) {
    await button(name).click();
    await expect.poll(() => dialog.getByRole('listitem').allInnerTexts()).toEqual(tasks);
    await confirm(name);
    await world.over('orders', date);
    return jobCounts(world);
  }

  await link('model, 2026-03-01 06:00: failed').click();
  await button('Mark succeeded').click();
  await confirm('Mark succeeded');
  await link('model, 2026-03-01 06:00: succeeded').waitFor();
  await link('the run of 2026-03-01 06:00').click();
  expect(await act('Continue', ['score'])).toEqual([1, 2, 1]);
  await link('model: succeeded').click();
  expect(await act('Rerun from here', ['model', 'score'])).toEqual([1, 3, 2]);
  await page.goBack();
  expect(await act('Rerun', ['load', 'model', 'score'])).toEqual([2, 4, 3]);
  expect(world.snowflake.jobs.at(-1).request.statement).toBe("CALL build('apac', 10)");
});

test('Run asks before it continues a date that has failed', async () => {
  const world = await startWorld(app, { snowflake: failing() });
  await world.run('orders', { date });
  world.snowflake.plan = () => ({});
  const { page, button, dialog, confirm } = await open(world.client, ORDERS);

  await button('Run').click();
  await page.getByLabel('Logical date').fill(date);
  await page.keyboard.press('Enter');
  await shows(dialog, 'already has a failed run');
  expect((await world.client.run('orders', date)).state).toBe('failed');
  await confirm('Continue');

  expect((await world.over('orders', date)).state).toBe('succeeded');
  expect(jobCounts(world)).toEqual([1, 3, 1]);
});

test("a task shows each attempt; a vendor's text stays text, and only http(s) links are links", async () => {
  const markup = '<img src=x><b>bold</b>';
  const world = await startWorld(app, { snowflake: failing(markup) });
  const { tasks } = await world.run('orders', { date });
  const table = await tableOf(world);
  const stored = await getTask(table, { ...KEY, task: 'model' });
  const earlier = [{ ...stored.earlier[0], url: 'javascript:void(0)' }];
  await table.commit(putTask({ ...stored, earlier, output: { note: markup } }, stored));

  const { details, link } = await open(world.client, `${ORDERS}&task=model`);

  const attempts = details.getByRole('list', { name: 'Attempts' }).getByRole('listitem');
  await expect.poll(() => attempts.count()).toBe(2);
  const [second, first] = await attempts.allInnerTexts();
  for (const part of [' submitted', world.snowflake.jobs[0].id, markup, 'javascript:']) expect(first).toContain(part);
  for (const part of ['resubmitted', world.snowflake.jobs[1].id]) expect(second).toContain(part);
  expect(await details.locator('.problem').first().innerText()).toContain(markup);
  expect(await details.locator('pre').last().innerText()).toContain(markup);
  expect(await details.locator('img, b').count()).toBe(0);
  expect(await link('Open job').evaluateAll((links) => links.map(({ href, rel }) => [href, rel]))).toEqual([
    [tasks.model.url, 'noreferrer'],
  ]);
  expect(await link('AWS console').count()).toBe(0);
});

test('for a deployed stack, a task links to its execution in the AWS console', async () => {
  const world = await startWorld(app);
  const { tasks } = await world.run('orders', { date });
  world.client.stack.embedded = false;

  const { link } = await open(world.client, `${ORDERS}&task=load`);

  expect(await link('AWS console').getAttribute('href')).toBe(
    `https://console.aws.amazon.com/states/home?region=${world.engine.region}#/v2/executions/details/${tasks.load.execution}`,
  );
});

test('the grid and the graph work by keyboard, and each state has its own shape', async () => {
  const world = await startWorld(app);
  await world.run('orders', { date });
  world.snowflake.plan = failing().plan;
  await world.run('orders', { date: '2026-03-02' });
  const { page, details, link } = await open(world.client, ORDERS);
  const press = async (...keys) => {
    for (const key of keys) await page.keyboard.press(key);
    return focused(page);
  };
  await link('Run, 2026-03-02 06:00: failed').waitFor();

  await page.getByLabel('Go to date').focus();
  expect(await press('Tab')).toBe('Run, 2026-03-02 06:00: failed');
  expect(await press('ArrowDown', 'ArrowDown', 'ArrowRight')).toBe('model, 2026-03-02 06:00: failed');
  await shows(details, 'No such table');
  expect(await press('Home', 'ArrowLeft')).toBe('model, 2026-03-01 06:00: succeeded');
  await shows(details, 'the run of 2026-03-01');
  expect(await press('Tab')).toBe('the run of 2026-03-01 06:00');
  await press('Enter');
  await expect.poll(() => focused(page)).toBe('Details');
  const shapes = await page.locator('.legend path').evaluateAll((paths) => paths.map((path) => path.getAttribute('d')));
  expect(new Set(shapes).size).toBe(8);

  await link('Graph').press('Enter');
  await page.getByRole('link', { name: /^score, .*succeeded, after model$/ }).press('Enter');
  await shows(details, world.databricks.jobs[0].id);
  await page.reload();
  await shows(details, world.databricks.jobs[0].id);
});

test('a backfill is previewed, confirmed, followed, paused, resumed and cancelled', async () => {
  const world = await startWorld(app);
  await world.run('orders', { date });
  world.airbyte.plan = endless.plan;
  const { page, button, dialog, confirm } = await open(world.client, `${ORDERS}&view=backfill`);
  const [form, progress] = ['New backfill', 'Backfill'].map((name) => page.getByRole('region', { name, exact: true }));

  await page.getByLabel(/^From/).fill('2026-03-05');
  await page.getByLabel(/^To/).fill(date);
  await button('Preview').click();
  await shows(form.getByRole('alert'), 'Give the earlier date');
  await page.getByLabel(/^From/).fill(date);
  await page.getByLabel(/^To/).fill('2026-03-05');
  await button('Preview').click();
  await button('1 to skip').click();
  await shows(form.getByRole('listitem'), 'already exists');
  await page.getByLabel('Dates that have a run').selectOption('completed');
  await button('Start backfill').waitFor({ state: 'detached' });
  await page.getByLabel('score').check();
  await button('Preview').click();
  await button('Start backfill').click();
  await shows(dialog, 'In 1 run, every task starts a new job');
  expect(await world.client.backfillSummary('orders')).toBeNull();
  await confirm('Start backfill');

  await world.clock.runUntil(() => world.airbyte.jobs.length === 2);
  world.airbyte.finish(world.airbyte.jobs[1].id);
  await world.clock.runUntil(() => world.airbyte.jobs.length === 3);
  await shows(progress, '1 of 5 dates');
  await button('Pause backfill').click();
  await shows(progress.getByRole('status'), 'paused');
  await button('Resume backfill').click();
  await shows(progress.getByRole('status'), 'running');
  await button('Cancel backfill').click();
  await confirm('Cancel backfill');
  await world.clock.runUntil(async () => (await world.client.backfillSummary('orders')).state === 'cancelled');

  await button('3 never started').click();
  await expect.poll(() => progress.getByRole('listitem').count()).toBe(3);
  expect(await progress.getByRole('listitem').getByRole('link').count()).toBe(0);
  await shows(progress, '2 of 5 dates; 3 never started');
  expect(world.airbyte.jobs[2].state).toBe('cancelled');
  expect(jobCounts(world)).toEqual([3, 2, 1]);
  await button('New backfill').click();
  await button('Preview').waitFor();
});

test('with 10,000 runs the grid shows one page at a time, and walks both ways from any date', async () => {
  const world = await startWorld(app);
  const hour = (index) => formatInstant(Date.parse('2025-01-01T00:00:00Z') + index * HOUR);
  await world.run('clicks', { date: hour(0) });
  const table = await tableOf(world);
  const first = await getRun(table, { dag: 'clicks', runId: hour(0) });
  for (let from = 1; from < 10_000; from += 99) {
    const dates = Array.from({ length: 99 }, (_, index) => hour(from + index));
    await table.commit(dates.map((logicalDate) => putRun({ ...first, runId: logicalDate, logicalDate }, undefined)));
  }
  const { page, button, details } = await open(world.client, '#dag=clicks');
  const columns = () =>
    page.locator('tr.runs a').evaluateAll((links) => links.map(({ hash }) => new URLSearchParams(hash).get('run')));
  await expect.poll(columns).toContain(hour(9999));
  const { length } = await columns();
  const endsWith = (last) =>
    expect.poll(columns).toEqual(Array.from({ length }, (_, at) => hour(last - length + 1 + at)));

  expect(length).toBeLessThan(50);
  await button('Older').click();
  await endsWith(9999 - length);
  await button('Newer').click();
  await endsWith(9999);
  await page.getByLabel('Go to date').fill('2025-02-01');
  await page.keyboard.press('Enter');
  await shows(details, '2025-02-01 00:00');
  const last = 31 * 24 + Math.ceil(length / 2) - 1;
  await endsWith(last);
  await button('Newer').click();
  await endsWith(last + length);
  await button('Latest').click();
  await endsWith(9999);
});

test('no view is wider than a phone, and the page follows the dark setting', async () => {
  const world = await startWorld(app, { snowflake: failing('x'.repeat(300)) });
  await world.run('orders', { date });
  const { page, server } = await open(world.client, '', { viewport: { width: 375, height: 700 } });
  const views = {
    '#': '.recent a',
    [ORDERS]: '.grid',
    [`${ORDERS}&view=graph&task=model`]: '.attempt',
    [`${ORDERS}&view=backfill`]: '.fields',
  };

  for (const [fragment, part] of Object.entries(views)) {
    await page.goto(server.url + fragment);
    await page.locator(part).first().waitFor();
    expect(await page.evaluate(() => document.documentElement.scrollWidth), fragment).toBeLessThanOrEqual(375);
  }
  const red = () =>
    page.evaluate(() => Number(getComputedStyle(document.documentElement).backgroundColor.match(/\d+/)));
  expect(await red()).toBeGreaterThan(200);
  await page.emulateMedia({ colorScheme: 'dark' });
  await expect.poll(red).toBeLessThan(50);
});

test('the page names an unknown dag, and says when it is no longer live', async () => {
  const world = await startWorld(app);
  const { page, link, button, dialog } = await open(world.client, '#dag=ordres');

  await shows(page.getByRole('alert'), 'The dags are orders, clicks');
  await link('All dags').click();
  await link('orders').click();
  await shows(page.getByRole('main'), 'no runs yet');
  await page.route('**/api/**', (route) => route.abort());
  await shows(page.getByRole('alert'), 'may be out of date');
  await button('Pause').click();
  await shows(dialog, 'Pause failed');
  await page.unrouteAll();
  await button('Try again').click();
  await button('Resume').waitFor();
  await expect.poll(() => page.getByRole('alert').count()).toBe(0);
});
