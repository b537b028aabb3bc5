import { expect, onTestFinished, test } from 'vitest';
import { dag } from '../../lib/index.js';
import { HOUR } from '../../lib/model/time/time.js';
import { job, ledger, planJobs } from '../e2e/jobs.js';
import { browser, shows } from './browser.js';
import { openHosted } from './hosting.js';

// The hosted page in Chromium: through the synthesized function, and a real provider.

const open = browser();
const date = '2026-03-01';

async function withFailedRun() {
  const hosted = await openHosted({ dags: [dag('orders', { schedule: '@daily', tasks: { load: job() } })] });
  onTestFinished(() => hosted.close());
  planJobs(hosted.world, () => ({ outcome: 'failed' }));
  await hosted.world.run('orders', { date });
  return hosted;
}

async function signInAs(page, account) {
  await page.getByLabel('Account').fill(account);
  await page.keyboard.press('Enter');
}

test("an operator follows an alert's link through the sign-in and retries, and a viewer sees who did", async () => {
  const hosted = await withFailedRun();
  const { hash } = new URL(hosted.world.alerts()[0].link);
  const operator = await open(hosted, hash, { viewport: { width: 390, height: 800 } });

  await signInAs(operator.page, 'operator');
  await shows(operator.details, 'Attempt 1 failed');
  await operator.button('Retry task').click();
  await shows(operator.dialog, 'These tasks start a new job:');
  await operator.confirm('Retry task');
  await hosted.world.over('orders', date);
  expect(ledger(hosted.world)).toHaveLength(2);

  const viewer = await open(hosted, '#dag=orders');
  await signInAs(viewer.page, 'viewer');
  await shows(viewer.details, 'operator@example.com retried load');
  await shows(viewer.page.getByRole('banner'), 'read only');
  expect(await viewer.page.getByRole('button').allInnerTexts()).toEqual(['Sign out', 'Older', 'Newer', 'Latest']);
  await viewer.button('Sign out').click();
  await shows(viewer.page.locator('body'), 'You have signed out.');
  expect((await viewer.page.context().cookies()).filter(({ name }) => name.includes('relatch-session'))).toEqual([]);
  const asked = viewer.page.waitForRequest(/prompt=login/);
  await viewer.page.goBack({ waitUntil: 'commit' });
  await asked;
});

test('a stranger and an unverified address see nothing, and the right account then gets to the view', async () => {
  const hosted = await withFailedRun();
  const stranger = await open(hosted);
  await signInAs(stranger.page, 'stranger');
  await shows(stranger.page.locator('body'), 'stranger@example.org, who is not among');
  const { page, link, details } = await open(hosted, '#dag=orders&task=load');

  await signInAs(page, 'unverified');
  await shows(page.locator('body'), 'operator@example.com (unverified');
  await page.context().clearCookies({ name: /^_session/ });
  await link('Use another account').click();
  await signInAs(page, 'member');

  await shows(details, 'Retry task');
});

test('an expired or altered cookie reads no more, and signing in again returns to the view', async () => {
  const hosted = await withFailedRun();
  const { page, link, details } = await open(hosted, '#dag=orders&task=load');
  await signInAs(page, 'viewer');
  await shows(details, 'Attempt 1 failed');
  const session = async () => (await page.context().cookies()).find(({ name }) => name.endsWith('relatch-session'));
  const spoilers = [
    () => hosted.world.clock.advance(8 * HOUR),
    async () => {
      const cookie = await session();
      await page.context().addCookies([{ ...cookie, value: cookie.value.replace('.e', '.f') }]);
    },
  ];
  expect(await session()).toMatchObject({ httpOnly: true, secure: true, sameSite: 'Lax' });

  for (const spoil of spoilers) {
    await spoil();
    await shows(page.getByRole('alert'), 'SignedOut');
    await link('Sign in again').click();
    await expect.poll(() => page.getByRole('alert').count()).toBe(0);
    await shows(details, 'Attempt 1 failed');
  }
});

test("a page of another origin cannot act with an operator's cookie, nor choose where a sign-in ends", async () => {
  const hosted = await withFailedRun();
  const { page } = await open(hosted, `sign-in?to=${hosted.issuer}/elsewhere`);
  await signInAs(page, 'operator');
  await shows(page.getByRole('main'), 'Needs attention');
  expect(page.url()).toBe(hosted.url);
  const call = `${hosted.url}api/pause${new URL(await page.locator('script').evaluate(({ src }) => src)).search}`;

  // The provider has the same host, so the browser sends the cookie from there too.
  await page.goto(`${hosted.issuer}/.well-known/openid-configuration`);
  await page.setContent(`<form method="post" enctype="text/plain" action="${call}"><button>Go</button></form>`);
  await page.getByRole('button', { name: 'Go' }).click();

  await shows(page.locator('body'), 'WrongOrigin');
  expect((await hosted.world.client.dag('orders')).paused).toBe(false);
});
