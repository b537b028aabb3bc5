import { readFileSync } from 'node:fs';
import { expect, onTestFinished, test } from 'vitest';
import { dag, pagerDuty, slack } from '../../lib/index.js';
import { publicationOf } from '../../lib/runtime/aws/topic.js';
import { PagerDutyStandIn, SlackStandIn } from '../../lib/testing/index.js';
import { assembly, startWorld } from '../support/world.js';
import { field, forever, job, ledger, planJobs } from './jobs.js';

const date = '2026-03-01';
const instant = '2026-03-01T00:00:00Z';
const ALL = ['run_failed', 'task_failed', 'retry', 'recovered'];
const late = { alertOn: ['late'], lateAfterSeconds: 1200 };

const app = assembly({
  notify: [slack(), pagerDuty()],
  dags: [
    dag('plain', { maxActiveRuns: 30, tasks: { only: job({ retries: 1, retryDelaySeconds: 1 }) } }),
    dag('loud', { alertOn: ALL, tasks: { quick: job({ retries: 1, retryDelaySeconds: 30 }), slow: job() } }),
    dag('slow', { schedule: '0 0 * * *', tasks: { only: job({ pollSeconds: 600 }) } }),
    dag('quiet', { notify: [], tasks: { only: job() } }),
  ],
});
const lateApp = assembly({
  notify: [pagerDuty()],
  dags: [
    dag('daily', { ...late, schedule: '30 12 * * *', tasks: { only: job({ pollSeconds: 300 }) } }),
    dag('plain', { notify: [pagerDuty({ credentials: 'other' })], tasks: { only: job() } }),
  ],
});

async function start(folder = app, options = {}) {
  const world = await startWorld(folder, { schedules: 'sweep', ...options });
  const now = () => world.clock.now();
  const [channel, pager] = await Promise.all([SlackStandIn.start({ now }), PagerDutyStandIn.start({ now })]);
  onTestFinished(async () => void (await Promise.all([channel.close(), pager.close()])));
  Object.assign(world.credentials, { slack: channel.credentials, pagerduty: pager.credentials });
  planJobs(world, failing);
  return { world, channel, pager };
}

const failing = () => ({ outcome: 'failed' });
const succeeding = () => ({});
const texts = (channel, type) =>
  channel.messages.flatMap(({ blocks }) =>
    blocks.filter(({ text }) => text.type === type).map(({ text }) => text.text),
  );
const headlines = (channel) =>
  texts(channel, 'mrkdwn').flatMap((text) => /^\*Relatch: (.*?)( for \S+)?\*$/.exec(text)?.[1] ?? []);
const undelivered = (world) => world.engine.logs.filter(({ line }) => line.includes('AlertsUndelivered'));

test('a failed run reaches the topic, e-mail, Slack and PagerDuty, and its success resolves the page', {
  tags: 'long',
}, async () => {
  const { world, channel, pager } = await start();
  const { jobId, url, error } = (await world.run('plain', { date })).tasks.only;
  await world.seconds(5);

  const command = `relatch --name relatch run plain --date ${instant}`;
  const [{ attributes, email }, ...more] = world.engine.messages;
  expect([attributes, more]).toEqual([{ event: 'run_failed', name: 'relatch', dag: 'plain' }, []]);
  const why = `Task only (job ${jobId}): ${error.name}: ${error.message}`;
  const subject = `Relatch: plain failed for ${instant}`;
  expect(email).toBe(`${subject}\n\n${why}\n\nJob of only: ${url}\n\nTo continue the run: ${command}`);
  expect(texts(channel, 'plain_text')).toEqual([why]);
  expect(texts(channel, 'mrkdwn')).toEqual([
    `*${subject}*`,
    `<${url}|Job of only>\nTo continue the run: \`${command}\``,
  ]);
  const payload = { summary: subject, custom_details: { details: why, 'To continue the run': command } };
  expect(pager.alerts).toMatchObject([{ state: 'triggered', triggers: [{ payload, links: [{ href: url }] }] }]);

  planJobs(world, succeeding);
  await world.run('plain', { date });
  await world.run('plain', { date: '2026-03-02' });
  await world.seconds(600);
  expect([field(pager.alerts, 'state'), pager.count()]).toEqual([['resolved'], 2]);
  expect([channel.messages.length, world.alerts().length]).toEqual([1, 1]);
});

test('a retry and a failed task are told at once, while another task runs on', async () => {
  const { world, channel, pager } = await start();
  planJobs(world, ({ task }) => (task === 'slow' ? forever() : failing()));
  await world.start('loud', { date });
  await world.seconds(100);

  expect(world.alerts()).toMatchObject([
    {
      event: 'retry',
      retry: { number: 1, of: 1 },
      tasks: [{ task: 'quick', jobId: ledger(world, { task: 'quick' })[0].id }],
    },
    { event: 'task_failed', state: 'running', continueWith: `relatch --name relatch retry loud ${instant} quick` },
  ]);
  expect(headlines(channel)).toEqual(['loud.quick will retry', 'loud.quick failed']);

  planJobs(world, succeeding);
  await world.start('loud', { action: 'retry', date, task: 'quick' });
  world.databricks.finish(ledger(world, { task: 'slow' })[0].id);
  expect((await world.over('loud', date)).state).toBe('succeeded');
  await world.seconds(5);
  expect([field(pager.alerts, 'state'), world.alerts().length]).toEqual([['resolved'], 2]);
});

test('a page for a retry is resolved when the next job succeeds', async () => {
  const { world, pager } = await start();
  planJobs(world, ({ task }) => (task === 'quick' && ledger(world, { task }).length === 0 ? failing() : {}));
  await world.run('loud', { date });
  await world.seconds(5);

  expect([field(world.alerts(), 'event'), field(pager.alerts, 'state')]).toEqual([['retry'], ['resolved']]);
});

test.each([
  ['another start', (world) => world.run('loud', { date })],
  ['a retry', (world) => world.run('loud', { action: 'retry', date, task: 'slow' })],
  ['a mark', (world) => world.run('loud', { action: 'mark', date, task: 'slow', state: 'succeeded' })],
])('a failed run that %s mends has recovered, once', async (_, mend) => {
  const { world, channel, pager } = await start();
  planJobs(world, ({ task }) => (task === 'slow' ? failing() : {}));
  await world.run('loud', { date });
  planJobs(world, succeeding);
  await mend(world);
  await world.run('loud', { date, rerun: true });
  await world.seconds(10);

  expect(field(world.alerts(), 'event')).toEqual(['task_failed', 'run_failed', 'recovered']);
  expect([headlines(channel).at(-1), field(pager.alerts, 'state')]).toEqual(['loud recovered', ['resolved']]);
});

test("a cancel alerts nobody, and a dag's own notify replaces the construct's", async () => {
  const { world, channel, pager } = await start();
  await world.run('quiet', { date });
  planJobs(world, forever);
  await world.stop(await world.start('loud', { date }));
  await world.over('loud', date);
  await world.seconds(600);

  expect([field(world.alerts(), 'dag'), channel.count(), pager.count()]).toEqual([['quiet'], 0, 0]);
});

test("a vendor's text is neither a mention nor a link, and fits however long it is", async () => {
  const { world, channel, pager } = await start();
  const error = `<!channel> @here <https://example.com|click> ${'<&😀'.repeat(900)}`;
  planJobs(world, () => ({ outcome: 'failed', error }));
  await world.run('plain', { date });
  await world.seconds(5);

  const [details] = texts(channel, 'plain_text');
  expect(details).toContain('&lt;!channel&gt; @here &lt;https://example.com|click&gt;');
  expect(details).not.toMatch(/[<>]|&(?!amp;|lt;|gt;)|\p{Surrogate}/u);
  const elsewhere = [
    channel.messages[0].text,
    ...texts(channel, 'mrkdwn'),
    pager.alerts[0].triggers[0].payload.summary,
  ];
  expect(elsewhere.join()).not.toMatch(/channel|here|example/);
});

test('a revoked webhook loses nothing, holds up nothing, fails each sweep period and is never logged', async () => {
  const { world, channel, pager } = await start();
  const secretPath = new URL(channel.credentials.url).pathname;
  channel.revoke();
  await world.run('plain', { date });
  await world.seconds(1000);

  expect([world.alerts().length, pager.alerts.length, channel.messages]).toEqual([1, 1, []]);
  const periods = new Set(undelivered(world).map(({ time }) => Math.floor(time / 300_000)));
  expect(periods.size).toBe(4);
  const { error } = (await world.client.checkCredentials()).find(({ connector }) => connector === 'slack');
  expect(error.message).toContain('404 no_service');

  channel.fault('post', { kind: 'status', status: 502, body: `No route to ${secretPath}` });
  world.credentials.slack = channel.credentials.url;
  await world.seconds(900);
  expect(headlines(channel)).toEqual(['plain failed']);
  expect(JSON.stringify(world.engine.logs)).not.toContain(secretPath);
  expect(field(await world.client.checkCredentials(), 'error')).toEqual([null, null, null]);
});

/** Has a stand-in answer for itself each post that `answer` gives no reply to, and gives all posts. */
function answering(standIn, answer) {
  const [posts, route] = [[], standIn.route.bind(standIn)];
  standIn.route = (request) => {
    posts.push(request.body);
    const reply = answer(JSON.stringify(request.body));
    return reply ? { operation: 'post', handle: () => reply } : route(request);
  };
  return posts;
}

test.each([[{ status: 204 }], [{ status: 200, body: { success: true } }]])(
  'a compatible chat server that answers %j gets each alert once, all of it in the text',
  async (reply) => {
    const { world, channel } = await start();
    world.credentials.slack = `${channel.url}/hooks/abc`;
    const posts = answering(channel, () => reply);
    planJobs(world, () => ({ outcome: 'failed', error: `No table \`\`\` @all <!channel> ${'x'.repeat(3000)}` }));
    const { url } = (await world.run('plain', { date })).tasks.only;
    await world.run('plain', { date: '2026-03-02' });
    await world.seconds(700);

    expect([posts.length, undelivered(world)]).toEqual([2, []]);
    const [{ text }] = posts;
    for (const part of [`plain failed for ${instant}`, 'No table', url, 'relatch --name relatch run plain']) {
      expect(text).toContain(part);
    }
    expect([text.length <= 2000, text.match(/```/g).length, /@all|<!/.test(text)]).toEqual([true, 2, false]);
  },
);

test.each([
  ['a sign-in page', '<!DOCTYPE html><title>Sign in</title>'],
  ['a refusal', { success: false }],
])('a chat server that answers 200 with %s has not been told', async (_, body) => {
  const { world, channel } = await start();
  const posts = answering(channel, () => posts.length === 1 && { status: 200, body });
  await world.run('plain', { date });
  await world.seconds(400);

  expect(headlines(channel)).toEqual(['plain failed']);
});

test.each([
  ['details', 'poison', `plain failed for ${instant}`],
  ['very subject', instant, 'an alert was refused here'],
])('an alert that is refused for its %s is told in short, and holds up no later one', async (_, word, told) => {
  const { world, channel, pager } = await start();
  for (const to of [channel, pager])
    answering(to, (post) => post.includes(word) && { status: 400, body: 'invalid_blocks' });
  planJobs(world, (job) => ({ outcome: 'failed', error: job.date === instant ? 'poison' : 'other' }));
  for (const day of [1, 2]) await world.start('plain', { date: `2026-03-0${day}` });
  await world.seconds(700);

  const subjects = [`Relatch: ${told}`, 'Relatch: plain failed for 2026-03-02T00:00:00Z'].sort();
  expect(pager.alerts.map(({ triggers }) => triggers[0].payload.summary).sort()).toEqual(subjects);
  expect(
    texts(channel, 'mrkdwn')
      .flatMap((text) => /^\*(.*)\*$/.exec(text)?.[1] ?? [])
      .sort(),
  ).toEqual(subjects);
  expect(undelivered(world)).toEqual([]);
});

test('a routing key that PagerDuty refuses costs no alert its details', async () => {
  const { world, pager } = await start();
  world.credentials.pagerduty = { ...pager.credentials, routingKey: 'x'.repeat(32) };
  await world.run('plain', { date });
  await world.seconds(400);
  world.credentials.pagerduty = pager.credentials;
  await world.seconds(400);

  expect(pager.alerts[0].triggers[0].payload.custom_details.details).toContain('JobFailed');
});

test("the manual's filter is on the body, and matches an alert whichever layer of it SNS reads", async () => {
  const { world } = await start();
  await world.run('quiet', { date });
  const { Message } = publicationOf(world.engine.messages[0]);
  const manual = readFileSync('docs/guides/alerts.md', 'utf8');
  const [, key, value] = /filterPolicyWithMessageBody: \{\s*(\w+):.*allowlist: \['(\w+)'\]/.exec(manual) ?? [];

  expect([JSON.parse(Message)[key], world.alerts()[0][key], value]).toEqual(Array(3).fill('run_failed'));
});

test('after an outage PagerDuty gets the trigger before its resolve, and a long Retry-After is kept to', async () => {
  const { world, pager } = await start();
  pager.fault('post', { kind: 'status', status: 429, retryAfterSeconds: 900 });
  await world.run('plain', { date });
  planJobs(world, succeeding);
  await world.run('plain', { date });
  await world.seconds(800);
  expect([pager.count(), undelivered(world).length > 3]).toEqual([1, true]);

  await world.seconds(500);
  expect(field(pager.alerts, 'state')).toEqual(['resolved']);
});

test('a trigger that reaches PagerDuty after its sender gave up does not reopen a resolved page', async () => {
  const { world, pager } = await start();
  world.engine.intercept = (call, forward) => {
    if (!call.url?.startsWith(pager.url)) return forward();
    world.engine.intercept = undefined;
    return call.sleep(45_000).then(forward);
  };
  await world.run('plain', { date });
  await world.seconds(25);
  planJobs(world, succeeding);
  await world.run('plain', { date });
  await world.seconds(600);

  expect([pager.count(), field(pager.alerts, 'state')]).toEqual([3, ['resolved']]);
});

test('twelve failures at once each reach Slack once, in fewer messages, past a short throttle', {
  tags: 'long',
}, async () => {
  const { world, channel, pager } = await start();
  channel.fault('post', { kind: 'status', status: 429, retryAfterSeconds: 2 });
  for (let day = 10; day < 22; day++) await world.start('plain', { date: `2026-03-${day}` });
  await world.seconds(90);

  expect([headlines(channel).length, pager.alerts.length, pager.count(), undelivered(world)]).toEqual([12, 12, 12, []]);
  expect(channel.messages.length).toBeLessThan(6);
});

test('a backfill that fails twelve dates in an hour sends three summaries, and its page lasts until all are made good', {
  tags: 'long',
}, async () => {
  const { world, channel, pager } = await start();
  planJobs(world, () => ({ outcome: 'failed', seconds: 500 }));
  const range = { from: '2026-01-01', to: '2026-01-12', maxActiveRuns: 2 };
  await world.ended(await world.startMachine('backfill', { dag: 'slow', ...range }));
  await world.seconds(1200);

  expect(world.alerts()).toHaveLength(12);
  expect(channel.messages.length).toBe(3);
  expect(headlines(channel).at(-1)).toBe('backfill of slow failed, 12 of 12 dates failed');
  const counted = texts(channel, 'plain_text').map((text) => Number(/failed runs: (\d+)/.exec(text)?.[1] ?? 0));
  expect(counted.reduce((sum, count) => sum + count)).toBe(12);
  expect(texts(channel, 'mrkdwn').at(-1)).toContain(
    'backfill create slow --from 2026-01-01T00:00:00Z --to 2026-01-12T00:00:00Z --reprocess failed',
  );
  expect([pager.alerts.length, pager.count()]).toEqual([1, 3]);

  planJobs(world, succeeding);
  for (const [to, state] of [
    ['2026-01-11', 'triggered'],
    [range.to, 'resolved'],
  ]) {
    await world.ended(
      await world.startMachine('backfill', { dag: 'slow', ...range, to, reprocess: 'failed', maxActiveRuns: 12 }),
    );
    await world.seconds(700);
    expect(field(pager.alerts, 'state')).toEqual([state]);
  }
  expect([channel.messages.length, pager.count()]).toEqual([3, 4]);
});

test.each([
  ['slack', undefined, /CredentialsMissing/],
  ['slack', { url: 'https://app.slack.com/client/T1/C1' }, /whole address of an incoming webhook/],
  ['pagerduty', { routing_key: 'u+abcdefghijklmnopqr' }, /not an API key/],
])('credentials check finds a bad %s secret, and posts nothing', async (kind, secret, problem) => {
  const { world, channel, pager } = await start();
  world.credentials[kind] = secret;
  const failed = (await world.client.checkCredentials()).filter(({ error }) => error);

  expect([field(failed, 'credentials'), channel.count(), pager.count()]).toEqual([[kind], 0, 0]);
  expect(JSON.stringify(failed)).toMatch(problem);
});

const tick = '2026-06-15T12:30:00Z';
const lateness = (world) => world.alerts().map(({ logicalDate, state, dueAt }) => [logicalDate, state, dueAt]);

test('a running and a queued run are each late once: from the tick, and from a start by hand', async () => {
  const { world, pager } = await start(lateApp, { schedules: 'all' });
  planJobs(world, forever);
  await world.seconds(900);
  await world.start('daily', { date });
  await world.seconds(1100);
  expect(world.alerts()).toEqual([]);

  await world.seconds(3600);
  expect(lateness(world)).toEqual([
    ['2026-03-01T12:30:00Z', 'running', '2026-06-15T12:35:00Z'],
    [tick, 'pending', '2026-06-15T12:50:00Z'],
  ]);
  expect(world.alerts()[0].tasks).toMatchObject([{ task: 'only', jobId: ledger(world)[0].id }]);

  planJobs(world, succeeding);
  world.databricks.finish(ledger(world)[0].id);
  await world.over('daily', tick);
  await world.seconds(5);
  expect([field(pager.alerts, 'state'), world.alerts().length]).toEqual([['resolved', 'resolved'], 2]);
});

test('a tick that never started is late once, and the run that makes up for it resolves the page', async () => {
  const { world, pager } = await start(lateApp);
  await world.seconds(5400);
  expect(lateness(world)).toEqual([[tick, null, '2026-06-15T12:50:00Z']]);
  expect(world.engine.messages[0].email).toContain(`To start the run: relatch --name relatch run daily --date ${tick}`);

  planJobs(world, () => ({ seconds: 700 }));
  await world.ended(await world.start('daily', { tick }));
  await world.seconds(5);
  expect([field(pager.alerts, 'state'), world.alerts().length]).toEqual([['resolved'], 1]);
});

test('a paused dag and a backfill are never late, nor at once is the tick that a resume starts', async () => {
  const { world } = await start(lateApp, { schedules: 'all' });
  planJobs(world, ({ date }) => (date === tick ? { seconds: 700 } : forever()));
  await world.startMachine('backfill', { dag: 'daily', from: '2026-01-01', to: '2026-01-01' });
  await world.start('daily', { action: 'pause' });
  await world.seconds(4000);
  await world.start('daily', { action: 'resume' });
  await world.seconds(2000);

  expect([(await world.client.run('daily', tick)).state, ledger(world).length]).toEqual(['succeeded', 2]);
  expect(world.alerts()).toEqual([]);
});

test('a cancel resolves the page of a run that was late', async () => {
  const { world, pager } = await start(lateApp);
  planJobs(world, forever);
  await world.start('daily', { date });
  await world.seconds(1600);
  expect(field(pager.alerts, 'state')).toEqual(['triggered']);

  await world.client.cancelRun('daily', date);
  await world.seconds(60);
  expect([field(pager.alerts, 'state'), field(world.alerts(), 'event')]).toEqual([['resolved'], ['late']]);
});

test.each([
  ['resolves the page of a failed task', () => {}, 'resolved'],
  [
    "leaves it open while a job's end is unknown, until that task is marked",
    (world) => world.databricks.fault('cancel', { kind: 'status', status: 503 }, Infinity),
    'triggered',
  ],
])('a cancel %s', async (_, disturb, state) => {
  const { world, pager } = await start();
  planJobs(world, ({ task }) => (task === 'slow' ? forever() : failing()));
  await world.start('loud', { date });
  await world.seconds(100);
  disturb(world);
  await world.client.cancelRun('loud', date);
  await world.over('loud', date);
  await world.seconds(10);
  expect(field(pager.alerts, 'state')).toEqual([state]);

  await world.client.mark('loud', date, 'slow', 'failed');
  await world.seconds(10);
  expect(field(pager.alerts, 'state')).toEqual(['resolved']);
});

test('a page is resolved where it was opened, though the dag has since been given another pager', async () => {
  const { world, pager } = await start();
  const other = await PagerDutyStandIn.start();
  onTestFinished(() => other.close());
  world.credentials.other = other.credentials;
  await world.run('plain', { date });
  await world.seconds(5);
  await world.engine.deploy(lateApp);
  planJobs(world, succeeding);
  await world.run('plain', { date });
  await world.seconds(5);

  expect(field(pager.alerts, 'state')).toEqual(['resolved']);
});

test("a cancel resolves a backfill's page", async () => {
  const { world, pager } = await start();
  planJobs(world, (job) => (job.date.startsWith('2026-01-01') ? failing() : forever()));
  await world.startMachine('backfill', { dag: 'slow', from: '2026-01-01', to: '2026-01-02' });
  await world.seconds(1000);
  expect(field(pager.alerts, 'state')).toEqual(['triggered']);

  await world.startMachine('backfill', { dag: 'slow', action: 'cancel' });
  await world.seconds(700);
  expect(field(pager.alerts, 'state')).toEqual(['resolved']);
});

test("a backfill's page is resolved once its last failed date has been mended by hand", async () => {
  const { world, pager } = await start();
  await world.ended(await world.startMachine('backfill', { dag: 'slow', from: '2026-01-01', to: '2026-01-02' }));
  await world.seconds(400);
  for (const [date, state] of Object.entries({ '2026-01-02': 'triggered', '2026-01-01': 'resolved' })) {
    await world.client.mark('slow', date, 'only', 'succeeded');
    await world.seconds(400);
    expect(field(pager.alerts, 'state')).toEqual([state]);
  }
});
