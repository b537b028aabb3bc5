import type { Browser } from 'playwright-core';
import { afterAll, beforeAll, expect, onTestFinished } from 'vitest';
import { serveWeb } from '../../lib/web/server.js';
import { launchChromium } from './chromium.js';

/** One Chromium for a test file. Call it at the top level; it gives the function that opens the page in a test. */
export function browser() {
  let chrome: Browser;
  beforeAll(async () => {
    chrome = await launchChromium();
  });
  afterAll(() => chrome?.close());

  /** The test fails if the page throws, breaks its content policy or asks anything of another host. `client` may be a hosted page. */
  return async function open(client, fragment = '', { schedules, standIns, ...options } = {}) {
    const server = client.issuer ? { url: client.url, close() {} } : await serveWeb({ client, schedules, standIns });
    const context = await chrome.newContext({ viewport: { width: 1440, height: 900 }, ...options });
    const page = await context.newPage();
    const faults = [];
    page.on('pageerror', (error) => faults.push(error.message));
    page.on('console', (line) => /Content Security|Trusted/.test(line.text()) && faults.push(line.text()));
    page.on('request', (request) => {
      if (![new URL(server.url).origin, client.issuer].includes(new URL(request.url()).origin))
        faults.push(request.url());
    });
    onTestFinished(async () => {
      await context.close();
      await server.close();
      expect(faults).toEqual([]);
    });
    await page.goto(server.url + fragment);

    const dialog = page.getByRole('dialog').last();
    const button = (name, within = page) => within.getByRole('button', { name, exact: true });
    return {
      page,
      server,
      dialog,
      button,
      details: page.getByRole('region', { name: 'Details' }),
      link: (name) => page.getByRole('link', { name, exact: true }),
      /** Presses a dialog's button and waits until its work is done. */
      async confirm(name) {
        await button(name, dialog).click();
        await dialog.waitFor({ state: 'detached' });
      },
    };
  };
}

/** Waits until the element's text has this in it. */
export function shows(locator, text) {
  return expect.poll(async () => (await locator.allInnerTexts()).join('\n')).toContain(text);
}

export function focused(page) {
  return page.evaluate(() => document.activeElement.ariaLabel ?? document.activeElement.textContent);
}

/** The next call of this name is carried out, and its reply never reaches the page. */
export function loseReply(page, name) {
  return page.route(`**/api/${name}?*`, (route) => route.fetch().then(() => route.abort()), { times: 1 });
}

/** Waits until the middle of the element is in the window, with nothing over it. */
export function inView(locator) {
  const isSeen = (element) => {
    const { x, y, width, height } = element.getBoundingClientRect();
    return element.contains(document.elementFromPoint(x + width / 2, y + height / 2));
  };
  return expect.poll(() => locator.evaluate(isSeen)).toBe(true);
}
