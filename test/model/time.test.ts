import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { addLocalDays, checkTimeZone, formatInstant, LAST_INSTANT, localDate } from '../../lib/model/time/time.js';

describe('formatInstant', () => {
  it('drops fractions of a second', () => {
    expect(formatInstant(Date.parse('2026-03-01T05:00:00.999Z'))).toBe('2026-03-01T05:00:00Z');
    expect(formatInstant(LAST_INSTANT)).toBe('9999-12-31T23:59:59Z');
  });
});

describe('localDate', () => {
  it('agrees with Intl in every zone', () => {
    const zones = fc.constantFrom(...Intl.supportedValuesOf('timeZone'));
    fc.assert(
      fc.property(zones, fc.integer({ min: 0, max: Date.UTC(2100, 0) }), (timeZone, ms) => {
        expect(localDate(ms, timeZone)).toBe(new Date(ms).toLocaleDateString('sv', { timeZone }));
      }),
      { seed: 1, numRuns: 500 },
    );
  });
});

describe('addLocalDays', () => {
  it.each([
    ['keeps the local time over a short day', '2026-03-28T05:00:00Z', 1, '2026-03-29T04:00:00Z'],
    ['keeps the local time going back over a long day', '2026-10-25T05:00:00Z', -1, '2026-10-24T04:00:00Z'],
    ['moves a skipped time forward by the gap', '2026-03-28T01:30:00Z', 1, '2026-03-29T01:30:00Z'],
    ['lands on the first pass of a repeated time', '2026-10-26T01:30:00Z', -1, '2026-10-25T00:30:00Z'],
    ['leaves the second pass alone when adding nothing', '2026-10-25T01:30:00Z', 0, '2026-10-25T01:30:00Z'],
  ])('%s', (_, from, days, expected) => {
    expect(formatInstant(addLocalDays(Date.parse(from), days, 'Europe/Berlin'))).toBe(expected);
  });

  it('refuses to leave the calendar', () => {
    expect(() => addLocalDays(0, 1e12, 'UTC')).toThrow(expect.objectContaining({ name: 'InvalidDate' }));
  });
});

describe('checkTimeZone', () => {
  it.each([
    ['europe/BERLIN', 'Europe/Berlin'],
    [' America/New York ', 'America/New_York'],
    ['utc', 'UTC'],
    ['Etc/UTC', 'UTC'],
    ['asia/kolkata', 'Asia/Kolkata'],
    ['Europe/Kyiv', 'Europe/Kyiv'],
  ])('reads %j as %s', (typed, name) => {
    expect(checkTimeZone(typed)).toBe(name);
  });

  it.each([
    ['+01:00', 'is an offset'],
    ['UTC-5', 'is an offset'],
    ['BST', 'is an abbreviation'],
    ['ART', 'is an abbreviation'],
    ['ect', 'is an abbreviation'],
    ['est', 'is an abbreviation'],
    ['CEST', 'is an abbreviation'],
    ['Berlin', 'is not known'],
    ['', 'is not known'],
  ])('refuses %j, which %s', (typed, reason) => {
    const message = expect.stringMatching(`${reason}.*Europe/Berlin`);
    expect(() => checkTimeZone(typed)).toThrow(expect.objectContaining({ name: 'InvalidDag', message }));
  });
});
