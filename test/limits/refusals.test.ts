import { once } from 'node:events';
import { createServer } from 'node:http';
import { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { createGzip } from 'node:zlib';
import { expect, onTestFinished, test } from 'vitest';
import * as z from 'zod';
import {
  dag,
  databricksRunNow,
  defineConnector,
  lambdaInvoke,
  noop,
  snowflakeSql,
  stepFunction,
  triggerDag,
} from '../../lib/index.js';
import { jsonBytes } from '../../lib/model/json.js';
import { LIMITS } from '../../lib/model/limits.js';
import { synthesizeApp } from '../support/apps.js';
import { userMachine } from '../support/full-app.js';
import { dagOf, range } from '../support/graphs.js';
import { startWorld } from '../support/world.js';

const text = (length: number) => 'x'.repeat(length);
const sql = (statement, options = {}) => snowflakeSql({ sql: statement, ...options });
const one = (id, task, options = {}) => dag(id, { tasks: { task }, ...options });

test.each([
  ['SQL', () => one('d', sql(`SELECT '${text(LIMITS.taskBytes)}'`)), /task "task".* bytes of SQL.*limit is 102400/],
  ['params', () => one('d', sql('SELECT 1'), { params: { p: text(LIMITS.paramsBytes) } }), /limit of 16384 bytes/],
  ['tasks', () => dagOf('d', LIMITS.tasksPerDag + 1, 'wide'), /201 tasks; the limit is 200/],
  ['tags', () => one('d', sql('SELECT 1'), { tags: range(21).map(String) }), /21 tags; the limit is 20/],
  ['keys', () => one('d', noop(Object.fromEntries(range(30_000).map((n) => [`k${n}`, ''])))), /limit is 102400/],
  ['a name', () => one(text(49), sql('SELECT 1')), /up to 48 letters/],
  ['maxActiveRuns', () => one('d', sql('SELECT 1'), { maxActiveRuns: 501 }), /maxActiveRuns.*500/],
  [
    'dependencies',
    () => {
      const task = (n) => sql('SELECT 1', { after: range(n).map((upstream) => `t${upstream}`) });
      return dag('d', { tasks: Object.fromEntries(range(200).map((n) => [`t${n}`, task(n)])) });
    },
    /19900 dependencies; the limit is 2000/,
  ],
])('past the limit on %s, a dag is refused as it is defined', (_, define, message) => {
  expect(define).toThrow(message);
});

const cyclic = { list: [] };
cyclic.list.push(cyclic, cyclic);
/** Small in memory, and a trillion values as JSON. */
const doubling = range(40).reduce((half) => [half, half], 1);

const PLACES = {
  input: (value) => one('d', lambdaInvoke({ function: 'f', input: { value } })),
  request: (value) => one('d', databricksRunNow({ job: '1', request: { value }, pool: 'p' })),
  runParams: (value) => one('d', triggerDag({ dag: 'e', runParams: { value } })),
  after: (value) => one('d', noop({ after: [value] })),
  retries: (value) => one('d', sql('SELECT 1', { retries: value })),
  "a task's params": (value) => one('d', noop({ params: { value } })),
  "a dag's params": (value) => one('d', noop(), { params: { value } }),
  defaults: (value) => one('d', databricksRunNow({ job: '1' }), { defaults: { databricks: { request: { value } } } }),
  notify: (value) => one('d', noop(), { notify: [value] }),
};

test.each(Object.keys(PLACES))('a value that holds itself or is huge is refused by its limit, in %s', (place) => {
  const refusal = (limit) => expect.objectContaining({ name: 'LimitExceeded', message: expect.stringMatching(limit) });
  expect(() => PLACES[place](cyclic)).toThrow(refusal(/^Dag "d".*holds itself.*limit of 100 levels/));
  for (const huge of [doubling, new Array(1e9), text(1e7)]) {
    expect(() => PLACES[place](huge)).toThrow(refusal(/^Dag "d".*limit (is 102400|of 16384)/));
  }
});

test('options past the limit are refused before anything reads them', () => {
  const read = [];
  const options = z.object({ sql: z.string().refine((sql) => read.push(sql.length)) });
  const task = defineConnector({ name: 'mine', options }).task({ sql: text(1e7) });
  expect(() => one('d', task)).toThrow(/task "task".*`sql`.*limit is 102400/);
  expect(read).toEqual([]);
});

const LONGEST_ID = 'd'.repeat(LIMITS.nameLength);
const app = synthesizeApp((stack) => ({
  vars: { machine: userMachine(stack).stateMachineArn },
  dags: [
    one('swelling', sql(`SELECT ${range(8).map(() => '{{ params.p }}')}`), {
      params: { p: '' },
      schedule: '* * * * *',
    }),
    one('largest', sql(`SELECT '${text(LIMITS.taskBytes - 100)}'`, { retries: 26, retryDelaySeconds: 1 })),
    one(
      'talkative',
      stepFunction({ stateMachineArn: '{{ vars.machine }}', input: { seconds: 0, big: text(50_000), n: 1 } }),
    ),
    one('flooded', databricksRunNow({ job: '412' })),
    dagOf(LONGEST_ID, LIMITS.tasksPerDag, 'dense', { nameLength: LIMITS.nameLength, params: { p: '' } }),
  ],
}));

test('past the limits on params, keys, filled-in SQL and backfill dates, nothing reaches the vendor and nothing is retried', async () => {
  const world = await startWorld(app);
  const started = async (machine, input) => world.describe(await world.startMachine(machine, input));

  expect(await started('dag-swelling', { params: { p: text(LIMITS.paramsBytes) } })).toMatchObject({
    error: 'LimitExceeded',
    result: expect.stringContaining('16384 bytes'),
  });
  expect(await started('dag-swelling', { key: text(LIMITS.runKeyLength + 1) })).toMatchObject({
    error: 'InvalidInput',
    result: expect.stringContaining('1024'),
  });
  const swollen = await started('dag-swelling', { params: { p: text(16_000) } });
  expect(swollen.result.tasks.task.error).toMatchObject({
    name: 'LimitExceeded',
    message: expect.stringContaining('100 KiB'),
  });
  expect(await started('backfill', { dag: 'swelling', from: '1971-01-01', to: '2026-01-01' })).toMatchObject({
    error: 'LimitExceeded',
    result: expect.stringContaining('more than 100000 dates'),
  });
  expect(world.snowflake.count('submit')).toBe(0);
});

test("a vendor's output that no record could hold is stored whole, and its record keeps the fields that fit", async () => {
  const world = await startWorld(app);
  const { tasks } = await world.run('talkative', { date: '2026-03-01' });
  expect(tasks.task.output).toEqual({ seconds: 0, big: text(50_000), n: 1 });
  const { task } = (await world.client.call('runWithGraph', { dag: 'talkative', date: '2026-03-01' })).tasks;
  expect([task.output, task.hasMoreOutput]).toEqual([{ seconds: 0, n: 1, truncated: true }, true]);
});

test("the largest SQL, failing again and again with the longest errors, fits DynamoDB's items", {
  tags: 'long',
}, async () => {
  const world = await startWorld(app);
  const body = { code: '000904', message: '誤'.repeat(10_000) };
  world.snowflake.fault('submit', { kind: 'status', status: 400, body }, 26);
  let largest = 0;
  world.engine.intercept = (call, forward) => {
    const items = [call.input?.Item, ...(call.input?.TransactItems ?? []).map(({ Put }) => Put?.Item)];
    for (const item of items) largest = Math.max(largest, Buffer.byteLength(item?.data.S ?? ''));
    return forward();
  };

  const { tasks } = await world.run('largest', { date: '2026-03-01' });

  expect(tasks.task.state).toBe('succeeded');
  expect(tasks.task.attempts.length).toBeGreaterThanOrEqual(LIMITS.attemptsKept);
  expect(largest).toBeGreaterThan(LIMITS.taskBytes);
  expect(largest + 2 * LIMITS.inlineBytes).toBeLessThan(400 * 1024);
});

test('the largest run, with the longest ids, key, params and errors, fits an item, a name and a failure cause', {
  tags: 'long',
}, async () => {
  const world = await startWorld(app);
  const body = { code: '000904', message: '"誤'.repeat(5000) };
  world.snowflake.fault('submit', { kind: 'status', status: 400, body }, 2);
  const runs = [];
  world.engine.intercept = (call, forward) => {
    const items = [call.input?.Item, ...(call.input?.TransactItems ?? []).map(({ Put }) => Put?.Item)];
    runs.push(...items.filter((item) => item?.pk.S.startsWith('runs#')));
    return forward();
  };
  // JSON takes six bytes for each of these characters.
  const key = '\u0001'.repeat(LIMITS.runKeyLength);

  const ended = await world.ended(await world.start(LONGEST_ID, { key, params: { p: text(LIMITS.paramsBytes - 8) } }));

  // A cause that had been cut short would not parse.
  expect(ended).toMatchObject({ error: 'RunFailed', result: { state: 'failed' } });
  expect(Object.keys(ended.result.tasks)).toHaveLength(LIMITS.tasksPerDag);
  expect((await world.client.run(LONGEST_ID, ended.result.runId)).key).toBe(key);
  const names = world.engine.executions().map(({ executionArn }) => executionArn.split(':').at(-1));
  expect(names).toEqual(range(3).map(() => expect.stringMatching(/^[\w.-]{1,80}$/)));
  expect(runs.some(({ data }) => JSON.parse(data.S).execution?.token)).toBe(true);
  const longestToken = 2048;
  expect(Math.max(...runs.map(jsonBytes)) + longestToken).toBeLessThan(400 * 1024);
});

test.each(['identity', 'gzip'])(
  'an endless reply (%s) is cut off at the limit, which the error names',
  async (encoding) => {
    const world = await startWorld(app);
    const cutOff = [];
    const endless = createServer((_, response) => {
      response.writeHead(200, { 'content-type': 'application/json', 'content-encoding': encoding });
      const chunk = Buffer.alloc(1 << 20, ' ');
      const source = new Readable({ read: () => source.push(chunk) });
      cutOff.push(pipeline(source, ...(encoding === 'gzip' ? [createGzip()] : []), response).catch(() => 'cut off'));
    });
    await once(endless.listen(0, '127.0.0.1'), 'listening');
    onTestFinished(() => void endless.close());
    world.credentials.databricks.url = `http://127.0.0.1:${endless.address().port}`;

    const checks = await world.client.checkCredentials();

    expect(checks.find(({ credentials }) => credentials === 'databricks').error).toEqual({
      name: 'ReplyTooLarge',
      message: expect.stringContaining(`limit of ${LIMITS.vendorReplyBytes} bytes`),
    });
    expect(await Promise.all(cutOff)).toEqual(['cut off']);
  },
);
