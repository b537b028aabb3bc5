import { beforeAll, expect, test } from 'vitest';
import { postgresCheck, postgresSql, waitForSql } from '../../lib/index.js';
import { assembly } from '../support/world.js';
import { DATE, dagsOf, fileServer, worldWith } from './support.js';

const server = fileServer();
const retried = (sql, more = {}) => postgresSql({ sql, retries: 1, ...more });
const allTrue = (sql) => postgresCheck({ sql, expect: 'all_true', retries: 1 });

/** Each leaves the one row that has its name. */
const SCRIPTS = {
  outer: "BEGIN; INSERT INTO done VALUES ('outer'); COMMIT;",
  windows: "\uFEFF-- from an editor\r\nbegin work;\r\nINSERT INTO done VALUES ('windows');\r\nend;\r\n-- the end",
  serializable: `SET search_path = public; START TRANSACTION ISOLATION LEVEL SERIALIZABLE;
    INSERT INTO done SELECT current_setting('transaction_isolation'); COMMIT`,
  savepoint: `SAVEPOINT s; INSERT INTO done VALUES ('savepoint'); ROLLBACK TO s; INSERT INTO done VALUES ('savepoint')`,
  atomic: `CREATE PROCEDURE note(n int) BEGIN ATOMIC SELECT CASE WHEN n > 0 THEN 1 END; INSERT INTO done VALUES ('atomic'); END;
    CALL note(1)`,
  rule: `CREATE TABLE r (n int); CREATE RULE two AS ON INSERT TO r DO ALSO (NOTIFY r; INSERT INTO done VALUES ('rule'));
    INSERT INTO r VALUES (1)`,
  block: `DO $b$ BEGIN /* ; /* COMMIT; */ ; */ IF {{ ds }} = '${DATE}'::date THEN INSERT INTO done VALUES ('block'); END IF; END $b$`,
  dump: `SET client_encoding = 'UTF8'; SET standard_conforming_strings = on; SELECT set_config('search_path', '', false);
    CREATE ROLE loader; GRANT INSERT ON public.done TO loader; SET ROLE loader; INSERT INTO public.done VALUES ('dump')`,
  advice: `SET LOCAL my.value = '{{ task_id }}';
    DO $$ BEGIN IF current_setting('my.value') = 'it' THEN INSERT INTO done VALUES ('advice'); END IF; END $$`,
  array: "INSERT INTO done SELECT ('{{a,b},{c,array}}'::text[])[2][2]",
};

const folder = assembly({
  dags: dagsOf({
    ...SCRIPTS,
    readOnly: 'BEGIN READ ONLY; SELECT 1 AS one; COMMIT',
    changes: 'CREATE TABLE three (n int); INSERT INTO three VALUES (1), (2), (3)',
    types: `SELECT 9007199254740993::bigint AS big, 1.10000000000000000001 AS exact, 0.1::float8 + 0.2::float8 AS float,
      '2026-03-01 05:00:00.123456+00'::timestamptz AS at, '2026-03-01 05:00:00.000001'::timestamp AS local,
      '2026-03-01'::date AS day, '{"id": 9007199254740993}'::jsonb AS doc, true AS yes, NULL AS nothing, 'é😀\\''' AS "Text", 1 AS big`,
    many: "SELECT generate_series(1, 300000) AS n, repeat('x', 1000) AS filler",
    wide: "INSERT INTO done VALUES ('wide'); SELECT repeat('x', 40000000)",
    fails: retried("INSERT INTO done VALUES ('fails');\n\nSELECT\n  nothing FROM done"),
    cell: "SELECT cell::int FROM (VALUES ('canary')) AS t (cell)",
    deferred: `CREATE TABLE d (id text UNIQUE DEFERRABLE INITIALLY DEFERRED); INSERT INTO d VALUES ('canary'), ('canary')`,
    commits: "INSERT INTO done VALUES ('commits'); DO $$ BEGIN COMMIT; END $$",
    conflict: `DO $$ BEGIN INSERT INTO done VALUES ('conflict'); IF nextval('tries') < 3 THEN RAISE serialization_failure; END IF; END $$`,
    vacuum: postgresSql({
      sql: 'VACUUM done; CREATE INDEX CONCURRENTLY ON done (name); SELECT 1 AS one',
      transaction: false,
    }),
    half: retried("INSERT INTO done VALUES ('half'); SELECT 1 / 0", { transaction: false }),
    cut: retried("INSERT INTO done VALUES ('cut'); SELECT pg_terminate_backend(pg_backend_pid())", {
      transaction: false,
    }),
    allTrue: allTrue('SELECT generate_series(1, 5000) > 0 AS ok'),
    oneFalse: allTrue('SELECT n <> 4000 AS ok, n FROM generate_series(1, 5000) AS n'),
    someRows: postgresCheck({ sql: 'TABLE pg_class', expect: 'no_rows' }),
    sensor: waitForSql({ vendor: 'postgres', sql: "SELECT nextval('looks') = 3" }),
  }),
});

beforeAll(() =>
  server.query(`CREATE TABLE done (name text); CREATE SEQUENCE tries; CREATE SEQUENCE looks;
    ALTER ROLE postgres SET DateStyle = 'German'; ALTER ROLE postgres SET extra_float_digits = 0;
    ALTER ROLE postgres SET standard_conforming_strings = off; ALTER ROLE postgres SET default_transaction_isolation = 'repeatable read'`),
);

const open = () => worldWith(folder, { url: server.url });
const timesDone = async (name) => (await server.query('SELECT FROM done WHERE name = $1', [name])).length;

test.each(Object.keys(SCRIPTS))('the script "%s" runs as it is written', async (name) => {
  const { task } = await open();

  expect(await task(name)).toMatchObject({ state: 'succeeded', error: null });
  expect(await timesDone(name)).toBe(1);
});

test('the output has the last statement’s rows, with every digit, or how many it changed', async () => {
  const { task } = await open();

  expect((await task('readOnly')).output).toEqual({ rows: [{ one: '1' }], rowCount: 1, truncated: false });
  expect((await task('changes')).output).toEqual({ rows: [], rowCount: 3, truncated: false });
  expect((await task('types')).output.rows).toEqual([
    {
      big: '9007199254740993',
      exact: '1.10000000000000000001',
      float: '0.30000000000000004',
      at: '2026-03-01T05:00:00.123456Z',
      local: '2026-03-01T05:00:00.000001',
      day: '2026-03-01',
      doc: '{"id": 9007199254740993}',
      yes: 'true',
      nothing: null,
      Text: "é😀\\'",
      big_11: '1',
    },
  ]);
});

test('a result of 300 MB is counted and not kept, and a row of 40 MB is refused', async () => {
  const { task } = await open();

  const { output } = await task('many');
  expect(output).toMatchObject({ rowCount: 300_000, truncated: true });
  expect(output.rows.map(({ n }) => n)).toEqual(['1', '2', '3', '4', '5', '6', '7', '8']);
  expect((await task('wide')).error).toMatchObject({ name: 'RowTooLarge', message: expect.stringContaining('16 MiB') });
  expect(await timesDone('wide')).toBe(0);
});

test('an error names its line, commits nothing and is retried', async () => {
  const { error, attempts } = await (await open()).task('fails');

  expect(error).toMatchObject({
    name: 'PostgresSqlFailed',
    message: 'Line 4 failed with SQLSTATE 42703: column "nothing" does not exist',
  });
  expect(attempts).toHaveLength(2);
  expect(await timesDone('fails')).toBe(0);
});

test.each([
  ['cell', /^Line 1 .*22P02/],
  ['deferred', /^The commit failed .*23505/],
])('the data in the error of "%s" reaches no alert and no log', async (name, message) => {
  const { task, alerts, engine } = await open();

  const { error } = await task(name);
  expect(error.message).toMatch(message);
  expect(error.message).toContain('canary');
  expect(alerts()[0].tasks[0].error.message).toMatch(message);
  expect(JSON.stringify([alerts(), engine.logs])).not.toContain('canary');
});

test('a block that commits is stopped, with advice', async () => {
  expect((await (await open()).task('commits')).error.message).toMatch(/2D000.*transaction: false/s);
  expect(await timesDone('commits')).toBe(0);
});

test('a serialization failure is sent again, and spends no retry', async () => {
  expect(await (await open()).task('conflict')).toMatchObject({ state: 'succeeded', attempts: [{}] });
  expect(await timesDone('conflict')).toBe(1);
});

test('with transaction: false, VACUUM runs, and what fails or is cut off begins only once', async () => {
  const { task } = await open();

  expect((await task('vacuum')).output.rows).toEqual([{ one: '1' }]);
  for (const [name, error] of Object.entries({ half: 'PostgresSqlFailed', cut: 'PostgresInterrupted' })) {
    expect(await task(name)).toMatchObject({
      attempts: [{}],
      error: { name: error, message: expect.stringContaining('may have committed') },
    });
    expect(await timesDone(name)).toBe(1);
  }
});

test('a check judges every row, and a sensor asks until its answer is true', async () => {
  const { task } = await open();

  expect((await task('allTrue')).state).toBe('succeeded');
  expect(await task('oneFalse')).toMatchObject({
    attempts: [{}],
    error: { name: 'CheckFailed', message: expect.stringMatching(/5000 rows.*\{"ok":"false","n":"4000"\}/) },
  });
  expect((await task('someRows')).error.message).toMatch(/none was expected/);
  expect((await task('sensor')).state).toBe('succeeded');
  expect(await server.query('SELECT last_value FROM looks')).toEqual([{ last_value: '3' }]);
});

test('markers are removed after 14 days', async () => {
  const { task } = await open();
  await task('readOnly');
  await server.query(`INSERT INTO _relatch.markers
    SELECT gen_random_uuid(), now() - days * interval '1 day', days FROM unnest('{13,15}'::int[]) AS days`);

  await task('types');
  expect(await server.query('SELECT outcome FROM _relatch.markers WHERE length(outcome) = 2')).toEqual([
    { outcome: '13' },
  ]);
});
