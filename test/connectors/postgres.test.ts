import { expect, test } from 'vitest';
import { secretIn } from '../../lib/connectors/kit/pasted.js';
import { postgresConnector } from '../../lib/connectors/postgres/connector.js';
import { credentialsSchema, serverOf } from '../../lib/connectors/postgres/credentials.js';
import { templateRules } from '../../lib/connectors/template-rules.js';
import { dag, postgresCheck, postgresSql, waitForSql } from '../../lib/index.js';
import { renderOptions } from '../../lib/model/template/template.js';

// What needs no server. test/postgres has a real one read these texts.

const define = (task) => dag('d', { params: { v: 'x' }, tasks: { task } });

function render(sql, v) {
  const date = Date.UTC(2026, 2, 1);
  const values = {
    dagId: 'd',
    taskId: 't',
    timeZone: 'UTC',
    logicalDate: date,
    intervalStart: date,
    vars: {},
    tasks: {},
  };
  const options = { sql: sql.replace(/<v(.*?)>/g, '{{ params.v$1 }}') };
  return renderOptions(options, templateRules(postgresConnector), { ...values, params: { v } }).sql;
}

test.each([
  ['SELECT <v>', "a'\\", "SELECT 'a''\\'"],
  ["SELECT E'<v>'", "a'\\\n", "SELECT E'a''\\\\\\n'"],
  ['SELECT <v>', null, 'SELECT NULL'],
  ['SELECT CAST(<v> AS int[]), CAST(<v> AS jsonb)', [1], `SELECT CAST('{"1"}' AS int[]), CAST('[1]' AS jsonb)`],
  ['TABLE <v | identifier>', 'Sales."Orders"', 'TABLE "sales"."Orders"'],
  ['TABLE raw_<v | identifier>_{{ ds_nodash }}', 'emea', 'TABLE raw_emea_20260301'],
  ['SELECT id IN (<v>), id = ANY(<v>), <v>', [1, 'a'], `SELECT id IN (1, 'a'), id = ANY('{"1","a"}'), '[1,"a"]'`],
  ["DO $$ BEGIN CALL p({{ ds }}, '{{ ds }}'); END $$", 0, "DO $$ BEGIN CALL p('2026-03-01', '2026-03-01'); END $$"],
  ["DO 'BEGIN CALL p({{ ds }}, ''{{ ds }}''); END'", 0, "DO 'BEGIN CALL p(''2026-03-01'', ''2026-03-01''); END'"],
  ['SELECT $x$on {{ ds }}$x$', 0, 'SELECT $x$on 2026-03-01$x$'],
  [`SELECT '{{1,2},{3,4}}', '{{"a"}}'`, 0, `SELECT '{{1,2},{3,4}}', '{{"a"}}'`],
])('%s with %j is filled in as %s', (sql, value, filled) => {
  expect(render(sql, value)).toBe(filled);
});

test.each([
  ["DO $$ BEGIN CALL p('<v>'); END $$", 'x', /SET LOCAL my.value/],
  ["CREATE FUNCTION f() RETURNS int AS 'SELECT <v>' LANGUAGE sql", 'x', /read as code/],
  ["DO LANGUAGE plpgsql 'BEGIN <v>; END'", 'x', /read as code/],
  ["DO 'BEGIN '\n  '<v>; END'", 'x', /read as code/],
  ['DO <v>', 'x', /run as code/],
  ['DO LANGUAGE plpgsql <v>', 'x', /run as code/],
  ['<v>', 'x', /cannot be a statement/],
  ["SELECT E'\\<v>'", 'x', /backslash escape/],
  ["SELECT U&'<v>'", 'x', /ordinary string/],
  ['SELECT E<v>', 'x', /touches/],
  ['SELECT U&<v>', 'x', /touches/],
  ["SELECT E'a'\n<v>", 'x', /touches/],
  ['SELECT <v>\n<v>', 'a\0', /NUL/],
  ['SELECT <v>', '\ud800', /surrogate/],
  ['SELECT 1 IN (<v>)', [], /= ANY/],
  ['SELECT 1 IN (<v>)', '1,2', /commas/],
  ['TABLE <v | identifier>', 'é'.repeat(32), /63 bytes/],
  ['TABLE "orders_<v>"', 'x'.repeat(60), /63 bytes/],
])('%j with %j is refused', (sql, value, message) => {
  expect(() => render(sql, value)).toThrow(message);
});

test.each([
  ['INSERT INTO t VALUES (1); COMMIT; ANALYZE t', /ends its transaction itself.*transaction: false/],
  ['BEGIN; DELETE FROM t; ROLLBACK', /ends its transaction itself/],
  ["DELETE FROM t; PREPARE TRANSACTION 'x'", /ends its transaction itself/],
  ['BEGIN; DELETE FROM t', /leaves a transaction open/],
  ['create unique index concurrently on t (id)', /cannot run in a transaction.*transaction: false/],
  ['\uFEFFvacuum t', /has VACUUM/],
  ["\\copy t FROM 'a.csv'", /\\copy, which is a command of psql/],
  ['COPY t (id) FROM stdin;\n1\n\\.', /COPY FROM STDIN/],
  ['SET standard_conforming_strings = off; SELECT 1', /how Postgres reads strings/],
  ["SET client_encoding TO 'SJIS'; SELECT 1", /how Postgres reads strings/],
  ['/* /* nested */ SELECT 1 */', /holds no statement/],
  ['sql/load.sql', /is a file name/],
])('a dag refuses %j', (sql, message) => {
  expect(() => define(postgresSql({ sql }))).toThrow(message);
});

const withParam = (sql) => postgresSql({ sql: sql.replaceAll('<v>', '{{ params.v }}'), params: { v: 'flow' } });

test.each(['SELECT 1 FROM <v>', 'SELECT count(DISTINCT <v>) FROM t', 'SELECT a FROM t ORDER BY a, <v>'])(
  'a dag refuses a value where a name is due, in %j',
  (sql) => expect(() => define(withParam(sql))).toThrow('where a name is due'),
);

test('a value may stand where a name only seems due', () => {
  const sql =
    'SELECT substring(a FROM <v>), string_agg(a, <v>), <v> FROM t WHERE a IS DISTINCT FROM <v> ORDER BY <v> = a';
  expect(define(withParam(sql)).tasks).toHaveLength(1);
});

test('SQL must be waited for, a check end with a query, and a sensor name a vendor', () => {
  expect(() => define(postgresSql({ sql: 'CALL p()', wait: false }))).toThrow(/cannot have wait: false/);
  expect(() => define(postgresCheck({ sql: 'CALL p()', expect: 'no_rows' }))).toThrow(/must end with its query/);
  expect(() => define(waitForSql({ vendor: 'postgresql', sql: 'SELECT 1' }))).toThrow(
    /give one of snowflake, postgres/,
  );
  expect(define(waitForSql({ vendor: 'snowflake', sql: 'SELECT 1' }))).toMatchObject({
    tasks: [{ connector: 'wait-for-sql' }],
  });
});

const serverIn = (text) => serverOf(credentialsSchema.parse(secretIn(text)), {});

test.each([
  ['postgres://u:p@db.example.com', { host: 'db.example.com', port: 5432, database: 'u', tls: 'verified' }],
  ['postgres://u:p@db.example.com/d?sslmode=prefer', { database: 'd', tls: 'verified' }],
  ['postgres://u:p@db.example.com/d?sslmode=Disable', { tls: 'off' }],
  ['postgres://u:p@[::1]:6432/d', { host: '::1', port: 6432, tls: 'off' }],
  ['postgres://u:p@h/d?application_name=a@b', { password: 'p', host: 'h' }],
  ['postgres://u@corp:p@h/d', { user: 'u@corp', password: 'p', host: 'h' }],
  ['postgres://u:1/a=@h/d', { user: 'u', password: '1/a=', host: 'h' }],
  ['"postgres://u:{p}@h/d"', { password: '{p}', database: 'd' }],
  ['jdbc:postgresql://h:5433/d?user=u&password=a@b', { host: 'h', port: 5433, user: 'u', password: 'a@b' }],
  [
    '{"host": " h ", "port": "5433", "Username": "u", "password": 123, "masterarn": "x"}',
    { port: 5433, password: '123', database: 'postgres' },
  ],
])('the secret %s is read', (text, server) => {
  expect(serverIn(text)).toMatchObject(server);
});

test.each([
  ['{"url": "mysql://u:p@h/d"}', /give a URL such as/],
  ['{"host": "h", "user": "u", "databse": "d"}', /unknown key/],
  ['{"url": "postgres://u@h", "ca": "ca.pem"}', /PEM text/],
  ['postgres://u@h/d?sslmode=yes', /give verify-full/],
  ['postgres://u@a,b/d', /one server/],
  ['postgres://u@/d?host=/tmp', /A socket/],
])('the secret %s is refused', (text, message) => {
  expect(() => serverIn(text)).toThrow(message);
});
