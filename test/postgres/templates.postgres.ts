import fc from 'fast-check';
import { Client } from 'pg';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { postgresConnector } from '../../lib/connectors/postgres/connector.js';
import { scriptOf } from '../../lib/connectors/postgres/script.js';
import { templateRules } from '../../lib/connectors/template-rules.js';
import { renderOptions } from '../../lib/model/template/template.js';
import { fileServer } from './support.js';

const server = fileServer();
let client: Client;
beforeAll(async () => {
  client = await new Client(server.url).connect();
});
afterAll(() => client.end());

/** Fills `<v>` in as a task does, and gives the server's result. It must still be one statement. */
function run(written, v) {
  const values = { dagId: 'd', taskId: 't', timeZone: 'UTC', logicalDate: 0, intervalStart: 0, vars: {}, tasks: {} };
  const options = { sql: written.replace(/<v(.*?)>/g, '{{ params.v$1 }}') };
  const filled = renderOptions(options, templateRules(postgresConnector), { ...values, params: { v } });
  const { statements } = scriptOf(postgresConnector.options.parse(filled).sql, true);
  expect(statements).toHaveLength(1);
  return client.query({ text: statements[0].text, rowMode: 'array' });
}
const cell = async (sql, v) => (await run(sql, v)).rows[0][0];

const MARKS = [
  ...'\'"\\$;,{}()*/-\n\r\t Eé😀\u00a0\u2028\uFEFF\x01',
  '$$',
  '$a$',
  '/*',
  '*/',
  '--',
  '\\x27',
  '{{',
  '{#',
  'NULL',
  'COMMIT',
];
const unit = fc.oneof({ weight: 4, arbitrary: fc.constantFrom(...MARKS) }, fc.string({ unit: 'binary', maxLength: 2 }));
const anyText = fc.string({ unit, maxLength: 8 }).filter((text) => !text.includes('\0'));
const forAll = (arbitrary, holds) =>
  fc.assert(
    fc.asyncProperty(arbitrary, async (value) => void (await holds(value))),
    { seed: 30, numRuns: 500 },
  );

// Each has the SQL, and the text that stands on each side of the value in its result.
test.each([
  ['SELECT <v>'],
  ['SELECT <v>::text'],
  ["SELECT 'a'||<v>||'b'", 'a', 'b'],
  ["SELECT '<v>'"],
  ["SELECT '''\\<v>\\'''", "'\\", "\\'"],
  ["SELECT E'<v>'"],
  ["SELECT e'\\'\\\\<v>\\n'", "'\\", '\n'],
  ["SELECT E'a' -- it's\n  '\\'<v>'", "a'"],
  ["SELECT E'a' -- <v>\n  '<v>'", 'a'],
  ["SELECT 'a'\n'\\<v>'", 'a\\'],
  ["SELECT name'\\' || '<v>'", '\\'],
  ["SELECT $$'$$ || <v> || $a$ $$ ' $a$", "'", " $$ ' "],
  ["SELECT a$$ || <v> FROM (SELECT '' AS a$$) AS \"it's\""],
  ["SELECT €$$ || <v> FROM (SELECT '' AS €$$) AS t"],
  ["SELECT U&'\\0027' || <v>", "'"],
  ["SELECT /* /* ' */ ' */ <v>"],
  ['SELECT /* *<v>/ /<v>* /* <v> */ <v> */ <v> -- <v>'],
  ["{# it's #} SELECT <v>"],
])('any text comes back unchanged from %j', (sql, before = '', after = '') =>
  forAll(anyText, async (text) => expect(await cell(sql, text)).toBe(before + text + after)),
);

test.each([
  'SELECT to_json(<v>::text[])',
  'SELECT to_json(ARRAY[<v>]::text[])',
  'SELECT <v>::jsonb',
  "SELECT '<v>'::jsonb",
  'SELECT coalesce(json_agg(x), $$[]$$) FROM json_array_elements_text(<v>) AS x WHERE x = ANY(<v>)',
])('any list of texts comes back unchanged from %j', (sql) =>
  forAll(fc.array(anyText, { maxLength: 3 }), async (list) => expect(await cell(sql, list)).toEqual(list)),
);

test('IN takes a list, and JSON an object', () =>
  forAll(fc.tuple(anyText, anyText), async ([a, b]) => {
    const sql = 'SELECT count(*) FROM json_array_elements_text(<v>) AS x WHERE x IN (<v>)';
    expect(await cell(sql, [a, b])).toBe('2');
    expect(await cell('SELECT <v>::jsonb', { [`k${a}`]: b })).toEqual({ [`k${a}`]: b });
  }));

test('any name comes back unchanged, and a plain one in lower case', () => {
  const names = anyText.filter((text) => text.trim() !== '' && !/\p{Cc}/u.test(text) && Buffer.byteLength(text) < 60);
  const nameOf = async (sql, name) => (await run(sql, name)).fields[0].name;
  return forAll(names, async (name) => {
    expect(await nameOf('SELECT 1 AS "<v>"', name)).toBe(name);
    expect(await nameOf('SELECT 1 AS <v | identifier>', `(${name})`)).toBe(`(${name})`);
    expect(await nameOf('SELECT 1 AS <v | identifier>', `Order${name.length}`)).toBe(`order${name.length}`);
  });
});

test('a number keeps its sign beside any operator', () =>
  forAll(fc.integer({ min: -99, max: 99 }), async (n) => {
    const { rows } = await run('SELECT 1-<v>, 100!=<v>, <v>::text, -1&<v>', n);
    expect(rows).toEqual([[1 - n, true, `${n}`, n]]);
  }));
