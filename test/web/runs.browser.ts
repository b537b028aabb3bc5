import { expect, test } from 'vitest';
import { dag, noop, waitForDag } from '../../lib/index.js';
import { field, forever, job, ledger, planJobs } from '../e2e/jobs.js';
import { TestClient } from '../support/client.js';
import { assembly, startWorld } from '../support/world.js';
import { browser, loseReply, shows } from './browser.js';

// Which run the page means, and what it says of the runs that wait for one another.

const chain = dag('chain', { schedule: '@daily', tasks: { load: job({ dependsOnPast: true }), tidy: noop() } });
const app = assembly({
  dags: [
    chain,
    dag('files', { params: { name: '' }, tasks: { load: job({ parameters: { name: '{{ params.name }}' } }) } }),
    dag('report', {
      tasks: {
        ofTask: waitForDag({ dag: 'chain', task: 'load' }),
        ofRun: waitForDag({ dag: 'chain' }),
        publish: job({ after: ['ofTask', 'ofRun'] }),
      },
    }),
    dag('behind', {
      schedule: '@daily',
      catchup: true,
      startDate: '2026-03-01',
      endDate: '2026-03-05',
      tasks: { load: job() },
    }),
  ],
});
const withoutFiles = assembly({ dags: [chain] });
const open = browser();

const date = '2026-03-01';
const FILES = '#dag=files';
const idsOf = async (world, dag) => field((await world.client.runs(dag)).runs, 'runId');
const selected = (page) => new URLSearchParams(new URL(page.url()).hash.slice(1)).get('run');

async function afterFailure(dag = 'chain') {
  const world = await startWorld(app);
  planJobs(world, () => ({ outcome: 'failed' }));
  await world.run(dag, { date });
  planJobs(world, () => ({}));
  return world;
}

test('two tabs that press Run in one second get a run each, and each opens its own', async () => {
  const world = await startWorld(app);
  const tabs = [await open(world.client, FILES), await open(world.client, FILES)];
  for (const [index, { page, button }] of tabs.entries()) {
    await button('Run').click();
    await page.getByLabel('name').fill(`tab ${index}`);
  }

  await Promise.all(tabs.map(({ confirm }) => confirm('Run')));

  const { runs } = await world.client.runs('files');
  expect(field(runs, 'logicalDate')).toEqual(Array(2).fill('2026-06-15T12:00:00Z'));
  expect(tabs.map(({ page }) => selected(page)).toSorted()).toEqual(field(runs, 'runId').toSorted());
  for (const [index, { details }] of tabs.entries()) await shows(details, `"tab ${index}"`);
});

test('a key makes one run, also after a lost reply, and the same key again offers that run', async () => {
  const world = await startWorld(app);
  planJobs(world, () => ({ outcome: 'failed' }));
  const { page, button, dialog, confirm, details } = await open(world.client, FILES);
  const runWithKey = async () => {
    await button('Run').click();
    await page.getByLabel(/^Key/).fill(' <b>a.csv ');
    await button('Run', dialog).click();
  };

  await loseReply(page, 'startRun');
  await runWithKey();
  await shows(dialog.getByRole('alert'), 'NoConnection');
  await world.seconds(60);
  await confirm('Run');
  await shows(details, 'Key\n<b>a.csv');
  expect(ledger(world)).toHaveLength(1);

  await runWithKey();
  await shows(dialog, '(<b>a.csv) already has a failed run');
  await confirm('Continue');
  await expect.poll(() => ledger(world)).toHaveLength(2);
  expect(await idsOf(world, 'files')).toEqual([selected(page)]);
});

test('runs of one date are told apart, paged through, found by id and cancelled one by one', async () => {
  const world = await startWorld(app);
  planJobs(world, forever);
  for (let key = 0; key < 12; key++) await world.start('files', { date, key: `k${key}` });
  const { runs } = await world.client.runs('files');
  const oldest = runs.at(-1);
  const { page, link, button, confirm, details } = await open(world.client, '#view=runs', {
    viewport: { width: 380, height: 900 },
  });

  await link(`files 2026-03-01 00:00 (${runs[0].key})`).click();
  await link(`Run, 2026-03-01 00:00 (${runs[0].key}): ${runs[0].state}`).focus();
  expect(await page.getByRole('link', { name: /^Run, / }).count()).toBeLessThan(12);
  for (const { key } of runs.slice(1)) {
    await page.keyboard.press('ArrowLeft');
    await expect.poll(() => page.locator('a:focus').getAttribute('aria-label')).toContain(`(${key})`);
  }
  await shows(details, oldest.runId);
  await page.getByLabel('Go to date').fill(runs[1].runId);
  await page.keyboard.press('Enter');
  await shows(details, runs[1].runId);
  await button('Cancel run').click();
  await confirm('Cancel run');
  await world.over('files', runs[1].runId);

  const cancelled = (await world.client.runs('files')).runs.filter(({ state }) => state === 'cancelled');
  expect(field(cancelled, 'key')).toEqual([runs[1].key]);
});

test('a run says which past it waits for, and a mark names every task that it lets go on', async () => {
  const world = await afterFailure();
  await world.start('chain', { date: '2026-03-02' });
  await world.start('report', { date });
  const { link, button, dialog, confirm, details } = await open(world.client, '#dag=chain');
  await shows(details, 'pending, waits for the past');
  const remedy = details.getByRole('link', { name: 'start or continue the run of chain' }).first();
  expect(await remedy.getAttribute('href')).toBe('#dag=chain&run=2026-03-01T00:00:00Z');

  await link('load, 2026-03-01 00:00: failed').click();
  await button('Mark succeeded').click();
  const named = async () => (await dialog.getByRole('listitem').allInnerTexts()).toSorted();
  await expect
    .poll(named)
    .toEqual([
      'chain / load, 2026-03-02 00:00',
      'report / ofRun, 2026-03-01 00:00',
      'report / ofTask, 2026-03-01 00:00',
    ]);
  await confirm('Mark succeeded');

  expect((await world.over('report', date)).state).toBe('succeeded');
  expect((await world.over('chain', '2026-03-02')).state).toBe('succeeded');
});

test('the run of a dag that was removed is shown, with nothing that would start it', async () => {
  const world = await afterFailure('files');
  await world.engine.deploy(withoutFiles);
  const client = new TestClient(world.engine.name, world.engine.clientConfig);
  const { page, link, details } = await open(client, `${FILES}&run=${date}`);

  await shows(details, 'load failed');
  await shows(page.getByRole('main'), 'no longer deployed');
  expect(await page.getByRole('button', { name: /^(Run|Continue|Rerun)/ }).count()).toBe(0);
  await link('load, 2026-03-01 00:00: failed').click();
  await shows(details, world.databricks.jobs[0].id);
  expect(await details.getByRole('button').allInnerTexts()).toEqual(['Mark succeeded', 'Dismiss run']);
  client.close();
});

test('a backfill says where it stopped, which failed date it leaves, and what a date still leaves out', async () => {
  const world = await startWorld(app);
  planJobs(world, () => ({ outcome: 'failed' }));
  await world.ended(
    await world.startMachine('backfill', { dag: 'chain', from: date, to: '2026-03-03', skip: ['tidy'] }),
  );
  const { page, button } = await open(world.client, '#dag=chain&view=backfill');
  const main = page.getByRole('main');
  await shows(main, 'It stopped at 2026-03-01T00:00:00Z');

  await button('New backfill').click();
  await page.getByLabel(/^From/).fill(date);
  await page.getByLabel(/^To/).fill('2026-03-03');
  await button('Preview').click();
  await shows(main, 'already exists: left failed or cancelled');
  await page.getByLabel('Dates that have a run').selectOption('failed');
  await button('Preview').click();
  await shows(main, 'to continue: still leaves out tidy');
});

test('Resume counts the runs that it would catch up, and starts only those from the date that was counted', async () => {
  const world = await startWorld(app, { schedules: 'all' });
  const { page, button, dialog, confirm } = await open(world.client, '#dag=behind');

  await button('Resume').click();
  await shows(dialog, 'This starts 5 runs');
  await page.getByLabel(/^From/).fill('2026-02-30');
  await button('Count the runs').click();
  await shows(dialog.getByRole('alert'), '2026-02-30');
  await page.getByLabel(/^From/).fill('2026-03-04');
  await button('Count the runs').click();
  await shows(dialog, 'This starts 2 runs');
  expect(await world.client.dag('behind')).toMatchObject({ paused: true, recent: [] });
  await confirm('Resume');
  await world.seconds(600);

  expect(field(ledger(world), 'date')).toEqual(['2026-03-04T00:00:00Z', '2026-03-05T00:00:00Z']);
});

test('the link to a run that its schedule skipped leads to a start of that very date', async () => {
  const world = await startWorld(app);
  await world.run('report', { date: '2026-03-01' });
  const { page, link, button, details, confirm } = await open(world.client, '#dag=report&task=ofRun');

  await link('start or continue the run of chain').click();
  await shows(details, 'This date has no run yet.');
  await button('Run').click();
  expect(await page.getByLabel('Logical date').inputValue()).toBe('2026-03-01 00:00');
  await button('Back').click();
  await button('Run this date').click();
  await confirm('Run');

  expect(field((await world.client.runs('chain')).runs, 'runId')).toEqual(['2026-03-01T00:00:00Z']);
  await shows(details, 'by a person');
  await button('Run').click();
  expect(await page.getByLabel('Logical date').inputValue(), 'once the date has its run').toBe('');
});

test("a stopped backfill's link fills the form that finishes it", async () => {
  const world = await startWorld(app);
  planJobs(world, () => ({ outcome: 'failed' }));
  const request = { dag: 'chain', from: '2026-03-01', to: '2026-03-03', skip: ['tidy'] };
  await world.ended(await world.startMachine('backfill', request));
  planJobs(world, () => ({}));
  const { page, link, button } = await open(world.client, '#dag=chain&view=backfill');

  await link('backfill the failed dates').click();
  await button('Close the form').click();
  await link('backfill the failed dates').click();

  const fields = [/^From/, /^To/, 'Dates that have a run'].map((label) => page.getByLabel(label).inputValue());
  expect(await Promise.all(fields)).toEqual(['2026-03-01 00:00', '2026-03-03 00:00', 'failed']);
  expect(await page.getByLabel('tidy').isChecked()).toBe(true);
  expect(await page.getByRole('region', { name: 'Backfill', exact: true }).innerText()).not.toContain('--');
  await button('Preview').click();
  await page.getByRole('heading', { name: /^Preview/ }).waitFor();
});

test('a task that is no longer deployed offers to continue its run, and no retry', async () => {
  const world = await startWorld(app);
  planJobs(world, () => ({ outcome: 'failed' }));
  await world.run('files', { date: '2026-03-01' });
  await world.engine.deploy(assembly({ dags: [dag('files', { tasks: { load2: job() } })] }));
  // A client remembers the deployed dags for a minute.
  const client = new TestClient(world.engine.name, world.engine.clientConfig);
  const { button, details } = await open(client, '#dag=files&task=load');

  await shows(details, 'No longer deployed');

  expect([await button('Retry task').count(), await button('Continue run').count()]).toEqual([0, 1]);
});
