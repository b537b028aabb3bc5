import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { dag, runCode } from '../../lib/index.js';
import { openStack } from '../../lib/testing/stack.js';
import { scratchFolder } from '../cli/support/command.js';
import { assembly } from '../support/world.js';
import { browser, shows } from './browser.js';

const work = runCode({
  entry: new URL('./prints.mjs', import.meta.url),
  input: { gate: '{{ params.gate }}' },
  retries: 1,
  retryDelaySeconds: 0,
});
const each = runCode({ entry: new URL('./prints.mjs', import.meta.url), input: { gate: '' }, forEach: ['a', 'b'] });
const assemblyDir = assembly({
  dags: [dag('prints', { params: { gate: '' }, tasks: { work } }), dag('mapped', { tasks: { each } })],
});
const open = browser();

test("a running task's log is followed from its end, its pages turn, and each attempt has its own", async () => {
  const { client, close } = await openStack({ assemblyDir });
  onTestFinished(close);
  const gate = join(scratchFolder(), 'gate');
  await client.call('startRun', { dag: 'prints', date: '2026-03-01', params: { gate } });
  const { page, button } = await open(client, '#dag=prints&task=work');
  const log = page.getByRole('region', { name: 'Log' });

  await shows(log, 'line 5000 <b>');
  expect((await log.innerText()).split('\n').length).toBeLessThan(2100);
  writeFileSync(gate, '');
  await shows(log, 'after the gate');

  await button('Start', log).click();
  await shows(log, 'line 1 <b>');
  await button('Later', log).click();
  await shows(log, 'line 501 <b>');
  expect(await log.innerText()).not.toContain('line 1 <b>');
  await button('Earlier', log).click();
  await shows(log, 'line 1 <b>');

  await button('Earlier', log).click();
  await expect.poll(() => button('Earlier', log).isDisabled()).toBe(true);
  await shows(log, 'line 1 <b>');

  await page.getByLabel('Attempt', { exact: true }).selectOption('1');
  await shows(log, 'The first attempt fails');
});

test('an item has its own log', async () => {
  const { client, close } = await openStack({ assemblyDir });
  onTestFinished(close);
  await client.call('startRun', { dag: 'mapped', date: '2026-03-01' });
  const { page, link } = await open(client, '#dag=mapped&task=each');

  await link('each[1]: failed').click();

  await shows(page.getByRole('region', { name: 'Log' }), 'The first attempt fails');
});
