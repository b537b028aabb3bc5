import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { parseInstant, repeatedTimeNote, resolveDate, resolveRange } from '../../lib/model/time/dates.js';
import { formatInstant, LAST_INSTANT } from '../../lib/model/time/time.js';

const BERLIN = 'Europe/Berlin';
const refusal = (reason) => expect.objectContaining({ name: 'InvalidDate', message: expect.stringContaining(reason) });
const read = (text, zone = BERLIN) => formatInstant(parseInstant(text, zone));

describe('a typed date', () => {
  it.each([
    '2026-03-01',
    '2026/03/01',
    '2026.3.1',
    '20260301',
    ' "2026-3-1"\r\n',
    '\u20182026\u201103\u201301\u2019',
    '\ufeff\u200e２０２６-０３-０１',
    '1 March 2026',
    '01-MAR-2026',
    'Sunday, March 1st, 2026',
    '2026-Mar-01',
    '2026-03-01+01:00',
    '2026-02-28 24:00',
    '2026-03-01 12:00 AM',
  ])('%j is the start of 1 March', (text) => {
    expect(read(text)).toBe('2026-02-28T23:00:00Z');
  });

  it.each([
    '2026-03-01 06:00',
    '2026-03-01t06',
    '2026-03-01\u00a0 6:0:0',
    '2026/03/01 06.00',
    '2026-03-01_06:00',
    '2026-03-01 6\u202fa.m.',
    '2026-03-01T05:00:00Z',
    '2026-03-01T05-00-00Z',
    '2026-03-01T05:00:00.999999z',
    '2026-03-01 06:00:00,123',
    '2026-03-01 05:00 UTC',
    '2026-03-01 06:00+01',
    '2026-03-01 06:00:00.000 +0100',
    '2026-03-01T06:00+01:00',
    '2026-03-01T10:30+5:30',
    '2026-03-01 00:00\u221205:00',
    '2026-02-28 9:00 PM UTC-8',
    '2026-03-01 14:00 asia/tokyo',
    '2026-03-01T06:00+01:00[Europe/Berlin]',
    '2026-03-01 05:00:00 +0000 UTC',
    '20260301T050000Z',
    '202603010600',
    'Sun, 01 Mar 2026 05:00:00 GMT',
    'Sun Mar  1 05:00:00 UTC 2026',
    'Mar 1, 2026, 06:00:00.123 (UTC+01:00)',
    'March 1, 2026 at 6:00 AM',
    'Sun Mar 01 2026 06:00:00 GMT+0100 (Central European Standard Time)',
  ])('%j is 06:00 in Berlin', (text) => {
    expect(read(text)).toBe('2026-03-01T05:00:00Z');
  });

  it('may end in its year where only one reading exists', () => {
    expect(['25/03/2026', '3/25/2026', '25.03.2026'].map((text) => read(text, 'UTC'))).toEqual(
      Array(3).fill('2026-03-25T00:00:00Z'),
    );
    expect(read('3/3/2026', 'UTC')).toBe('2026-03-03T00:00:00Z');
  });

  it.each([
    ['03/01/2026', 'ambiguous: the month or the day could come first. Write 2026-03-01 or 2026-01-03'],
    ['1.3.2026 06:00', 'ambiguous'],
    ['26-03-01', 'no four-digit year'],
    ['2026-03', 'has no day'],
    ['2026-02-29', 'February 2026 has days 1 to 28'],
    ['2026-13-01', 'no month 13'],
    ['2026-03-00', 'has days 1 to 31'],
    ['2026-03-011', 'cannot be read'],
    ['2026-03-01 24:01', 'times go from'],
    ['2026-03-01 06:60', 'times go from'],
    ['2026-03-01 18:00 PM', 'hours go from 1 to 12'],
    ['2026-03-01 06:00 CST', 'abbreviation'],
    ['2026-03-01 06:00+25:00', 'offset that no zone has'],
    ['2026-03-01 06:00 Mars/Olympus', 'zone that is not known'],
    ['2026-03-01-06:00', 'a time or in an offset'],
    ['2026-03-01T06:00:00 01:00', 'to its end'],
    ['2026-03-01 2026-03-02', 'cannot be read'],
    ['2026-03-01 6.5', 'cannot be read'],
    ['Mon, 1 Mar 2026', 'is a Sunday'],
    ['1772341200', 'is a number'],
    ['1772341200000', 'is a number'],
    ['1969-12-31', '1970 to 9999'],
    ['0026-03-01', '1970 to 9999'],
    ['10000-01-01', '1970 to 9999'],
    ['9999-12-31T23:00-05:00', '1970 to 9999'],
    ['yesterday', 'Write it like 2026-03-01'],
    ['', 'is empty'],
  ])('%j is refused: %s', (text, reason) => {
    expect(() => read(text)).toThrow(refusal(reason));
  });

  it('follows the timetable through clock changes', () => {
    expect(read('2026-03-29 02:30')).toBe('2026-03-29T01:30:00Z');
    expect(read('2026-10-25 02:30')).toBe('2026-10-25T00:30:00Z');
    expect(read('2026-09-06', 'America/Santiago')).toBe('2026-09-06T04:00:00Z');
    expect(() => read('2011-12-30', 'Pacific/Apia')).toThrow(refusal('skipped that day'));
  });

  it('reads back every instant that Relatch prints', () => {
    fc.assert(
      fc.property(fc.integer({ min: 0, max: LAST_INSTANT }), (ms) => read(formatInstant(ms)) === formatInstant(ms)),
      { seed: 2 },
    );
  });
});

describe("a run's date", () => {
  const resolve = (text, schedule) => formatInstant(resolveDate(text, { schedule, timeZone: BERLIN }));

  it("is the day's only tick, or midnight without a schedule", () => {
    expect(resolve('2026-03-01', '0 6 * * *')).toBe('2026-03-01T05:00:00Z');
    expect(resolve('2026-03-29', '30 2 * * *')).toBe('2026-03-29T01:30:00Z');
    expect(resolve('2026-03-01', undefined)).toBe('2026-02-28T23:00:00Z');
  });

  it('need not be a tick when it has a time', () => {
    expect(resolve('2026-03-01 00:00', '0 6 * * *')).toBe('2026-02-28T23:00:00Z');
  });

  it('is refused with the choices when the day has several ticks or none', () => {
    expect(() => resolve('2026-03-01', '0 6,18 * * *')).toThrow(
      refusal('2026-03-01T06:00:00+01:00, 2026-03-01T18:00:00+01:00.'),
    );
    expect(() => resolve('2026-10-25', '@hourly')).toThrow(refusal('has 25 ticks'));
    expect(() => resolve('2026-03-01', '0 6 * * MON-FRI')).toThrow(
      refusal('2026-02-27T06:00:00+01:00, 2026-03-02T06:00:00+01:00.'),
    );
  });
});

describe('a range', () => {
  const range = (from, to) => Object.values(resolveRange(from, to, BERLIN)).map(formatInstant);

  it('covers the whole of a bare date, however long that day is', () => {
    expect(range('2026-10-25', '2026-10-25')).toEqual(['2026-10-24T22:00:00Z', '2026-10-25T22:59:59Z']);
    expect(range('2026-03-01Z', '2026-03-01 UTC')).toEqual(['2026-03-01T00:00:00Z', '2026-03-01T23:59:59Z']);
    expect(range('1970-01-01', '9999-12-31')).toEqual(['1970-01-01T00:00:00Z', '9999-12-31T22:59:59Z']);
  });

  it('ends exactly at a time', () => {
    expect(range('2026-03-01 06:00', '2026-03-01 06:00')).toEqual(Array(2).fill('2026-03-01T05:00:00Z'));
  });

  it('is refused when it ends before it starts', () => {
    expect(() => range('2026-03-02', '2026-03-01')).toThrow(refusal('is after "to"'));
  });
});

it('a time that comes twice says how to name the second, and no other time says anything', () => {
  const note = (text) => repeatedTimeNote(text, 'Europe/Berlin');
  const [, second] = /first, 2026-10-25T02:00:00\+02:00; for the second, write (.*)\.$/.exec(note('2026-10-25 02:00'));
  expect(parseInstant(second, 'Europe/Berlin')).toBe(Date.parse('2026-10-25T01:00:00Z'));
  const plain = ['2026-10-25', '2026-10-25 01:59', '2026-10-25 03:00', '2026-03-29 02:30', second];
  expect(plain.filter(note)).toEqual([]);
});
