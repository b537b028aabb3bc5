import { expect, test } from 'vitest';
import { choiceOf } from '../../lib/local/states/choice.js';
import { inputOf, outputOf } from '../../lib/local/states/evaluate.js';
import { evaluate } from '../../lib/local/states/intrinsics.js';

// A user's own state machine may use any of this, though Relatch's use little.

const input = {
  n: 2,
  no: false,
  nothing: null,
  text: 'a,b+c',
  at: '2026-03-01T01:00:00+01:00',
  'my-list': [1, 2, 2, 3],
  'a b': { c: 1 },
  rows: [
    { id: 'x', size: 1 },
    { id: 'y', size: 5 },
  ],
};
const sources = { input, context: { Execution: { Name: 'one' } } };

function errorOf(work) {
  try {
    return work();
  } catch (failure) {
    return failure.error;
  }
}

test.each([
  ['$.nothing', null],
  ['$$.Execution.Name', 'one'],
  ["$['a b'].c", 1],
  ['$.rows[1].id', 'y'],
  ['$.my-list[-1]', 3],
  ['$.my-list[1:3]', [2, 2]],
  ['$.rows[*].id', ['x', 'y']],
  ['$..size', [1, 5]],
  ['$.rows[?(@.size > 1)].id', ['y']],
  ["$.rows[?(@.id == 'z.a-b')]", []],
  ["States.Array(1.5, 'it\\'s, (so)', null, true, $.n, States.Array())", [1.5, "it's, (so)", null, true, 2, []]],
  ['States.ArrayContains($.rows, States.StringToJson(\'\\{"size":1,"id":"x"\\}\'))', true],
  ["States.ArrayGetItem($.rows[?(@.id == 'y')].size, 0)", 5],
  ['States.ArrayLength($.rows)', 2],
  ['States.ArrayPartition($.my-list, 3)', [[1, 2, 2], [3]]],
  ['States.ArrayRange(9, 2, -3)', [9, 6, 3]],
  ['States.ArrayUnique($.my-list)', [1, 2, 3]],
  ["States.Base64Decode(States.Base64Encode('é'))", 'é'],
  ["States.Format('\\{\\} {} {} {}', $.text, $.n, $.nothing)", '{} a,b+c 2 null'],
  ["States.Hash('abc', 'SHA-1')", 'a9993e364706816aba3e25717850c26c9cd0d89d'],
  ["States.JsonMerge($.rows[0], $['a b'], false)", { id: 'x', size: 1, c: 1 }],
  ["States.JsonToString($['a b'])", '{"c":1}'],
  ['States.MathAdd($.n, -3)', -1],
  ['States.MathRandom(4, 5)', 4],
  ["States.StringSplit($.text, '+,')", ['a', 'b', 'c']],
  ['States.UUID()', expect.stringMatching(/^[\da-f-]{36}$/)],
])('%s', (expression, expected) => expect(evaluate(expression, sources)).toEqual(expected));

test.each([
  '$.missing',
  '$.constructor',
  '$.text.length',
  '$.rows[2]',
  '$.rows[',
  'States.Nope()',
  'States.Array(1',
  'States.Array(1 2)',
  'States.Array(1) 2',
  "States.Array('a)",
  'States.ArrayLength($.n)',
  'States.ArrayGetItem($.rows, 2)',
  'States.ArrayRange(1, 1001, 1)',
  "States.Format('{} {}', 1)",
  "States.StringToJson('nope')",
])('%s fails the execution', (expression) => {
  expect(errorOf(() => evaluate(expression, sources))).toBe('States.Runtime');
});

const is = (Variable, test) => ({ Variable, ...test });

test.each([
  [is('$.n', { NumericLessThanEquals: 2 }), 'yes'],
  [is('$.n', { NumericGreaterThanPath: '$.rows[0].size' }), 'yes'],
  [is('$.n', { StringEquals: '2' }), 'no'],
  [is('$.text', { StringLessThan: 'b' }), 'yes'],
  [is('$.text', { StringMatches: 'a,*+c' }), 'yes'],
  [is('$.no', { BooleanEquals: false }), 'yes'],
  [is('$.nothing', { BooleanEquals: false }), 'no'],
  [is('$.at', { TimestampEquals: '2026-03-01T00:00:00Z' }), 'yes'],
  [is('$.text', { IsTimestamp: false }), 'yes'],
  [is('$.nothing', { IsNull: true }), 'yes'],
  [is('$.nothing', { IsPresent: true }), 'yes'],
  [{ Not: { Or: [is('$.n', { IsString: true }), is('$.n', { IsNumeric: true })] } }, 'no'],
  [is('$.missing', { StringEquals: 'a' }), 'States.Runtime'],
  [{ Not: is('$.n', { NumericNear: 2 }) }, 'States.Runtime'],
])('the Choice rule %j gives %s', (rule, expected) => {
  expect(errorOf(() => choiceOf({ Choices: [{ ...rule, Next: 'yes' }], Default: 'no' }, sources))).toBe(expected);
});

test('a Choice with no match and no default fails', () => {
  const Choices = [is('$.n', { IsNull: true, Next: 'yes' })];
  expect(errorOf(() => choiceOf({ Choices }, sources))).toBe('States.NoChoiceMatched');
});

test('Parameters read the selected input at any depth, and a null path gives an empty object', () => {
  const Parameters = { list: [{ 'id.$': '$[0].id' }], plain: '$.n' };
  expect(inputOf({ InputPath: '$.rows', Parameters }, sources)).toEqual({ list: [{ id: 'x' }], plain: '$.n' });
  expect([inputOf({ InputPath: null }, sources), outputOf({ OutputPath: null }, sources, 1)]).toEqual([{}, {}]);
});

test('a ResultPath makes what is missing, changes no shared input, and cannot pass through a plain value', () => {
  const before = structuredClone(input);
  const at = (ResultPath, OutputPath?) => errorOf(() => outputOf({ ResultPath, OutputPath }, sources, 7));
  expect(at('$.new.deep', '$.new')).toEqual({ deep: 7 });
  expect(at('$.rows[1].size', '$..size')).toEqual([1, 7]);
  expect(input).toEqual(before);
  for (const path of ['$.n.deep', '$.rows[*]']) expect(at(path)).toBe('States.ResultPathMatchFailure');
});
