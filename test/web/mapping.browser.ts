import { expect, test } from 'vitest';
import { dag, group, param } from '../../lib/index.js';
import { field, forever, job, ledger, planJobs } from '../e2e/jobs.js';
import { assembly, startWorld } from '../support/world.js';
import { browser, shows } from './browser.js';

// Mapped tasks, groups and the rules of params.

const ofItem = (more?) => job({ parameters: { file: '{{ item }}' }, ...more });
const files = (count) => Array.from({ length: count }, (_, index) => `file-${index}.csv`);
const given = { region: '{{ params.region }}' };
const app = assembly({
  dags: [
    dag('files', {
      tasks: {
        find: job(),
        each: group({
          forEach: files(3),
          after: ['find'],
          tasks: { load: ofItem(), merge: ofItem({ after: ['load'] }) },
        }),
        report: job({ after: ['each'] }),
      },
    }),
    dag('many', { tasks: { load: ofItem({ forEach: files(60) }) } }),
    dag('woven', {
      tasks: {
        g: group({ tasks: { first: job(), last: job({ after: ['between'] }) } }),
        between: job({ after: ['g.first'] }),
      },
    }),
    dag('asked', {
      params: {
        region: param({ choices: ['emea', 'apac'], description: 'Where the shop is' }),
        ticket: param(),
        tables: param({ default: ['orders'], choices: ['orders', 'refunds'] }),
      },
      tasks: { load: job({ parameters: given }) },
    }),
    dag('daily', {
      schedule: '@daily',
      params: { region: param({ default: 'emea', choices: ['emea', 'apac'] }) },
      tasks: { load: job({ parameters: given }) },
    }),
  ],
});
const open = browser();
const date = '2026-03-01';

test('a mapped task is one box with counts, and its items are filtered and paged without reading them all', async () => {
  const world = await startWorld(app);
  planJobs(world, ({ file }) => (/-(7|55)\./.test(file) ? { outcome: 'failed' } : {}));
  await world.run('many', { date });
  const { page, details, button, link } = await open(world.client, '#dag=many&view=graph');
  const asked = new Set();
  page.on('request', (request) => asked.add(new URL(request.url()).pathname));
  const listed = () => details.locator('.items b').allInnerTexts();

  await shows(page.locator('.graph a'), '2 of 60 failed');
  await shows(details, '60 items: 58 succeeded, 2 failed');
  await page.locator('.graph a').click();
  await expect.poll(listed).toHaveLength(50);
  await button('Next').click();
  await expect.poll(listed).toEqual(Array.from({ length: 10 }, (_, index) => `${50 + index}`));
  await button('2 failed').click();
  await page.reload();
  await expect.poll(listed).toEqual(['7', '55']);
  await link('load[55]: failed').click();
  await shows(details, 'Attempt 1 failed');
  await shows(details.getByRole('region', { name: 'Sent' }), 'file-55.csv');
  await link('load').click();
  await expect.poll(listed).toEqual(['7', '55']);

  expect(asked).toContain('/api/item');
  expect([...asked].filter((path) => /^\/api\/(run|previousRun)$/.test(path))).toEqual([]);
});

test('one item is retried, cancelled and marked', async () => {
  const world = await startWorld(app);
  planJobs(world, ({ task, file }) => {
    if (file === 'file-2.csv') return forever();
    return task.includes('merge') && file === 'file-1.csv' ? { outcome: 'failed' } : {};
  });
  await world.start('files', { date });
  await world.seconds(120);
  const { page, server, details, dialog, button, confirm } = await open(world.client, '#dag=files&task=each.merge[1]');
  const statesOf = (file) => field(ledger(world, { file }), 'state');

  await button('Retry item').click();
  await shows(dialog, 'These tasks start a new job:');
  expect(await dialog.getByRole('list').first().getByRole('listitem').allInnerTexts()).toContain('each.merge[1]');
  expect(await dialog.innerText()).not.toContain('each.load');
  await confirm('Retry item');
  await world.seconds(120);
  expect(statesOf('file-1.csv')).toEqual(['succeeded', 'failed', 'failed']);

  await page.goto(`${server.url}#dag=files&task=each.load[2]`);
  await button('Cancel item').click();
  await shows(dialog, 'The jobs of these tasks are stopped:');
  await confirm('Cancel item');
  await world.seconds(120);
  expect(statesOf('file-2.csv')).toEqual(['cancelled']);

  await page.goto(`${server.url}#dag=files&task=each.merge`);
  await details.getByRole('link', { name: 'each.merge[1]: failed' }).click();
  await shows(details.getByRole('heading', { level: 2 }), 'each.merge[1]');
  await button('Mark succeeded').click();
  await shows(dialog, 'Mark each.merge[1] as succeeded');
  await confirm('Mark succeeded');
  await shows(details, 'set by a person');

  await page.goto(`${server.url}#dag=files&task=each.merge[9]`);
  await shows(details, 'Its items are numbered from 0 to 2.');
});

test('a remedy that names an item leads to that item', async () => {
  const world = await startWorld(app);
  planJobs(world, ({ task }) => (task.includes('merge') ? forever() : {}));
  await world.start('files', { date });
  await world.seconds(120);
  await world.client.mark('files', date, 'each.load[1]', 'failed');
  await world.seconds(60);
  const { details, button, link } = await open(world.client, '#dag=files&task=each.load[1]');

  await button('Retry item').click();
  await link('cancel each.merge[1]').click();

  await shows(details.getByRole('heading', { level: 2 }), 'each.merge[1]');
});

test('a folded group is one row and one box, which lead to its failed task', async () => {
  const world = await startWorld(app);
  planJobs(world, ({ task }) => (/merge|last/.test(task) ? { outcome: 'failed' } : {}));
  for (const id of ['files', 'woven']) await world.run(id, { date });
  const { page, server, details, button, link } = await open(world.client, '#dag=files');
  const rows = () => page.locator('.grid tbody th').allInnerTexts();
  const boxes = () => page.locator('.graph strong').allInnerTexts();

  await expect.poll(rows).toHaveLength(5);
  await button('Group each').click();
  await expect.poll(rows).toEqual(['find', 'each', 'report']);
  await link(`find, ${date} 00:00: succeeded`).click();
  await page.keyboard.press('ArrowDown');
  await shows(details.getByRole('heading', { level: 2 }), 'each.merge');
  await link('Graph').click();
  await expect.poll(boxes).toEqual(['find', 'each', 'report']);
  await button('Group each').click();
  await expect.poll(boxes).toEqual(['find', 'each.load', 'each.merge', 'report']);

  await page.goto(`${server.url}#dag=woven&view=graph&fold=g`);
  await expect.poll(boxes).toEqual(['g', 'between']);
});

test('the forms offer the choices of a param, describe it, and start nothing without a required one', async () => {
  const world = await startWorld(app);
  const { page, server, dialog, details, button, confirm } = await open(world.client, '#dag=asked');

  await button('Run').click();
  await shows(dialog, 'Where the shop is');
  await dialog.getByLabel(/^Logical date/).fill(date);
  await button('Run', dialog).click();
  expect(await dialog.locator(':is(select, textarea):invalid').count()).toBe(2);
  await dialog.getByLabel(/^region/).selectOption('apac');
  await dialog.getByLabel(/^ticket/).fill(' 1.10 ');
  await dialog.getByLabel(/^tables/).selectOption(['orders', 'refunds']);
  await confirm('Run');
  const params = { region: 'apac', ticket: '1.10', tables: ['orders', 'refunds'] };
  expect((await world.over('asked', date)).params).toEqual(params);
  await button('Rerun', details).click();
  await shows(dialog, 'These tasks start a new job:');
  await confirm('Rerun');
  expect((await world.over('asked', date)).params).toEqual(params);

  await page.goto(`${server.url}#dag=daily&view=backfill`);
  for (const label of [/^From/, /^To/]) await page.getByLabel(label).fill(date);
  await page.getByLabel(/^region/).selectOption('apac');
  await button('Preview').click();
  await button('Start backfill').click();
  await shows(page.getByRole('region', { name: 'Backfill', exact: true }), 'apac');
});
