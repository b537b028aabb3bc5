import { mkdirSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import {
  airbyteSync,
  dag,
  databricksRunNow,
  group,
  param,
  snowflakeCheck,
  snowflakeSql,
  waitForDag,
} from '../../lib/index.js';
import { DAY, formatInstant, HOUR } from '../../lib/model/time/time.js';
import { assembly, CONNECTION, startWorld } from '../support/world.js';
import { browser, shows } from './browser.js';
import { openHosted } from './hosting.js';

// Plays a month of a pipeline on the embedded engine. It writes the manual's pictures, and every view in light, dark
// and narrow to a temporary folder, to be looked at after a change to the page.

const DAYS = 34;
const FOLDER = join(tmpdir(), 'relatch-pictures');

const sql = (name, after) => snowflakeSql({ sql: `CALL ${name}('{{ ds }}', {{ params.region }})`, after, retries: 1 });
const spark = (job, after, pool?) => databricksRunNow({ job, jobParameters: { day: '{{ ds }}' }, after, pool });
const app = assembly({
  pools: { cluster: 2 },
  dags: [
    dag('orders', {
      description: 'Shop orders and payments, modelled for finance',
      tags: ['finance', 'shop'],
      schedule: '0 6 * * *',
      timeZone: 'Europe/Berlin',
      params: { region: 'emea', min_rows: 1000 },
      tasks: {
        sync_shop: airbyteSync({ connectionId: CONNECTION, retries: 2 }),
        sync_payments: airbyteSync({ connectionId: CONNECTION.replace('7', '8'), retries: 2 }),
        stage_orders: sql('stage_orders', ['sync_shop']),
        stage_payments: sql('stage_payments', ['sync_payments']),
        stage_refunds: sql('stage_refunds', ['sync_payments']),
        stage_customers: sql('stage_customers', ['sync_shop']),
        build_revenue: sql('build_revenue', ['stage_orders', 'stage_payments', 'stage_refunds']),
        score_churn: spark('412', ['stage_orders', 'stage_customers']),
        build_segments: sql('build_segments', ['stage_customers']),
        forecast: spark('413', ['build_revenue']),
        publish: sql('publish', ['forecast', 'score_churn', 'build_segments']),
        export_ledger: sql('export_ledger', ['build_revenue']),
      },
    }),
    dag('clickstream', { schedule: '@hourly', tags: ['web'], tasks: { sessionize: spark('500', [], 'cluster') } }),
    dag('quality', {
      description: 'Checks that finance relies on',
      tags: ['finance'],
      tasks: {
        no_orphans: snowflakeCheck({
          sql: "SELECT id, customer, total\nFROM orders\nWHERE day = '{{ ds }}' AND customer IS NULL",
          expect: 'no_rows',
        }),
        wait_for_orders: waitForDag({ dag: 'orders' }),
      },
    }),
    dag('marts', { lateAfterSeconds: 600, tasks: { orders: waitForDag({ dag: 'orders' }) } }),
    dag('finance_close', { schedule: '0 4 1 * *', startPaused: true, tasks: { close: spark('501', []) } }),
    dag('vendor_files', {
      params: { region: param({ choices: ['emea', 'apac'], description: 'Whose files to load' }), ticket: param() },
      tasks: {
        find: sql('find_files', []),
        each: group({
          forEach: Array.from({ length: 60 }, (_, index) => `in/2026/orders-${index}.csv`),
          after: ['find'],
          tasks: { load: snowflakeSql({ sql: 'CALL load_file({{ item }})' }), merge: sql('merge', ['load']) },
        }),
        report: sql('report', ['each']),
      },
    }),
    dag('restore_snapshot', { tasks: { restore: spark('502', []) } }),
  ],
});
const ORPHANS = {
  columns: ['ID', 'CUSTOMER', 'TOTAL'],
  rows: [
    ['90412', null, '129.90'],
    ['90433', null, '18.00'],
  ],
};
const open = browser();

test('pictures', { timeout: 900_000 }, async () => {
  const first = Math.floor((Date.now() - 7 * HOUR) / DAY) * DAY - (DAYS - 1) * DAY;
  const date = (day) => formatInstant(first + day * DAY).slice(0, 10);
  let day = 0;
  let jobs = 0;
  const about = (seconds) => ({ seconds: seconds * (1 + 0.4 * Math.sin(++jobs * 1.7) + day / 100) });
  const error = { code: '100038', sqlState: '22018', message: "Numeric value 'N/A' is not recognized" };
  const world = await startWorld(app, {
    now: formatInstant(first),
    airbyte: { firstJobId: 48210n, plan: () => about(day === 17 ? 900 : 300) },
    snowflake: {
      plan({ statement }) {
        if (statement.includes('IS NULL')) return { results: [ORPHANS] };
        const fails =
          /orders-(7|55).csv/.test(statement) ||
          (day === 29 && statement.includes('build_revenue')) ||
          (day === 8 && statement.includes('stage_payments'));
        return fails ? { ...about(300), outcome: 'failed', error } : about(120);
      },
    },
    databricks: { plan: () => about(day === DAYS - 1 ? 4000 : 240) },
  });
  for (; day < DAYS; day++) {
    const start = await world.client.planStart('orders', { date: date(day) });
    await world.clock.advance(Date.parse(start.logicalDate) - world.clock.now());
    const execution = await world.start('orders', { tick: start.logicalDate });
    if (day === 21 || day === DAYS - 1) await world.seconds(day === 21 ? 500 : 1100);
    if (day === 21) await world.stop(execution);
    if (day < DAYS - 1) await world.over('orders', date(day));
  }
  for (const [name, input] of [
    ['createBackfill', { from: date(5), to: date(6), paused: true }],
    ['changeBackfill', { action: 'cancel' }],
  ]) {
    await world.client.call(name, { dag: 'clickstream', ...input }, { by: 'operator@example.com' });
    await world.seconds(1);
  }
  await world.client.createBackfill({ dag: 'clickstream', from: date(0), to: date(3), maxActiveRuns: 3 });
  const files = { dag: 'vendor_files', date: date(DAYS - 1) };
  await world.client.call(
    'startRun',
    { ...files, params: { region: 'emea', ticket: 'DATA-41' } },
    { by: 'operator@example.com' },
  );
  for (const id of ['quality', 'marts']) await world.start(id, { date: `${date(DAYS - 1)} 06:00` });
  await world.seconds(900);

  const { logicalDate } = await world.client.run('orders', date(29));
  // The client says what is late or recent by this clock.
  vi.setSystemTime(world.clock.now());
  const failed = `#dag=orders&run=${logicalDate}`;
  const task = `${failed}&task=build_revenue`;
  const views = {
    dags: '#',
    runs: '#view=runs',
    check: '#dag=quality&task=no_orphans',
    waiting: '#dag=quality',
    retry: task,
    run: '#dag=orders',
    task,
    graph: `${failed}&view=graph`,
    hourly: '#dag=clickstream',
    backfill: '#dag=clickstream&view=backfill',
    preview: '#dag=orders&view=backfill',
    dialog: failed,
    dismiss: failed,
    history: '#dag=clickstream&view=history',
    mapped: '#dag=vendor_files&view=graph',
    items: '#dag=vendor_files&task=each.load',
    item: '#dag=vendor_files&task=each.load[7]&fold=each',
    start: '#dag=vendor_files',
  };
  const looks = {
    light: {},
    dark: { colorScheme: 'dark', viewport: { width: 1200, height: 800 } },
    narrow: { viewport: { width: 390, height: 800 } },
  };
  async function load(fragment, look) {
    const view = await open(world.client, fragment, look);
    await view.page.clock.setFixedTime(world.clock.now());
    await view.page.locator('.card').first().waitFor();
    await view.page.waitForTimeout(1000);
    await expect.poll(() => view.page.getByText('Loading…').count()).toBe(0);
    return view;
  }

  mkdirSync(FOLDER, { recursive: true });
  for (const [lookName, look] of Object.entries(looks)) {
    for (const [name, fragment] of Object.entries(views)) {
      const { page, button } = await load(fragment, look);
      if (name === 'dialog') await button('Rerun').click();
      if (name === 'dismiss') await button('Dismiss').click();
      if (name === 'start') await button('Run').click();
      if (name === 'dags') await page.locator('summary').click();
      if (name === 'retry')
        await button('Retry task')
          .click()
          .then(() => page.locator('.names').waitFor());
      if (name === 'preview') {
        await page.getByLabel(/^From/).fill(date(-5));
        await page.getByLabel(/^To/).fill(date(12));
        await page.getByLabel('Dates that have a run').selectOption('failed');
        await button('Preview').click();
        await button('Start backfill').waitFor();
      }
      if (name === 'check') await page.getByRole('region', { name: 'Sent' }).scrollIntoViewIfNeeded();
      // A picture of the whole page resizes the window, and the grid then reads its runs anew.
      const fullPage = (await page.locator('.split').count()) === 0;
      await page.screenshot({ path: join(FOLDER, `${lookName}-${name}.png`), fullPage });
      await page.close();
    }
  }
  const { page, details } = await load(task, { viewport: { width: 1440, height: 1000 }, deviceScaleFactor: 1.5 });
  await shows(details, 'Attempt 2');
  await page.screenshot({ path: 'docs/images/grid.png', clip: { x: 0, y: 0, width: 1440, height: 850 } });
  const home = await load('#', { viewport: { width: 1440, height: 900 } });
  await home.page.screenshot({ path: 'docs/images/overview.png' });
  vi.useRealTimers();
});

test('pictures of the hosted page', async () => {
  const hosted = await openHosted({ dags: [dag('orders', { tasks: { score: spark('412', []) } })] });
  onTestFinished(() => hosted.close());
  hosted.world.databricks.plan = () => ({ outcome: 'failed' });
  await hosted.world.run('orders', { date: '2026-03-01' });
  for (const [lookName, width] of Object.entries({ light: 1440, narrow: 390 })) {
    for (const [account, text] of Object.entries({ operator: 'Attempt 1', stranger: 'not among' })) {
      const { page } = await open(hosted, new URL(hosted.world.alerts()[0].link).hash, {
        viewport: { width, height: 800 },
      });
      await page.getByLabel('Account').fill(account);
      await page.keyboard.press('Enter');
      await shows(page.locator('body'), text);
      await page.screenshot({ path: join(FOLDER, `${lookName}-hosted-${account}.png`) });
    }
  }
});
