import { expect, test } from 'vitest';
import { paramsArgument } from '../../lib/cli/arguments.js';

test('--params takes JSON as an editor on Windows saves it', () => {
  expect(paramsArgument('\uFEFF{\r\n\t"city": "Zürich"\r\n}\r\n')).toEqual({ city: 'Zürich' });
});

test.each([
  ['', 'blank'],
  ['{“city”: “Bern”}', 'curly quotes'],
  ["{'city': 'Bern'}", 'single quotes'],
  ['```json\n{"n": 1}\n```', 'code fence'],
  ['params.json', "not a file's name"],
  ['city=Bern', 'NAME=VALUE'],
  ['{"full": True}', 'true, false and null'],
  ['{"n": NaN}', 'no NaN'],
  ['{"n": [1, 2,]}', 'comma after its last value'],
  ['// for March\n{"n": 1}', 'a comment'],
  ['{"folder": "C:\\data"}', 'written twice'],
  ['{"n":\u00a01}', 'no-break spaces'],
])('--params %j is refused with its cause', (text, cause) => {
  expect(() => paramsArgument(text)).toThrow(cause);
});
