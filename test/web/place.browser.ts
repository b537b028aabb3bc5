import { EventEmitter, once } from 'node:events';
import { expect, test } from 'vitest';
import { dag } from '../../lib/index.js';
import { job, planJobs } from '../e2e/jobs.js';
import { assembly, startWorld } from '../support/world.js';
import { browser, focused, inView, shows } from './browser.js';

// What the user has selected, opened or typed stays, is in view, and cannot be taken for something else.

const longId = (index) => `stage_customer_orders_from_the_shop_part_${String(index).padStart(4, '0')}`;
const wideTasks = (count) =>
  Object.fromEntries(
    Array.from({ length: count }, (_, index) => [longId(index), job({ after: index < 4 ? [] : [longId(index - 4)] })]),
  );
const hourly = (tasks) => dag('hourly', { schedule: '0 * * * *', timeZone: 'Europe/Berlin', tasks });
const others = [dag('wide', { tasks: wideTasks(40) }), dag('huge', { tasks: wideTasks(200) })];
const app = assembly({ dags: [hourly({ count: job({ retries: 1, retryDelaySeconds: 600 }) }), ...others] });
const renamed = assembly({ dags: [hourly({ tally: job() })] });
const open = browser();

const date = '2026-03-01';
const HOURLY = '#dag=hourly';
const at = (hour) => `${date} ${String(hour).padStart(2, '0')}:00`;

async function withHours(count) {
  const world = await startWorld(app);
  for (let hour = 0; hour < count; hour++) await world.run('hourly', { date: at(hour) });
  return world;
}

test('the two runs of a repeated hour differ in every label', async () => {
  const world = await startWorld(app);
  for (const hour of ['00', '01']) await world.run('hourly', { date: `2026-10-25T${hour}:00:00Z` });
  const { button, dialog, details, link } = await open(world.client, HOURLY);

  await shows(details, '2026-10-25 02:00 +01:00');
  await link('Run, 2026-10-25 02:00 +02:00: succeeded').click();
  await shows(details, '2026-10-25 02:00 +02:00');
  await button('Rerun').click();

  await shows(dialog, 'Rerun the run of 2026-10-25 02:00 +02:00?');
});

test('a failed task among 40 with long ids is in view and whole, in the grid, the graph and a narrow window', async () => {
  const world = await startWorld(app);
  const failed = longId(38);
  planJobs(world, ({ task }) => (task === failed ? { outcome: 'failed' } : {}));
  await world.run('wide', { date });
  const { page, details, link } = await open(world.client, '#dag=wide');
  const cell = link(`${failed}, ${at(0)}: failed`);
  const box = page.locator('.graph').getByRole('link', { name: new RegExp(`^${failed}`) });
  const isCut = (elements) => elements.some(({ scrollWidth, clientWidth }) => scrollWidth > clientWidth);

  await inView(cell);
  await inView(details.locator('.problem'));
  expect(await page.locator('.grid th[scope=row], .tasks .name').evaluateAll(isCut)).toBe(false);
  await link('Graph').click();
  await inView(box);
  expect(await page.locator('.graph a').evaluateAll(isCut)).toBe(false);

  await page.setViewportSize({ width: 800, height: 700 });
  await link('Grid').click();
  await cell.click();
  await page.route('**/api/runWithGraph?*', (route) => cell.waitFor().then(() => route.continue()), { times: 1 });
  await page.reload();
  await inView(details.locator('.problem').first());
  await inView(cell);
});

test('a graph of 200 tasks opens readable, fits, zooms, pans, and follows the arrow keys', async () => {
  const world = await startWorld(app);
  const { page, button } = await open(world.client, '#dag=huge&view=graph');
  const box = (index) => page.getByRole('link', { name: new RegExp(`^${longId(index)}`) });
  const place = (index) => box(index).boundingBox();

  expect((await place(0)).height).toBeGreaterThanOrEqual(36);
  const before = await place(4);
  await page.mouse.move(before.x + 20, before.y + 10);
  await page.mouse.down();
  await page.mouse.move(before.x - 180, before.y + 10, { steps: 5 });
  await page.mouse.up();
  expect((await place(4)).x).toBeLessThan(before.x - 100);
  expect(page.url()).not.toContain('task=');

  await page.getByLabel('Go to task').selectOption(longId(195));
  await inView(box(195));
  await box(195).press('ArrowRight');
  await expect.poll(() => focused(page)).toContain(longId(199));
  await button('Fit').click();
  await Promise.all([inView(box(0)), inView(box(199))]);
  const fitted = (await place(0)).width;
  await button('Zoom in').click();
  await expect.poll(async () => (await place(0)).width).toBeGreaterThan(fitted);
});

test('a new run takes away neither the selection nor an open dialog', async () => {
  const world = await withHours(1);
  const { page, button, dialog, details } = await open(world.client, HOURLY);
  await button('Rerun').click();

  await world.run('hourly', { date: at(1) });
  await page.locator(`[title="Run, ${at(1)}: succeeded"]`).waitFor();

  await shows(dialog, `Rerun the run of ${at(0)}?`);
  await page.keyboard.press('Escape');
  await shows(details, at(0));
  expect(await focused(page)).toBe('Rerun');
});

test('Back returns to the filter and to the previewed form', async () => {
  const world = await withHours(1);
  const { page, button, link, details } = await open(world.client);

  await page.getByLabel('Filter dags').fill('hour');
  await link('hourly').click();
  await page.goBack();
  expect(await page.getByLabel('Filter dags').inputValue()).toBe('hour');
  await link('hourly').click();
  await link('Backfill').click();
  for (const end of [/^From/, /^To/]) await page.getByLabel(end).fill(date);
  await button('Preview').click();
  await link(at(0)).click();
  await details.waitFor();
  await page.goBack();

  await button('23 to run').waitFor();
  expect(await page.getByLabel(/^From/).inputValue()).toBe(date);
});

test("a slow read shows a sign and locks the last run's buttons; a date with no run is said to have none", async () => {
  const world = await withHours(2);
  const { page, details, link } = await open(world.client, HOURLY);
  await shows(details, at(1));
  const slow = new EventEmitter();
  const answered = once(slow, 'answer');
  await page.route('**/api/runWithGraph?*', (route) => answered.then(() => route.continue()));

  await link(`Run, ${at(0)}: succeeded`).click();
  await shows(details, 'Loading…');
  expect(await details.locator('[inert] button').count()).toBeGreaterThan(0);
  slow.emit('answer');
  await shows(details, at(0));

  await page.getByLabel('Go to date').fill('2026-03-09');
  await page.keyboard.press('Enter');
  await shows(page.getByRole('alert'), 'There is no run for 2026-03-09');
  await shows(details, at(0));
});

test('an address opens on the page that holds its run, and the arrows go past the edge of a page', async () => {
  const world = await withHours(14);
  const viewport = { width: 390, height: 800 };
  const { page, link } = await open(world.client, `${HOURLY}&run=2026-02-28T23:00:00Z`, { viewport });
  const first = link(`Run, ${at(0)}: succeeded`);

  await inView(first);
  expect(await page.locator('tr.runs a').count()).toBeLessThan(13);
  await first.focus();
  for (let hour = 1; hour < 14; hour++) {
    await page.keyboard.press('ArrowRight');
    await expect.poll(() => focused(page)).toBe(`Run, ${at(hour)}: succeeded`);
  }
});

test('a task says what it waits for, and an old run keeps its own graph', async () => {
  const world = await startWorld(app);
  planJobs(world, () => ({ outcome: 'failed' }));
  await world.start('hourly', { date: at(0) });
  await world.seconds(60);
  const { page, details, link } = await open(world.client, `${HOURLY}&task=count`);
  await shows(details, 'The delay before retry 1 of 1. Until 2026-06-15 14:10');
  await world.over('hourly', at(0));

  await world.engine.deploy(renamed);
  await link('Graph').click();

  await page.getByRole('link', { name: /^count, .*failed$/ }).waitFor();
});

test('a count of dates opens its own first page, from any page of a long backfill', async () => {
  const world = await withHours(2);
  await world.client.createBackfill({ dag: 'hourly', from: date, to: '2026-03-09' });
  const { page, button } = await open(world.client, `${HOURLY}&view=backfill`);

  await button('Next').click();
  await button('2 skipped').click();

  await expect.poll(() => page.getByRole('list', { name: 'Dates' }).getByRole('listitem').count()).toBe(2);
});

test('at 960 px, a run that is selected far down a long grid has its details in view, from the top', async () => {
  const world = await startWorld(app);
  for (const day of [date, '2026-03-02']) await world.run('wide', { date: day });
  const { page, details, link } = await open(world.client, '#dag=wide', { viewport: { width: 960, height: 600 } });

  await details.getByRole('link').last().scrollIntoViewIfNeeded();
  await link(`${longId(39)}, ${at(0)}: succeeded`).click();

  await inView(details.getByRole('heading', { name: longId(39) }));
  await page.keyboard.press('Tab');
  expect(await details.evaluate((panel) => panel.contains(document.activeElement))).toBe(true);
});

test('after a mark, Continue is offered; an error goes once its field is edited', async () => {
  const world = await startWorld(app);
  planJobs(world, ({ task }) => (task === longId(0) ? { outcome: 'failed' } : {}));
  await world.run('wide', { date });
  const { page, button, dialog, details, confirm } = await open(world.client, `#dag=wide&task=${longId(0)}`);

  await button('Mark succeeded').click();
  await confirm('Mark succeeded');
  await shows(details, 'set by a person');
  await button('Continue run').waitFor();

  await button('Run').click();
  await page.keyboard.type('2026-02-30\n');
  await dialog.getByRole('alert').waitFor();
  await page.keyboard.press('Backspace');
  await dialog.getByRole('alert').waitFor({ state: 'detached' });
});
