import { describe, expect, it } from 'vitest';
import { templateRules } from '../../lib/connectors/template-rules.js';
import { checkTemplates } from '../../lib/model/template/check.js';
import { renderOptions } from '../../lib/model/template/template.js';

const SQL = templateRules({ sqlFields: ['sql'] });

const values = {
  dagId: 'orders',
  taskId: 'model',
  timeZone: 'Europe/Berlin',
  logicalDate: Date.parse('2026-03-28T23:30:00Z'),
  intervalStart: Date.parse('2026-03-27T23:30:00Z'),
  params: { region: 'emea', who: "O'Neil\\", n: -5, on: true, ids: [1, 2], day: '2024-02-28', table: 'sales."My T"' },
  vars: { bucket: 'b-1' },
  tasks: { 'load-1': { jobId: '42', output: { rows: [{ N: '7', 'COUNT(*)': null }] } }, skipped: {} },
};
const scope = { ...values, upstream: ['load-1', 'skipped'] };
const text = (template, more = {}) => renderOptions({ text: template }, {}, { ...values, ...more }).text;
const sql = (template, more = {}) => renderOptions({ sql: template }, SQL, { ...values, ...more }).sql;
const refusal = (part, name = 'InvalidTemplate') =>
  expect.objectContaining({ name, message: expect.stringContaining(part) });

describe('templates in text', () => {
  it.each([
    ['{{ ds }} {{ds_nodash}}', '2026-03-29 20260329'],
    ['{{ ts }} {{ logical_date }} {{ data_interval_end }}', Array(3).fill('2026-03-28T23:30:00Z').join(' ')],
    ['{{ data_interval_start }} {{ data_interval_start | ds }}', '2026-03-27T23:30:00Z 2026-03-28'],
    ['{{ ds | add_days(-29) }} {{ ds_nodash|add_days( +3 ) }}', '2026-02-28 20260401'],
    ['{{ ts | add_days(1) }}', '2026-03-29T22:30:00Z'],
    ['{{ params.day | add_days(1) | ds_nodash }}', '20240229'],
    ['{{ dag_id }}.{{\n task_id\t}}', 'orders.model'],
    ["{{ params.who }} {{ params['n'] }} {{ params.ids }} {{ vars.bucket }}", "O'Neil\\ -5 [1,2] b-1"],
    ['{{ tasks.load-1.jobId }} {{ tasks.load-1.output.rows.0.N }}', '42 7'],
    ['{{ tasks.load-1.output.rows[0]["COUNT(*)"] }}', 'null'],
    [`{{ '{{' }}job.id}} {{ "}}" }} {{ '{%' }} if x %}`, '{{job.id}} }} {% if x %}'],
    ['{{{ params.n }}}', '{-5}'],
    ['{{ ts_nodash }} {{ ts_nodash | add_minutes(-45) }}', '20260328T233000 20260328T224500'],
    ['{{ ts | add_hours(24) }} {{ ts | add_hours(-1) | ds }}', '2026-03-29T23:30:00Z 2026-03-28'],
    ['{{ ds | add_months(-1) }} {{ ds | add_months(-25) }}', '2026-02-28 2024-02-29'],
    ['{{ ts | add_months(1) }}', '2026-04-28T22:30:00Z'],
    ["{{ ts | strftime('%Y/%m/%d/%H') }} {{ ts | utc | strftime('%Y/%m/%d/%H') }}", '2026/03/29/00 2026/03/28/23'],
    ["{{ ts | utc | ds }} {{ ds | strftime('%-d|%b %H%z %%') }}", '2026-03-28 29|Mar 00+0100 %'],
    ["{{ tasks.skipped.output.n | default(0) }} {{ params.ids[5] | default('a|b') }}", '0 a|b'],
    ['{{ tasks.skipped.output.day | default(ds) | add_days(1) }}', '2026-03-30'],
    ['{{ tasks.load-1.output.rows[0]["COUNT(*)"] | default(1) }}', 'null'],
    ['{{ params.ids | native }}', [1, 2]],
    [' {{ params.n | native }}\n', -5],
    ['{# text #}', '{# text #}'],
  ])('fills %s', (template, expected) => {
    checkTemplates({ text: template }, {}, scope);
    expect(text(template)).toEqual(expected);
  });

  it('reaches nested strings, keeps other values and lists what is referred to', () => {
    const options = { a: [{ b: '{{ params.n }}' }, 1, null], c: '{{ vars.bucket }}{{ tasks.load-1.jobId }}' };
    expect(renderOptions(options, {}, values)).toEqual({ a: [{ b: '-5' }, 1, null], c: 'b-142' });
    expect(checkTemplates(options, {}, scope)).toEqual({ vars: ['bucket'], tasks: ['load-1'], warnings: [] });
  });

  it.each([
    ['{{ dss }}', 'The names are ds,'],
    ['{{ constructor }}', 'not a known name'],
    ['{{job.id}}', "write {{ '{{' }}"],
    ['{{ ds', 'not closed'],
    ['{{ params.constructor }}', 'declared: region, who'],
    ['{{ tasks.toString.jobId }}', 'Add it to "after"'],
    ['{{ ds | upper }}', 'unknown filter "upper"'],
    ['{{ ds | add_days(1.5) }}', 'whole number'],
    ['{{ ds | identifier | ds }}', 'Put identifier last'],
    ['{{ dag_id | ds }}', 'date filter to an id'],
    ['{{ params.region | identifier }}', 'not in SQL'],
    ["{{ ts | strftime('%Y-%Q') }}", 'unknown directive "%Q"'],
    ["{{ ts | strftime('100%') }}", 'unknown directive "%"'],
    ["{{ ts | strftime('YYYY-MM-DD') }}", 'no directive'],
    ['{{ ts | strftime(‘%Y’) }}', 'straight quotes'],
    ['{{ ds | add_hours(1) }}', 'a day, which has no time'],
    ['n={{ params.n | native }}', 'the whole string'],
    ['{{ params.day | ds | default(1) }}', 'Put default first'],
    ['{{ params.typo | default(1) }}', 'unknown param'],
    ['{%- if params.on %} x {% endif %}', 'Jinja statement'],
  ])('refuses %s with the option and the fix', (template, fix) => {
    const check = () => checkTemplates({ request: { list: [template] } }, {}, scope);
    expect(check).toThrow(refusal(fix));
    expect(check).toThrow(/^request\.list\.0: /);
  });

  it('refuses a template in a key', () => {
    expect(() => checkTemplates({ a: { '{{ ds }}': 1 } }, {}, scope)).toThrow(refusal('only in values'));
  });

  it.each([
    ['{{ vars.constructor }}', 'no "constructor" in {bucket}'],
    ['{{ tasks.skipped.jobId }}', 'task "skipped" has no job'],
    ['{{ tasks.constructor.output.name }}', 'has no output'],
    ['{{ tasks.load-1.output.rows.length }}', 'no "length" in a list of 1'],
    ['{{ params.region | ds }}', 'must look like 2026-03-01'],
  ])('says why %s has no value', (template, cause) => {
    expect(() => text(template)).toThrow(refusal(cause));
  });

  it('names the limit when the filled task is too large', () => {
    const filled = (count, big) => () => text('{{params.big}}'.repeat(count), { params: { big } });
    expect(filled(7000, 'x'.repeat(100_000))).toThrow(refusal('100 KiB', 'LimitExceeded'));
    expect(filled(1, '€'.repeat(40_000))).toThrow(refusal('100 KiB', 'LimitExceeded'));
  });
});

describe('templates in SQL', () => {
  it.each([
    ["CALL f('{{ ds }}', {{ params.region }}, {{ params.on }})", "CALL f('2026-03-29', 'emea', TRUE)"],
    ['SELECT * FROM raw_{{ ds_nodash }}_{{ tasks.load-1.jobId }}', 'SELECT * FROM raw_20260329_42'],
    ["SELECT 'it''s \\' \\\\{{ params.who }}'", "SELECT 'it''s \\' \\\\O''Neil\\\\'"],
    ['SELECT 1-{{ params.n }}, {{ params.n }}::text, {{ params.n }}', 'SELECT 1-(-5), (-5)::text, -5'],
    ['SELECT {{ params.ids }}, {{ tasks.load-1.output.rows.0["COUNT(*)"] }}', "SELECT PARSE_JSON('[1,2]'), NULL"],
    ['DESC TABLE db.{{ params.table | identifier }}', 'DESC TABLE db."SALES"."My T"'],
    ['DESC TABLE raw_{{ params.region | identifier }}', 'DESC TABLE raw_emea'],
    ['DESC TABLE "raw {{ params.region }}"', 'DESC TABLE "raw emea"'],
    ["SELECT IDENTIFIER('{{ params.region | identifier }}')", `SELECT IDENTIFIER('"EMEA"')`],
    ['LIST @{{ params.region | identifier }}/day={{ ds }}/', 'LIST @"EMEA"/day=2026-03-29/'],
    ["EXECUTE IMMEDIATE $$ SELECT '{{ ds }}' $$", "EXECUTE IMMEDIATE $$ SELECT '2026-03-29' $$"],
    ["SELECT /* it's */ {{ params.region }} // {{ params.region }}", "SELECT /* it's */ 'emea' // emea"],
    ["COPY INTO t FROM s3://b/ FILES = ('{{ params.who }}')", "COPY INTO t FROM s3://b/ FILES = ('O''Neil\\\\')"],
    ['COPY INTO t FROM s3://{{ vars.bucket }}/{{ ds }}/', 'COPY INTO t FROM s3://b-1/2026-03-29/'],
    ['COPY INTO t FROM {{ params.region }}', "COPY INTO t FROM 'emea'"],
    ["LIST @stage/day_{{ ds }}/{{ ts | strftime('%H/%M') }}", 'LIST @stage/day_2026-03-29/00/30'],
    ["{# don't\n{{ gone }} #}SELECT {{ params.region }}, '{# kept #}'", "\nSELECT 'emea', '{# kept #}'"],
    ['CREATE TABLE scratch_{{ ts_nodash }}', 'CREATE TABLE scratch_20260328T233000'],
    ['SELECT v:{{ params.region | identifier }}, v[{{ params.region }}]', `SELECT v:"EMEA", v['emea']`],
    ["SELECT {'k':{{ params.region }} }", "SELECT {'k':'emea' }"],
    ['SELECT {{ params.day | ds }} FROM t_{{ params.day | ds_nodash }}', "SELECT '2024-02-28' FROM t_20240228"],
    [`SELECT '{"a":{"b":1}}' LIKE '{%}' OR x LIKE '{%if%}'`, `SELECT '{"a":{"b":1}}' LIKE '{%}' OR x LIKE '{%if%}'`],
  ])('fills %s', (template, expected) => {
    checkTemplates({ sql: template }, SQL, scope);
    expect(sql(template)).toBe(expected);
  });

  it.each([
    ['SELECT $$ {{ params.region }} $$', 'SET my_value'],
    ["EXECUTE IMMEDIATE /* now */ 'SELECT {{ vars.bucket }}'", 'runs as code'],
    ["SELECT '\\{{ ds }}'", 'backslash'],
    ["SELECT '\\\\\\u00{{ params.region }}'", 'backslash'],
    ['SELECT * FROM raw_{{ params.region }}', '| identifier'],
    ['SELECT * FROM db.{{ params.region }}', '| identifier'],
    ["SELECT 'a'{{ params.region }}", 'inside the quotes'],
    ['SELECT {{ params.region }}{{ params.region }}', 'touches'],
    ['SELECT "a"{{ params.region | identifier }}', 'touches a quote'],
    ['SELECT 1; {{ params.region }}', 'cannot be a statement'],
    ['LIST @stage/{{ params.region }}', 'single quotes'],
    ['LIST @{{ params.region }}', 'single quotes'],
    ['LIST @stage/*.csv; SELECT {{ params.region }}', 'read in two ways'],
    ['CREATE FUNCTION f() AS$$ {{ params.region }} $$', 'read in two ways'],
    ['SELECT 1 WHERE id in ({{ params.ids }})', 'FLATTEN'],
    ['COPY INTO t FROM s3://{{ params.table }}', 'Put the path in single quotes'],
    ['SELECT x://{{ params.region }}', 'read in two ways'],
    ['SELECT * FROM t_{{ ds }}', 'a dash'],
    ['SELECT v:{{ params.region }}', 'column[{{ params.region }}]'],
    ['SELECT 1::{{ params.region }}', 'cannot be a type'],
    ['SELECT {{ params.n | native }}', 'Remove "| native"'],
    ['SELECT 1\n{# open', 'line 2: the comment'],
  ])('refuses %s when the dag is defined', (template, fix) => {
    expect(() => checkTemplates({ sql: template }, SQL, scope)).toThrow(refusal(fix));
  });

  it.each([
    ['USE ROLE {{ params.region }}', '| identifier'],
    ['INSERT INTO {{ params.table }} SELECT 1', '| identifier'],
    ['SELECT 1 ORDER BY {{ params.region }}', '| identifier'],
    ['COPY INTO t FROM s3://{{ params.region }}', 'single quotes'],
    ['SELECT 1 WHERE day = {{ ds }}', 'a subtraction'],
    ['COPY INTO t FROM {{ params.region }}', undefined],
    ['SELECT EXTRACT(year FROM {{ params.day }}), {{ ds_nodash }} ORDER BY {{ params.n }}', undefined],
  ])('accepts %s, with the warning %s', (template, fix) => {
    const { warnings } = checkTemplates({ sql: template }, SQL, scope);
    expect(warnings).toEqual(fix ? [expect.stringContaining(fix)] : []);
  });

  it('refuses an id or a part of a name that SQL would read as code', () => {
    expect(() => sql('SELECT {{ dag_id }}', { dagId: 'a--b' })).toThrow(refusal('quoted string'));
    expect(sql("SELECT '{{ tasks.a.jobId }}'", { tasks: { a: { jobId: "x'" } } })).toBe("SELECT 'x'''");
    expect(() => sql('DESC TABLE raw_{{ params.who | identifier }}')).toThrow(refusal('double quotes'));
    expect(() => sql('DESC TABLE {{ params.on | identifier }}')).toThrow(refusal('names an object'));
  });
});
