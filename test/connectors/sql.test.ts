import { expect, test } from 'vitest';
import * as z from 'zod';
import { defineConnector } from '../../lib/connectors/connector.js';
import { checkConnector, sensorConnector } from '../../lib/connectors/sql/checks.js';
import { createLexer, STANDARD_QUOTING } from '../../lib/connectors/sql/lexer.js';
import { createLiterals } from '../../lib/connectors/sql/literals.js';
import { splitStatements } from '../../lib/connectors/sql/statements.js';

// What is shared between SQL vendors, tried with a dialect that is unlike Snowflake's: standard quoting, in lower case.

const lexer = createLexer(STANDARD_QUOTING);
const statementRules = {
  lexer,
  kinds: [
    [/^SELECT\b/, 'query'],
    [/^INSERT\b/, 'dml'],
  ],
};
const { sqlLiteral, sqlIdentifier } = createLiterals({
  escapeString: (text) => text.replaceAll("'", "''"),
  jsonLiteral: (json) => `${json}::json`,
  foldName: (name) => name.toLowerCase(),
});

test("a backslash ends no string and two slashes start no comment, as they do in Snowflake's", () => {
  const statements = splitStatements(
    statementRules,
    String.raw`INSERT INTO t VALUES ('a\'); SELECT 4 // 2; DROP t -- ;`,
  );
  expect(statements.map(({ kind }) => kind)).toEqual(['dml', 'query', 'ddl']);
});

test('values and names are written by the rules of the dialect', () => {
  expect([String.raw`it's \n`, { a: "'" }, null].map(sqlLiteral)).toEqual([
    String.raw`'it''s \n'`,
    `'{"a":"''"}'::json`,
    'NULL',
  ]);
  expect(['Sales."My Table"', 'a;b'].map(sqlIdentifier)).toEqual(['"sales"."My Table"', '"a;b"']);
});

function vendorThatFinds(rows, rowCount = rows.length) {
  const optionsWith = (more) => z.object({ sql: z.string(), ...more });
  const connector = defineConnector({
    name: 'acme',
    options: optionsWith({}),
    prepare: async ({ sql }) => ({ kind: 'ready', request: sql }),
    status: async ({ request }) => ({ state: 'succeeded', output: { ran: request } }),
  });
  const readRows = async ({ id }) => ({ queryId: id, rows, rowCount });
  return { title: 'Acme', allTrueAggregate: 'bool_and(…)', connector, optionsWith, statementRules, readRows };
}

async function statusOf(connector, options) {
  const call = { timeoutSeconds: 60 };
  const { request } = await connector.prepare(connector.options.parse({ sql: 'SELECT ok FROM t', ...options }), call);
  return connector.status({ id: 'q1', request }, call);
}

test.each([
  [[{ ok: 't' }], 1, { state: 'succeeded', output: { ran: 'SELECT ok FROM t' } }],
  [[{ ok: 'f' }], 1, { state: 'failed', verdict: 'final', error: { name: 'CheckFailed' } }],
  [[{ ok: 't' }], 2, { error: { message: expect.stringMatching(/Acme's reply.*bool_and/) } }],
])("a check judges another vendor's rows: %j of %i", async (rows, rowCount, expected) => {
  const check = checkConnector('acme-check', vendorThatFinds(rows, rowCount));
  expect(await statusOf(check, { expect: 'all_true' })).toMatchObject(expected);
});

test('a sensor goes on while there is no row, and refuses SQL that does not end with its query', async () => {
  const sensor = sensorConnector('acme-wait', vendorThatFinds([]));
  expect(await statusOf(sensor, {})).toMatchObject({ state: 'failed', verdict: 'not_yet' });
  await expect(statusOf(sensor, { sql: 'SELECT 1; INSERT INTO t VALUES (1)' })).rejects.toThrow(
    'must end with its query',
  );
});
