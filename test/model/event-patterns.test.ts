import { expect, test } from 'vitest';
import { matches, problemIn } from '../../lib/model/events/pattern.js';

test.each([
  [
    ['a', 'b'],
    ['b', ['x', 'a']],
    ['c', undefined, { a: 1 }],
  ],
  [
    [5, null],
    [5, null],
    ['5', undefined],
  ],
  [[{ prefix: 'in/' }], ['in/a'], ['IN/a', 7]],
  [[{ suffix: { 'equals-ignore-case': '.CSV' } }], ['a.csv'], ['a.csv.gz']],
  [[{ 'equals-ignore-case': 'Paid' }], ['PAID'], ['unpaid']],
  [[{ 'anything-but': ['a', 1] }], ['b', 2], ['a', 1, undefined]],
  [[{ 'anything-but': { prefix: 'tmp' } }], ['in'], ['tmp/a']],
  [[{ numeric: ['>', 0, '<=', 5] }], [5, 0.5], [0, 6, '3']],
  [[{ exists: true }], ['a', null], [undefined, { a: 1 }]],
  [[{ exists: false }], [undefined], ['a']],
  [[{ wildcard: 'in/*/a*.csv' }], ['in/x/y/a.csv', 'in//ab.csv'], ['in/a.csv', 'in/x/a.csv.gz']],
  [[{ wildcard: 'a\\*' }], ['a*'], ['ab']],
  [[{ cidr: '10.0.0.0/24' }], ['10.0.0.9'], ['10.0.1.9', 'host']],
  [{ state: ['ok'] }, [{ state: 'ok' }, [{ state: 'no' }, { state: 'ok' }]], ['ok', []]],
  [{ $or: [{ a: [1] }, { b: [2] }] }, [{ a: 1 }, { b: 2 }], [{ a: 2 }]],
])('%j takes some values and not others', (field, taken, left) => {
  const pattern = { detail: { field } };
  expect(problemIn(pattern)).toBeUndefined();
  expect([...taken, ...left].filter((value) => matches(pattern, { detail: { field: value } }))).toEqual(taken);
});
