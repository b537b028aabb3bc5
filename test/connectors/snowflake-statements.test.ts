import { expect, it } from 'vitest';
import { snowflakeCheckConnector } from '../../lib/connectors/snowflake/checks.js';
import { snowflakeConnector } from '../../lib/connectors/snowflake/connector.js';
import { snowflakeCheck } from '../../lib/connectors/snowflake/task.js';
import { waitForSql } from '../../lib/connectors/wait-for-sql.js';
import { SnowflakeStandIn } from '../../lib/testing/snowflake/stand-in.js';
import { attemptsAt } from './harness.js';

const attempt = attemptsAt(SnowflakeStandIn, snowflakeConnector, {});
const INSERT = 'INSERT INTO t VALUES (1)';

/** The statements that a failure names as committed. */
async function namedBy(task, plan) {
  const { submit, status } = await attempt({ auth: 'token', task, plan: { outcome: 'failed', ...plan } });
  await submit();
  const { state, unrepeatable } = await status();
  expect(state).toBe('failed');
  return unrepeatable && /committed: (.*?)\. Relatch/.exec(unrepeatable)[1].replaceAll(' (line 1)', '');
}

it.each([
  [`${INSERT}; CALL x()`, 1, undefined],
  [`${INSERT}; CALL x(); ${INSERT}`, 2, 'INSERT INTO t'],
  [`-- é😀;\r\n/* ; */ update db."T" set a = 1;\r\n\r\n  ${INSERT}; SELECT 1`, 2, 'update db."T" (line 2)'],
  [`${INSERT}; ${INSERT}; ${INSERT}`, 1, undefined],
  [`CALL x(1); DELETE FROM t WHERE a; MERGE INTO u USING v; SELECT 1`, 4, 'CALL x, DELETE FROM t, MERGE INTO u'],
  [`USE ROLE r; SET a = 'INSERT;'; SHOW TABLES; WITH a AS (SELECT 1) SELECT 2; ${INSERT}`, 5, undefined],
  [`CREATE TABLE IF NOT EXISTS t (a INT, b INT AS (a)); CREATE VIEW v AS SELECT 1; ${INSERT}`, 3, undefined],
  [`CREATE TEMP TABLE s AS SELECT 1; ${INSERT}`, 2, undefined],
  [`CREATE OR REPLACE TABLE t AS SELECT a * 2 a FROM t; ${INSERT}`, 2, 'CREATE OR REPLACE TABLE t'],
  [`ALTER TABLE t SWAP WITH u; ${INSERT}`, 2, 'ALTER TABLE t SWAP WITH u'],
  [`BEGIN TRANSACTION; ${INSERT}; CALL x(); COMMIT`, 3, undefined],
  [`START TRANSACTION; ${INSERT}; COMMIT; SELECT 1`, 4, 'INSERT INTO t'],
  [`BEGIN; ${INSERT}; ROLLBACK; SELECT 1`, 4, undefined],
  [`BEGIN; ${INSERT}; DROP TABLE u; COMMIT`, 3, 'INSERT INTO t'],
  [`BEGIN; DROP TABLE u; ${INSERT}; SELECT 1; COMMIT`, 4, 'INSERT INTO t'],
  [`TRUNCATE t; BEGIN; ${INSERT}; COMMIT`, 3, 'TRUNCATE t'],
  [`EXECUTE IMMEDIATE $$ BEGIN ${INSERT}; CALL x(); END $$`, 1, 'EXECUTE IMMEDIATE'],
  [`BEGIN ${INSERT}; CALL x(); END`, 2, 'BEGIN INSERT INTO t'],
  [`EXECUTE IMMEDIATE $$ BEGIN RETURN 1; END $$`, 1, undefined],
  [`${INSERT} ->> SELECT 1 / 0 FROM $1`, 1, 'INSERT INTO t'],
  ['CALL x()', 1, undefined],
])('%j, failing at statement %i, may have committed: %s', async (sql, failAt, named) => {
  expect(await namedBy({ sql }, { failAt })).toBe(named);
});

it('names nothing if the batch is repeatable, or if its count of statements kept all from running', async () => {
  const sql = `${INSERT}; CALL x()`;
  expect(await namedBy({ sql, repeatable: true })).toBeUndefined();
  expect(await namedBy({ sql, statementCount: 3 })).toBeUndefined();
});

it('takes a failure that it cannot place in the batch for one of the last statement', async () => {
  const { server, submit, status } = await attempt({ task: { sql: `${INSERT}; CALL x()` } });
  await submit();
  const message = 'Execution of multiple statements failed on statement "CALL x()" (at line 1, position 0).';
  server.fault('status', { kind: 'status', status: 422, body: { code: '100132', message } });
  expect((await status()).unrepeatable).toContain('INSERT INTO t');
});

it('names the first five of many statements', async () => {
  expect(await namedBy({ sql: `${INSERT};`.repeat(300) })).toBe(`${'INSERT INTO t, '.repeat(5)}294 more`);
});

it.each([`BEGIN; ${INSERT}`, `BEGIN; ${INSERT}; COMMIT; BEGIN TRANSACTION; CALL x(); SELECT 1 {# ; COMMIT #}`])(
  'refuses %j, whose changes Snowflake would roll back after a success',
  (sql) => expect(snowflakeConnector.task({ sql }).problem).toMatch(/End it with COMMIT/),
);

it.each([
  `BEGIN; ${INSERT}; ROLLBACK`,
  `BEGIN; ${INSERT}; {# done #} COMMIT`,
  `BEGIN ${INSERT}; END`,
  'BEGIN; SELECT 1',
])('takes %j, which leaves no change uncommitted by mistake', (sql) =>
  expect(snowflakeConnector.task({ sql }).problem).toBeUndefined(),
);

it('never takes a batch that sets its own QUERY_TAG for absent, since history is searched by tag', async () => {
  const { find } = await attempt({ task: { sql: `alter session set query_tag = 'nightly'; ${INSERT}` } });
  await expect(find()).rejects.toMatchObject({
    name: 'SnowflakeHistoryInconclusive',
    message: expect.stringContaining('QUERY_TAG'),
  });
});

it('names the changes of a check that succeeded and whose rows are gone', async () => {
  const task = { sql: `${INSERT}; SELECT TRUE`, expect: 'all_true' };
  const { server, submit, status } = await attemptsAt(SnowflakeStandIn, snowflakeCheckConnector, task)();
  server.expireHandle((await submit()).job.id);
  expect(await status()).toMatchObject({ state: 'failed', unrepeatable: expect.stringContaining('INSERT INTO t') });
});

const judging = [
  (sql) => snowflakeCheck({ sql, expect: 'all_true' }),
  (sql) => snowflakeCheck({ sql, expect: 'no_rows' }),
  (sql) => waitForSql({ sql }),
];

it.each([
  'SELECT FALSE; UPDATE audit SET seen = TRUE',
  'SELECT FALSE; CALL note()',
  'BEGIN; SELECT FALSE; COMMIT',
  'SELECT FALSE ->> INSERT INTO audit SELECT * FROM $1',
  'CALL is_ready(); USE ROLE r',
  'DELETE FROM t',
])('a check or a sensor refuses %j, which does not end with its query', (sql) => {
  for (const make of judging) expect(make(sql).problem).toMatch(/must end with its query/);
});

it.each([
  'UPDATE audit SET seen = TRUE; (SELECT TRUE); -- done',
  'USE ROLE r; CALL is_ready()',
  "SHOW TABLES LIKE 'old%'",
  'SELECT 1 a ->> SELECT a = 1 FROM $1',
  'DECLARE n INT; BEGIN SELECT 1 INTO n; SELECT 2 INTO n; RETURN n > 0; END',
])('a check or a sensor takes %j', (sql) => {
  for (const make of judging) expect(make(sql).problem).toBeUndefined();
});
