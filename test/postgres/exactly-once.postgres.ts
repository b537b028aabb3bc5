import { Client } from 'pg';
import { afterAll, expect, onTestFinished, test } from 'vitest';
import { dag, postgresSql } from '../../lib/index.js';
import { scratchFolder, spawnCli, until } from '../cli/support/command.js';
import { seeded } from '../support/random.js';
import { assembly } from '../support/world.js';
import { startProxy } from './proxy.js';
import { DATE, dagsOf, fileServer, worldWith } from './support.js';

// 500 INSERTs into a table with no key, by tasks with no retry. Each must succeed, and leave one row.

const [CUTS, SERVER_KILLS, IN_KILLED_ENGINES, ENGINE_KILLS] = [400, 40, 60, 10];

const server = fileServer();
const ids = (count) => Array.from({ length: count }, (_, id) => id);

const oneRow = assembly({
  dags: dagsOf({ insert: 'INSERT INTO loaded VALUES ({{ params.id }})' }, { params: { id: 0 } }),
});
const slowInsert = (id) =>
  postgresSql({
    sql: `INSERT INTO loaded VALUES (${id}); SELECT pg_sleep(0.1)`,
    after: id < 10 ? [] : [`t${id - 10}`],
  });
const chains = assembly({
  dags: [dag('chains', { tasks: Object.fromEntries(ids(IN_KILLED_ENGINES).map((id) => [`t${id}`, slowInsert(id)])) })],
});

const figures = {};
afterAll(() => console.log(JSON.stringify(figures, null, 1)));

/** Does `load` on a new table, and counts the ids that it did not leave once. */
async function tally(count, load) {
  await server.query('DROP TABLE IF EXISTS loaded; CREATE TABLE loaded (id int)');
  await load();
  const found = await server.query('SELECT count(*)::int AS times FROM loaded GROUP BY id');
  return { inserts: count, doubled: found.filter(({ times }) => times > 1).length, missing: count - found.length };
}

/** A client that sends its transaction again after any error. */
async function insertWithPlainRetries(url, id) {
  for (;;) {
    const client = new Client(url).on('error', () => {});
    try {
      await client.connect();
      for (const sql of ['BEGIN', `INSERT INTO loaded VALUES (${id})`, 'COMMIT']) await client.query(sql);
      return await client.end();
    } catch {
      await client.end();
    }
  }
}

/** Makes `count` INSERTs in each of the two ways, and strikes each at a message. The strikes are spread evenly over its messages. */
async function compare(count, more) {
  const proxy = await startProxy(server);
  onTestFinished(proxy.close);
  const { task, engine } = await worldWith(oneRow, proxy.url);
  // The SQL begins after the first status call, so that every task has the same messages.
  engine.intercept = (call, forward) => (call.caller.kind === 'queue' ? call.sleep(100).then(forward) : forward());
  let runs = 0;
  const ways = {
    async relatch(id) {
      const done = await task('insert', {
        date: new Date(Date.UTC(2020, 0, ++runs)).toISOString().slice(0, 10),
        params: { id },
      });
      expect(done, `INSERT ${id}`).toMatchObject({ state: 'succeeded', output: { rowCount: 1 } });
    },
    plainRetries: (id) => insertWithPlainRetries(proxy.url, id),
  };
  const results = {};
  for (const [way, insert] of Object.entries(ways)) {
    let points = [];
    // The first makes the table of markers.
    for (const id of [0, 1]) await tally(1, async () => (points = await proxy.during(() => insert(id))));
    const due = ids(count).map((id) => points[Math.floor((id * points.length) / count)]);
    const struck = [];
    const counts = await tally(count, async () => {
      for (const [id, point] of due.entries()) {
        if ((await proxy.during(() => insert(id), point, more)).includes(point)) struck.push(point);
      }
    });
    results[way] = { ...counts, strikes: struck.length, messages: points.length, messagesStruck: new Set(struck).size };
  }
  return results;
}

test('a connection that is cut at any message doubles no row and loses none, where plain retries double some', async () => {
  figures.cuts = await compare(CUTS, async () => {});

  const { relatch, plainRetries } = figures.cuts;
  expect(relatch).toMatchObject({ doubled: 0, missing: 0 });
  expect(relatch.strikes).toBe(CUTS);
  expect(relatch.messagesStruck).toBe(relatch.messages);
  expect(plainRetries.doubled).toBeGreaterThan(0);
});

test('nor does kill -9 of the server', async () => {
  figures.serverKills = await compare(SERVER_KILLS, () => server.kill().then(server.start));

  expect(figures.serverKills.relatch).toMatchObject({ doubled: 0, missing: 0 });
  expect(figures.serverKills.relatch.strikes).toBe(SERVER_KILLS);
});

test('nor does kill -9 of the engine', async () => {
  const words = ['--local', '--app', chains, '--state', scratchFolder(), 'run', 'chains', '--date', DATE, '--json'];
  const start = () => spawnCli(words, { env: { RELATCH_CREDENTIALS_POSTGRES: server.url } });
  const { between } = seeded('engine kills');
  const watcher = await new Client(server.url).connect();
  onTestFinished(() => watcher.end());
  // A sequence is never rolled back, so it counts the INSERTs that began.
  const begun = async () => Number((await watcher.query('SELECT last_value FROM loaded_try_seq')).rows[0].last_value);

  const counts = await tally(IN_KILLED_ENGINES, async () => {
    await server.query('ALTER TABLE loaded ADD try serial');
    for (const _ of ids(ENGINE_KILLS)) {
      const [command, enough] = [start(), (await begun()) + between(2, 6)];
      await until(async () => (await begun()) >= enough);
      expect((await command.kill()).code).toBeNull();
    }
    expect((await start().ended).json.state).toBe('succeeded');
  });

  figures.engineKills = { ...counts, kills: ENGINE_KILLS, rolledBack: (await begun()) - IN_KILLED_ENGINES };
  expect(counts).toMatchObject({ doubled: 0, missing: 0 });
  expect(figures.engineKills.rolledBack).toBeGreaterThan(0);
});
