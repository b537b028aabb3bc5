import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { expect, it } from 'vitest';
import { sqlFile } from '../../lib/connectors/kit/sql-file.js';
import { snowflakeSql } from '../../lib/connectors/snowflake/task.js';
import { dag } from '../../lib/model/dag/dag.js';
import { scratchFolder } from '../cli/support/command.js';

const SQL = "-- Größe\nSELECT '{{ ds }}';\n";

function saved(content) {
  const path = join(scratchFolder(), 'my load.sql');
  writeFileSync(path, content);
  return path;
}

it.each([
  ['as it is', SQL],
  ['with a byte order mark', `\uFEFF${SQL}`],
  ["with Windows' line breaks", SQL.replaceAll('\n', '\r\n')],
])('reads a file %s, by path or URL', (_, content) => {
  const path = saved(content);
  expect([sqlFile(path), sqlFile(pathToFileURL(path))]).toEqual([SQL, SQL]);
});

it.each([
  ['UTF-16', Buffer.from(`\uFEFF${SQL}`, 'utf16le'), 1],
  ['UTF-16 with no mark', Buffer.from('SELECT 1', 'utf16le'), 1],
  ['Windows-1252', Buffer.from(`\n\n${SQL}`, 'latin1'), 3],
])('refuses a file in %s', (_, content, line) => {
  expect(() => sqlFile(saved(content))).toThrow(new RegExp(`my load.sql, line ${line}: .*UTF-16.*Windows-1252`));
});

it('refuses UTF-16 that the app read itself', () => {
  expect(snowflakeSql({ sql: Buffer.from('SELECT 1', 'utf16le').toString() }).problem).toContain('UTF-16');
});

it('names a file that is missing or too large', () => {
  expect(() => sqlFile('nowhere.sql')).toThrow(/nowhere\.sql cannot be read \(ENOENT/);
  expect(() => sqlFile(saved('-'.repeat(102_401)))).toThrow('100 KiB');
});

it("names the file and the line of a template's refusal", () => {
  const sql = sqlFile(saved('{# one\r\ntwo #}\r\nSELECT * FROM t_{{ ds }}'));
  expect(() => dag('d', { tasks: { a: snowflakeSql({ sql }) } })).toThrow(/task "a": sql: .*my load\.sql, line 3: /);
});
