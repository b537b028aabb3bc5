import { afterAll, beforeAll, expect, test } from 'vitest';
import { awsEvent, dag } from '../../lib/index.js';
import { HOUR } from '../../lib/model/time/time.js';
import { OPERATIONS } from '../../lib/operations/table.js';
import { job, planJobs } from '../e2e/jobs.js';
import { rawTable } from '../support/items.js';
import { CLIENT, LISTS, openHosted } from './hosting.js';

// The hosted page's function, over HTTP. Closing the world checks its calls against its role.

const startOn = [awsEvent({ pattern: { source: ['shop'] }, key: '{{ event.detail.id }}' })];
const dags = [dag('orders', { schedule: '@daily', startOn, tasks: { load: job() } })];
let hosted: Awaited<ReturnType<typeof openHosted>>;
const people = {};

beforeAll(async () => {
  hosted = await openHosted({ dags, webhooks: true });
  for (const name of ['operator', 'viewer', 'member', 'stranger', 'unverified'])
    people[name] = await hosted.signIn(name);
});
afterAll(() => hosted.close());

const run = { dag: 'orders', date: '2026-03-01' };
const errorOf = async (name, as, input = run) => (await hosted.call(name, input, as)).body?.error?.name;

function withClaims({ cookie, token }, change) {
  const [header, payload, signature] = cookie.split('.');
  const claims = { ...JSON.parse(Buffer.from(payload, 'base64url')), ...change };
  return { token, cookie: [header, Buffer.from(JSON.stringify(claims)).toString('base64url'), signature].join('.') };
}

test('no operation is reached without a sign-in, the origin, the token and its right', async () => {
  const { operator, viewer, stranger, unverified } = people;
  const turnedAway = [
    [{}, 'SignedOut'],
    [stranger, 'SignedOut'],
    [unverified, 'SignedOut'],
    [withClaims(viewer, { entries: ['operator@example.com'] }), 'SignedOut'],
    [{ ...operator, origin: 'https://example.test' }, 'WrongOrigin'],
    [{ ...operator, origin: '' }, 'WrongOrigin'],
    [{ ...operator, token: viewer.token }, 'WrongToken'],
    [{ ...operator, method: 'GET' }, 'WrongMethod'],
  ];
  const before = await rawTable(hosted.world.engine).items();

  for (const [name, { right }] of Object.entries(OPERATIONS)) {
    const errors = await Promise.all(turnedAway.map(([as]) => errorOf(name, as)));
    expect(errors, name).toEqual(turnedAway.map(([, error]) => error));
    // No operation takes this key, so one that is reached refuses it and does nothing.
    const reached = (as) => errorOf(name, as, { unknown: true });
    expect(await reached(viewer), name).toBe(right === 'read' ? 'InvalidInput' : 'NotAnOperator');
    expect(await reached(operator), name).toBe('InvalidInput');
  }

  expect(await rawTable(hosted.world.engine).items()).toEqual(before);
});

test('a stranger and an unverified address are told why they are not let in, and get none of the page', async () => {
  const { stranger, unverified } = people;

  expect([stranger.reply.status, unverified.reply.status]).toEqual([403, 403]);
  expect(await stranger.reply.text()).toContain('stranger@example.org, who is not among');
  expect(await unverified.reply.text()).toContain('operator@example.com (unverified');
  for (const path of ['', 'main.js', 'main.css']) {
    expect((await fetch(hosted.url + path, { headers: { cookie: stranger.cookie } })).status).toBe(401);
  }
});

test.each(['https://example.test/', '//example.test', '/\\example.test', '#a\r\nlocation: https://example.test'])(
  'a sign-in that asks to return to %j ends on the page',
  async (to) => {
    expect((await hosted.signIn('viewer', to)).reply.headers.get('location')).toBe(hosted.url);
  },
);

test('a return from the provider counts only in the browser that began it', async () => {
  const replayed = await fetch(people.operator.reply.url, { redirect: 'manual' });

  expect([replayed.status, replayed.headers.getSetCookie()]).toEqual([400, []]);
});

test('every action is stored with who did it, once, and a refused one is not', async () => {
  const { world, call } = hosted;
  planJobs(world, () => ({ outcome: 'failed' }));
  world.engine.putEvent({ source: 'shop', detailType: 'Paid', detail: {} });
  await world.seconds(0);
  const [kept] = (await world.client.call('keptEvents', { dag: 'orders' })).events;
  const range = { dag: 'orders', from: '2026-04-01', to: '2026-04-02', paused: true };
  const settled = async (name, input, as = people.operator) => {
    const { status } = await call(name, input, as);
    await world.seconds(60);
    return status;
  };
  const ofRun = {
    startRun: { ...run, requestId: 'start' },
    retry: { ...run, task: 'load', requestId: 'retry' },
    cancel: run,
    mark: { ...run, task: 'load', state: 'failed' },
    dismiss: { ...run, note: 'The shop was closed' },
  };
  const ofDag = {
    pause: { dag: 'orders' },
    resume: { dag: 'orders' },
    createBackfill: range,
    changeBackfill: { dag: 'orders', action: 'cancel' },
    giveEvent: { dag: 'orders', event: { source: 'shop', detail: { id: 1 } } },
    settleEvent: { dag: 'orders', action: 'discard', id: kept.id },
  };
  // These change no run, dag or backfill that would not have changed by itself.
  const unrecorded = {
    webhooks: {},
    checkCredentials: {},
    sweep: {},
    reviveRun: { dag: 'orders', runId: `${run.date}T00:00:00Z` },
  };
  const all = { ...ofRun, ...ofDag, ...unrecorded };
  const actions = Object.keys(OPERATIONS).filter((name) => OPERATIONS[name].right === 'operate');
  expect(Object.keys(all).toSorted()).toEqual(actions.toSorted());

  for (const [name, input] of Object.entries(all)) {
    for (let times = input.requestId ? 2 : 1; times > 0; times--) expect(await settled(name, input), name).toBe(200);
  }
  expect(await settled('retry', { ...run, task: 'typo' })).toBe(400);
  expect(await settled('resume', { dag: 'orders', dryRun: true })).toBe(200);
  expect(await settled('startRun', { ...run, rerun: true }, people.member)).toBe(200);

  const listed = async (input) =>
    (await call('history', input, people.viewer)).body.map(({ by, operation }) => `${by} ${operation}`).toReversed();
  const byOperator = (inputs) => Object.keys(inputs).map((name) => `operator@example.com ${name}`);
  expect(await listed(run)).toEqual([...byOperator(ofRun), 'member@example.org startRun']);
  expect(await listed({ dag: 'orders' })).toEqual(byOperator(ofDag));
  for (const name of ['overview', 'findRuns']) expect((await call(name, {}, people.viewer)).status).toBe(200);
});

test("a start's input that is copied in the console does not name who first sent it", async () => {
  const { world, call } = hosted;
  const { input } = world.engine.executions().findLast(({ input }) => input.includes('member@example.org'));
  const before = (await call('history', run, people.viewer)).body;

  await world.ended(await world.start('orders', JSON.parse(input)));

  expect((await call('history', run, people.viewer)).body).toEqual(before);
});

test('an alert links to its failed task, on the topic and in e-mail', () => {
  const link = `${hosted.url}#dag=orders&run=2026-03-01T00:00:00Z&task=load`;

  expect(hosted.world.alerts().slice(0, 2)).toMatchObject([
    { event: 'events_held', link: `${hosted.url}#dag=orders` },
    { event: 'run_failed', link },
  ]);
  expect(hosted.world.engine.messages[1].email).toContain(`Open in Relatch: ${link}\n`);
});

test("the log has each sign-in, and neither the client's secret nor a cookie", () => {
  const log = hosted.world.engine.logs.map(({ line }) => line).join('\n');

  expect(log).toMatch(/Sign-in refused.*stranger@example.org/);
  for (const secret of [CLIENT.clientSecret, people.operator.cookie.split('.')[2]]) expect(log).not.toContain(secret);
});

test('a deployment takes a right away from a cookie that has it', async () => {
  await hosted.deploy({ viewers: ['operator@example.com'] });

  const pause = { dag: 'orders' };
  expect(await errorOf('pause', people.operator, pause)).toBe('NotAnOperator');
  for (const name of ['viewer', 'member']) expect(await errorOf('dag', people[name], pause)).toBe('SignedOut');
  await hosted.deploy(LISTS);
});

test('a cookie lasts eight hours', async () => {
  await hosted.world.clock.advance(7 * HOUR);
  expect(await errorOf('site', people.operator, {})).toBeUndefined();

  await hosted.world.clock.advance(HOUR);

  expect(await errorOf('site', people.operator, {})).toBe('SignedOut');
});

test('a sign-in with a wrong secret says that it failed, and the log says why', async () => {
  hosted.world.credentials.web = { ...CLIENT, clientSecret: 'another' };
  await hosted.world.seconds(301);

  const { reply } = await hosted.signIn('operator');

  expect([reply.status, await reply.text()]).toEqual([502, expect.stringContaining('The sign-in failed')]);
  expect(hosted.world.engine.logs.at(-1).line).toContain('invalid_client');
});
