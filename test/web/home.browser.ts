import { expect, test } from 'vitest';
import { dag } from '../../lib/index.js';
import { DAY, formatInstant } from '../../lib/model/time/time.js';
import { forever, job, planJobs } from '../e2e/jobs.js';
import { assembly, startWorld } from '../support/world.js';
import { browser, inView, shows } from './browser.js';

// The first screen says what needs a person, among 200 dags.

const id = (index) => `dag_${String(index).padStart(3, '0')}`;
const dags = Array.from({ length: 200 }, (_, index) =>
  dag(id(index), {
    description: `<b>Feed</b> number ${index}`,
    lateAfterSeconds: index === 198 ? 3600 : undefined,
    tags: [index % 10 === 9 ? 'finance & tax' : 'shop'],
    tasks: { load: job({ pool: index >= 197 ? 'warehouse' : undefined }) },
  }),
);
const app = assembly({ dags, pools: { warehouse: 1 } });
const open = browser();
const date = '2026-03-01';

/** Twelve dags have failed, one of them twice. One has hung since yesterday, and holds the place that another wants. */
async function afterBadNight() {
  const world = await startWorld(app, { now: formatInstant(Date.now() - DAY) });
  planJobs(world, ({ dag }) => (dag >= id(197) ? forever() : { outcome: 'failed' }));
  for (let index = 180; index < 192; index++) await world.run(id(index), { date });
  await world.run(id(189), { date: '2026-03-02' });
  await world.start(id(199), { date });
  await world.start(id(198), { date });
  return world;
}

test('failed, late and hung runs and the pools are on the first screen, and each is one click from its task', async () => {
  const world = await afterBadNight();
  const before = world.engine.counters.readUnits;
  await world.client.overview();
  console.log(`One reading of 200 dags takes ${world.engine.counters.readUnits - before} read units.`);
  const { page, button, details } = await open(world.client);
  const concerns = page.getByRole('region', { name: 'Needs attention' });
  const pools = page.getByRole('region', { name: 'Pools' });

  await inView(concerns.getByRole('listitem').filter({ hasText: new RegExp(`long-running.*${id(199)}`) }));
  await inView(concerns.getByRole('listitem').filter({ hasText: new RegExp(`late.*${id(198)}.*still running`) }));
  await inView(pools.getByText('1 of 1 held, 1 waiting'));
  await button('Show all 14').click();
  await expect.poll(() => concerns.getByRole('listitem').count()).toBe(14);
  await concerns.getByRole('link', { name: `${id(180)} ${date} 00:00` }).click();
  await shows(details, 'Attempt 1 failed');
  await shows(page.getByRole('main'), '<b>Feed</b> number 180');

  await page.goBack();
  await pools.getByText('warehouse').click();
  await pools.getByRole('link', { name: new RegExp(id(198)) }).click();
  await shows(details, 'warehouse');
});

test('the filters for tag and state are in the address, and lead on to the runs of all dags', async () => {
  const world = await afterBadNight();
  const { page, link } = await open(world.client);
  const rows = page.getByRole('rowheader');

  await page.getByLabel('Tag').selectOption('finance & tax');
  await expect.poll(() => rows.count()).toBe(20);
  await page.getByLabel('State').selectOption('attention');
  await page.reload();
  await expect.poll(() => rows.locator('> a').allInnerTexts()).toEqual([id(189), id(199)]);
  await page.getByLabel('State').selectOption('failed');
  await expect.poll(() => rows.count()).toBe(1);

  await link('and 1 other run').click();
  await shows(rows, '2026-03-02 00:00');
  expect(await rows.count()).toBe(2);
  await page.getByLabel('Dag').selectOption('');
  await expect.poll(() => rows.count()).toBe(13);
  await page.getByLabel('Started').selectOption('12h');
  await shows(page.getByRole('main'), 'No run matches.');
});
