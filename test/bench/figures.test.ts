import { expect, test } from 'vitest';
import { formatFigure, misses, sum } from './figure.js';
import { bill, scaled } from './prices.js';

test.each([
  [{ value: 10, atMost: 10 }, false],
  [{ value: 10.001, atMost: 10 }, true],
  [{ value: 128, under: 128 }, true],
  [{ value: 1, atMost: 0 }, true],
  [{ value: Number.NaN, atMost: 10 }, true],
  [{ value: 1e9 }, false],
])('the benchmark judges %o as a miss: %s', (figure, missed) => {
  expect(misses(figure)).toBe(missed);
  expect(formatFigure({ name: 'Figure', ...figure }).endsWith('MISSED')).toBe(missed);
});

test('the bill is the fixed prices, and the price of each poll', () => {
  const poll = {
    transitions: 3,
    executions: 0,
    invocations: 1,
    invokedGb: 0.5,
    readUnits: 2,
    writeUnits: 0,
    tableBytes: 0,
    logBytes: 0,
    secretCalls: 0,
    ticks: 0,
  };
  const cost = (polls) => sum(Object.values(bill(scaled(poll, polls), { alarms: 2, logMonths: 3 })));
  expect(cost(0)).toBeCloseTo(1.2 + 1.5 + 0.2);
  // Transitions, requests, duration, reads and Lambda's own log lines.
  expect(cost(1e6) - cost(0)).toBeCloseTo(75 + 0.2 + 2 + 0.25 + 0.22);
});
