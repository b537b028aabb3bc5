import fc from 'fast-check';
import { expect, it } from 'vitest';
import { templateRules } from '../../lib/connectors/template-rules.js';
import { checkTemplates } from '../../lib/model/template/check.js';
import { renderOptions } from '../../lib/model/template/template.js';
import { tokenize } from './snowflake-lexer.js';

const SQL = templateRules({ sqlFields: ['sql'] });

const MARKS = [
  "'",
  "''",
  '"',
  '\\',
  '\\\\',
  "\\'",
  '$$',
  '$',
  '--',
  '//',
  '/*',
  '*/',
  '*',
  '/',
  '-',
  ';',
  '\n',
  '\r',
  ' ',
];
const hostile = fc
  .array(
    fc.oneof(
      fc.constantFrom(...MARKS, '{{ vars.v }}', '{{', '}}', '{%', '$&', '\0', '\u2028', '41', 'x', ' OR 1=1', '😀'),
      fc.string({ unit: 'binary', maxLength: 2 }),
    ),
    { maxLength: 8 },
  )
  .map((parts) => parts.join(''));
const SOURCES = ['{{ params.p }}', '{{ vars.v }}', '{{ tasks.t.output.o }}'];
const template = fc
  .array(
    fc.constantFrom(...MARKS, ...SOURCES, ...SOURCES, ' ', ' ', "'", 'a', '1', ',', '(', '.', '\\x', '\\u0', '\\1'),
    {
      minLength: 3,
      maxLength: 12,
    },
  )
  .map((parts) => `SELECT ${parts.join('')}`);

const base = { dagId: 'd', taskId: 't', timeZone: 'UTC', logicalDate: 0, intervalStart: 0 };
const render = (options, value) =>
  renderOptions(options, SQL, {
    ...base,
    params: { p: value },
    vars: { v: value },
    tasks: { t: { output: { o: value } } },
  });
const settings = { seed: 20260301, numRuns: 1000 };

function accepted(sql) {
  try {
    checkTemplates({ sql }, SQL, { ...base, params: { p: '' }, upstream: ['t'] });
    return sql.includes('{{');
  } catch (error) {
    expect(error.name).toBe('InvalidTemplate');
    return false;
  }
}

it('changes only the content of a string or a quoted name, wherever an accepted template stands', {
  tags: 'long',
}, () => {
  const seen = { string: 0, name: 0, none: 0 };
  fc.assert(
    fc.property(template, hostile, (sql, value) => {
      fc.pre(accepted(sql));
      const harmless = tokenize(render({ sql }, 'MARKER').sql);
      const holders = harmless.filter(([, text]) => text.includes('MARKER')).map(([kind]) => kind);
      expect(holders.filter((kind) => kind !== 'string' && kind !== 'name')).toEqual([]);
      if (holders.includes('name') && (value.trim() === '' || /\p{Cc}/u.test(value.trim()))) {
        expect(() => render({ sql }, value)).toThrow('names an object');
        return;
      }
      seen[holders[0] ?? 'none'] += 1;
      const expected = harmless.map(([kind, text]) => [kind, text.split('MARKER').join(value)]);
      expect(tokenize(render({ sql }, value).sql)).toEqual(expected);
    }),
    { ...settings, numRuns: 5000 },
  );
  expect(Math.min(...Object.values(seen))).toBeGreaterThan(100);
});

const PLACES = [
  ' s3://b/',
  ' s3://',
  ' @stage/',
  ' @',
  ' v:a',
  ' v:',
  '::',
  "{# don't #}",
  '{# " #}',
  '{#',
  '#}',
  ' AS ',
];
const located = fc
  .array(fc.constantFrom(...PLACES, ...SOURCES, ...MARKS, " ('{{ params.p }}') ", ' {{ params.p }} ', '='), {
    minLength: 2,
    maxLength: 7,
  })
  .map((parts) => `COPY INTO t FROM ${parts.join('')}`);

it('leaves every other token as it is, around locations, stages, paths and Jinja comments', { tags: 'long' }, () => {
  const seen = { sent: 0, refused: 0 };
  fc.assert(
    fc.property(located, hostile, (sql, value) => {
      fc.pre(accepted(sql));
      const harmless = tokenize(render({ sql }, 'MARKER').sql);
      let sent = [];
      try {
        sent = tokenize(render({ sql }, value).sql);
      } catch (error) {
        seen.refused += 1;
        return void expect(error.name).toBe('InvalidTemplate');
      }
      seen.sent += 1;
      // A plain word stays one after `=` beside a location, and any other value becomes a string there.
      const expected = harmless.map(([kind, text]) => [
        kind === 'code' && text === 'MARKER' && !/^\w+$/.test(value) ? 'string' : kind,
        text.split('MARKER').join(value),
      ]);
      expect(sent).toEqual(expected);
    }),
    { ...settings, numRuns: 4500 },
  );
  expect(Math.min(...Object.values(seen))).toBeGreaterThan(50);
});

it('writes a hostile value as one literal, and as one name under identifier', () => {
  fc.assert(
    fc.property(hostile, (value) => {
      expect(tokenize(render({ sql: 'f {{ params.p }};' }, value).sql)).toEqual([
        ['code', 'f'],
        ['string', value],
        ['code', ';'],
      ]);
      const name = `1${value.replace(/\p{Cc}/gu, '')}1`;
      expect(tokenize(render({ sql: '{{ params.p | identifier }};' }, name).sql)).toEqual([
        ['name', name],
        ['code', ';'],
      ]);
    }),
    settings,
  );
});

it('keeps a list or an object whole in SQL', () => {
  fc.assert(
    fc.property(fc.oneof(fc.array(hostile), fc.dictionary(hostile, hostile, { noNullPrototype: true })), (value) => {
      const tokens = tokenize(render({ sql: 'SELECT {{ params.p }}' }, value).sql).map(([, text]) => text);
      expect(tokens).toEqual(['SELECT', 'PARSE_JSON', '(', JSON.stringify(value), ')']);
    }),
    { ...settings, numRuns: 200 },
  );
});

it('never lets a negative number start a comment', () => {
  fc.assert(
    fc.property(fc.double({ noNaN: true, noDefaultInfinity: true }), (value) => {
      const code = tokenize(render({ sql: 'SELECT 1-{{ params.p }};' }, value).sql).map(([, text]) => text);
      expect(code.join('').replace(/[()]/g, '')).toBe(`SELECT1-${value};`);
    }),
    settings,
  );
});

it('carries a hostile value into JSON unchanged, and never fills it again', () => {
  fc.assert(
    fc.property(hostile, (value) => {
      const sent = JSON.stringify(render({ body: { list: ['{{ params.p }}', '"{{ vars.v }}\\'] } }, value));
      expect(JSON.parse(sent)).toEqual({ body: { list: [value, `"${value}\\`] } });
    }),
    settings,
  );
});
