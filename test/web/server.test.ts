import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { request } from 'node:http';
import { text } from 'node:stream/consumers';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { dag, databricksRunNow } from '../../lib/index.js';
import { serveWeb, type WebPage } from '../../lib/web/server.js';
import { assembly, openWorld } from '../support/world.js';

const app = assembly({
  dags: [dag('orders', { schedule: '@daily', tasks: { score: databricksRunNow({ job: '1' }) } })],
});
let world: Awaited<ReturnType<typeof openWorld>>;
let server: WebPage;

beforeAll(async () => {
  world = await openWorld(app);
  server = await serveWeb({ client: world.client });
});
afterAll(async () => {
  await server.close();
  await world.close();
});

/** Not `fetch`, which chooses the Host header itself. */
async function send(path, { body, headers, method = body === undefined ? 'GET' : 'POST', query } = {}) {
  const { port, search } = new URL(server.url);
  const sent = request({ host: '127.0.0.1', port, path: path + (query ?? search), method, headers, agent: false });
  const [reply] = await once(sent.end(typeof body === 'object' ? JSON.stringify(body) : body), 'response');
  return { status: reply.statusCode, headers: reply.headers, text: await text(reply) };
}

const PAUSE = { dag: 'orders' };

test('the printed address serves the page, with a strict policy and no Referer', async () => {
  const page = await send('/');

  expect(server.url).toMatch(/^http:\/\/127\.0\.0\.1:\d+\/\?token=[0-9a-f]{48}$/);
  expect(page).toMatchObject({
    status: 200,
    headers: { 'referrer-policy': 'no-referrer', 'cache-control': 'no-store' },
  });
  expect(page.headers['content-security-policy']).toMatch(/default-src 'none'.*frame-ancestors 'none'/);
  expect(page.headers['content-security-policy']).not.toContain('unsafe');
  const files = [...page.text.matchAll(/(?:src|href)="(\/[^"]+)"/g)].map(([, path]) => send(path, { query: '' }));
  expect((await Promise.all(files)).map(({ status }) => status)).toEqual([200, 200]);
});

test.each([
  ['no token', { query: '' }, 'WrongToken'],
  ['a wrong token', { query: `?token=${'0'.repeat(48)}` }, 'WrongToken'],
  ['a token of as many characters but more bytes', { query: `?token=${'%C3%A9'.repeat(48)}` }, 'WrongToken'],
  ['another Host', { headers: { host: 'example.test' } }, 'WrongHost'],
  ['a Host that only begins like ours', { headers: { host: 'localhost.example.test' } }, 'WrongHost'],
  ['another Origin', { headers: { origin: 'https://example.test' } }, 'WrongOrigin'],
  ['the Origin of another local port', { headers: { origin: 'http://127.0.0.1:1' } }, 'WrongOrigin'],
  ['a hidden Origin', { headers: { origin: 'null' } }, 'WrongOrigin'],
])('a request with %s reads nothing and changes nothing', async (_, options, name) => {
  const [page, call] = [await send('/', options), await send('/api/pause', { ...options, body: PAUSE })];

  expect([page.status, call.status, JSON.parse(call.text).error.name]).toEqual([403, 403, name]);
  expect(page.text + call.text).not.toContain(new URL(server.url).searchParams.get('token'));
  expect((await world.client.dag('orders')).paused).toBe(false);
});

test('the page works as localhost and through a forwarded port', async () => {
  const headers = { host: 'localhost:9000', origin: 'http://localhost:9000' };

  const reply = await send('/api/site', { headers, body: {} });

  expect(JSON.parse(reply.text)).toEqual({
    name: 'relatch',
    readsOnly: false,
    dags: [{ id: 'orders', tags: [], timeZone: 'UTC' }],
    region: world.engine.region,
    embedded: true,
    schedules: true,
    standIns: false,
  });
});

test("another start's token is worth nothing", async () => {
  const other = await serveWeb({ client: world.client });
  onTestFinished(() => other.close());

  expect((await send('/', { query: new URL(other.url).search })).status).toBe(403);
});

test('a port that is in use is reported as that', async () => {
  const port = Number(new URL(server.url).port);

  await expect(serveWeb({ client: world.client, port })).rejects.toMatchObject({ code: 'EADDRINUSE' });
});

test.each([
  ['/api/pause', '{"dag":', 400, 'not JSON'],
  ['/api/pause', 'null', 400, 'expected object'],
  ['/api/resume', { dag: 'orders', dryRun: 'yes' }, 400, 'dryRun'],
  ['/api/pause', { ...PAUSE, pasued: true }, 400, 'the keys are dag'],
  ['/api/pause', undefined, 405, 'POST'],
  ['/api/runs', { dag: 'orders', limit: 1e6 }, 400, 'limit'],
  ['/api/dag', { dag: 'ordres' }, 400, 'The dags are orders'],
  ['/api/findDate', { dag: 'orders', date: '2026-02-30' }, 400, '2026-02-30'],
  ['/api/dag', { dag: 'x'.repeat(300_000) }, 413, 'at most'],
  ['/api/constructor', {}, 404, 'no such call'],
  ['/../package.json', undefined, 404, 'no such page'],
  ['//', undefined, 404, 'no such page'],
])('bad request %# to %s is answered with its cause', async (path, body, status, cause) => {
  expect(await send(path, { body })).toMatchObject({ status, text: expect.stringContaining(cause) });
});

test('a backfill that is sent twice is created once, and another is a conflict', async () => {
  const body = { dag: 'orders', from: '2026-03-01', to: '2026-03-02', paused: true, requestId: randomUUID() };

  const [first, again] = [await send('/api/createBackfill', { body }), await send('/api/createBackfill', { body })];
  const other = await send('/api/createBackfill', { body: { ...body, requestId: randomUUID() } });

  expect(JSON.parse(first.text)).toMatchObject({ state: 'paused', total: 2 });
  expect(again.text).toBe(first.text);
  expect(other).toMatchObject({ status: 409, text: expect.stringContaining('AlreadyRunningBackfill') });
});
