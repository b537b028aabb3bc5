import assert from 'node:assert/strict';
import { DynamoDBClient } from '@aws-sdk/client-dynamodb';
import { dag, noop } from '../../lib/index.js';
import { formatInstant, HOUR } from '../../lib/model/time/time.js';
import { getRun, putRun } from '../../lib/store/runs.js';
import { Table } from '../../lib/store/table.js';
import { serveWeb } from '../../lib/web/server.js';
import { launchChromium } from '../web/chromium.js';
import { openHosted } from '../web/hosting.js';
import { type Figure, median } from './figure.js';

const RUNS = 10_000;
const TURNS = 21;

const hour = (index: number) => formatInstant(Date.parse('2025-01-01T00:00:00Z') + index * HOUR);

/** Runs in the browser: the milliseconds from a click until other runs are painted. */
const TIME_A_TURN = `new Promise((resolve) => {
  const began = performance.now();
  const changed = () => requestAnimationFrame(() => resolve(performance.now() - began));
  new MutationObserver(changed).observe(document.querySelector('tr.runs'), { childList: true });
  [...document.querySelectorAll('button')].find((button) => button.textContent === 'Older').click();
})`;

async function storeRuns(world): Promise<void> {
  await world.run('clicks', { date: hour(0) });
  const dynamo = new DynamoDBClient(world.engine.clientConfig);
  const table = new Table(dynamo, (await world.client.deployment()).table);
  const first = await getRun(table, { dag: 'clicks', runId: hour(0) });
  for (let from = 1; from < RUNS; from += 99) {
    const dates = Array.from({ length: 99 }, (_, index) => hour(from + index));
    await table.commit(dates.map((logicalDate) => putRun({ ...first, runId: logicalDate, logicalDate }, undefined)));
  }
  dynamo.destroy();
}

async function medianTurn(page): Promise<number> {
  const cells = page.locator('tr.runs a');
  await page.locator('.tasks').waitFor();
  await cells.first().waitFor();
  const turns = [];
  for (let turn = 0; turn < TURNS; turn++) turns.push(await page.evaluate(TIME_A_TURN));
  assert.ok((await cells.last().getAttribute('href')).includes(hour(RUNS - 1 - TURNS * (await cells.count()))));
  return median(turns);
}

/** How long the page takes to show the next older runs of a ten-task dag, in Chromium. */
export async function grid(): Promise<Figure[]> {
  const tasks = Object.fromEntries(Array.from({ length: 10 }, (_, index) => [`task_${index}`, noop()]));
  const hosted = await openHosted({ dags: [dag('clicks', { tasks })] });
  const [local, chrome] = [await serveWeb({ client: hosted.world.client }), await launchChromium()];
  try {
    await storeRuns(hosted.world);
    const page = await chrome.newPage({ viewport: { width: 1440, height: 900 } });
    await page.goto(`${local.url}#dag=clicks`);
    const served = await medianTurn(page);
    await page.goto(`${hosted.url}#dag=clicks`);
    await page.getByLabel('Account').fill('viewer');
    await page.keyboard.press('Enter');
    return [
      { name: 'A page of the grid with 10,000 runs, `relatch ui`', value: served, unit: 'ms', under: 200 },
      { name: 'The same, hosted', value: await medianTurn(page), unit: 'ms', under: 200 },
    ];
  } finally {
    await Promise.all([chrome.close(), local.close()]);
    await hosted.close();
  }
}
