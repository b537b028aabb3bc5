import { readFileSync } from 'node:fs';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { DAY, formatInstant, HOUR, LAST_INSTANT, localDate, MINUTE } from '../../lib/model/time/time.js';
import { timetable } from '../../lib/model/time/timetable.js';

// Logical dates computed with Apache Airflow 3.1.8. Each case's `source` says where Relatch departs from it.
const airflowCases = JSON.parse(readFileSync(new URL('fixtures/timetable.json', import.meta.url), 'utf8'));

const ticks = (schedule, zone, from, to) =>
  [...timetable(schedule, zone).between(Date.parse(from), Date.parse(to))].map(formatInstant);

describe('a timetable', () => {
  it.each(airflowCases)('gives the dates of the case $name', ({ schedule, timeZone, from, to, logicalDates }) => {
    expect(ticks(schedule, timeZone, from, to)).toEqual(logicalDates);
  });

  it.each([
    ['0 0 L * *', '01-31 02-28 03-31 04-30 05-31'],
    ['0 0 LW * *', '01-30 02-27 03-31 04-30 05-29'],
    ['0 0 1W * *', '01-01 02-02 03-02 04-01 05-01'],
    ['0 0 31W * *', '01-30 03-31 05-29'],
    ['0 0 15,L 2 *', '02-15 02-28'],
    ['0 0 * * MON#5', '03-30'],
    ['0 0 * 1 1#1,1#3', '01-05 01-19'],
    ['cron(0 0 ? 1-3 6L *)', '01-30 02-27 03-27'],
    ['0 0 */15 2 SAT', '02-01 02-07 02-14 02-16 02-21 02-28'],
  ])('picks the days of %s', (schedule, days) => {
    const found = ticks(schedule, 'UTC', '2026-01-01', '2026-05-31').map((tick) => tick.slice(5, 10));
    expect(found.join(' ')).toBe(days);
  });

  it.each([
    ['  0\t6  * *\u00a0* \n', '0 6 * * *'],
    ['“00 06 * * *”', '0 6 * * *'],
    ['0 6, 18 * * mon\u2013Fri', '0 6,18 * * 1-5'],
    ['0 6 ? January Tuesday,thurs', '0 6 * 1 2,4'],
    ['0 6 * * 7', '0 6 * * 0'],
    ['0 6 * * 5-7', '0 6 * * 0,5,6'],
    ['0 6 * * MON-SUN', '0 6 * * *'],
    ['0 6 * * FRI-MON', '0 6 * * 0,1,5,6'],
    ['0 6 * * L5', '0 6 * * FRIL'],
    ['0 22-2/2 * NOV-FEB *', '0 22,0,2 * 1,2,11,12 *'],
    ['5/20 6 * * *', '5,25,45 6 * * *'],
    ['*/60 6 * * *', '0 6 * * *'],
    ['CRON( 0 6 ? * 2-6 * )', '0 6 * * 1-5'],
    ['cron(0 6 ? * L *)', '0 6 * * 6'],
    ['cron(0 6 ? * 3#2 *)', '0 6 * * TUE#2'],
    ['@Hourly', '0 * * * *'],
    ['@daily', '0 0 * * *'],
    ['@weekly', '0 0 * * SUN'],
    ['@monthly', '0 0 1 * *'],
    ['@quarterly', '0 0 1 1,4,7,10 *'],
    ['@yearly', '0 0 1 JAN *'],
  ])('reads %j as %s', (pasted, plain) => {
    const year = (schedule) => ticks(schedule, 'UTC', '2026-01-01', '2027-01-01');
    expect(year(pasted)).toEqual(year(plain));
  });

  it.each([
    ['60 6 * * *', 'minute field has "60". It takes 0-59'],
    ['0 24 * * *', 'hour field has "24"'],
    ['0 6, * * *', 'needs five fields'],
    ['0 6 0 * *', 'day-of-month field has "0"'],
    ['0 6 L-2 * *', 'day-of-month field has "L-2"'],
    ['0 6 * FOO *', 'month field has "FOO"'],
    ['0 6 * * 8', 'day-of-week field has "8"'],
    ['0 6 * * 1#6', 'from 1 to 5'],
    ['*/90 * * * *', 'step of 90'],
    ['*/0 * * * *', 'step of 0'],
    ['0 0 30 2 *', 'never fires'],
    ['cron(0 0 29 2 ? 2027)', 'never fires'],
    ['cron(0 0 * * ? 2030-2020)', 'year field'],
    ['cron(0 6 ? * 0 *)', 'Sunday is 1'],
    ['cron(0 6 1 * MON *)', 'not both'],
    ['cron(0 6 * * 1)', 'needs six fields'],
    ['0 6 * * ? *', 'Wrap an EventBridge expression'],
    ['rate(5 minutes)', 'no fixed ticks'],
    ['@once', 'does not repeat'],
    ['daily', '@daily'],
    ['CRON_TZ=UTC 0 6 * * *', 'timeZone'],
    [' ', 'is empty'],
  ])('refuses %j: %s', (schedule, reason) => {
    const refusal = expect.objectContaining({ name: 'InvalidDag', message: expect.stringContaining(reason) });
    expect(() => timetable(schedule, 'UTC')).toThrow(refusal);
  });

  it('finds rare ticks and knows when there are no more', () => {
    expect(timetable('0 0 29 2 *', 'UTC').next(Date.UTC(2096, 2))).toBe(Date.UTC(2104, 1, 29));
    const once = timetable('cron(0 0 1 1 ? 2030)', 'UTC');
    const tick = Date.UTC(2030, 0);
    expect([once.next(0), once.previous(LAST_INSTANT)]).toEqual([tick, tick]);
    expect([once.next(tick), once.previous(tick)]).toEqual([undefined, undefined]);
    const daily = timetable('@daily', 'Europe/Berlin');
    expect([daily.previous(0), daily.next(LAST_INSTANT)]).toEqual([undefined, undefined]);
  });

  it('reads an endless range lazily from either end', () => {
    const table = timetable('* * * * *', 'Europe/Berlin');
    expect(table.between(-Infinity, Infinity).next().value).toBe(0);
    expect(table.between(0, Infinity, true).next().value).toBe(Date.UTC(9999, 11, 31, 23, 59));
  });

  it.each(['30 2 * * *', '30 1 * * *', '0 0 * * *'])('gives %s one tick a day through both clock changes', (cron) => {
    for (const zone of ['Europe/Berlin', 'America/New_York', 'America/Santiago', 'America/Havana']) {
      const days = ticks(cron, zone, '2025-12-25', '2027-01-05')
        .map((tick) => localDate(Date.parse(tick), zone))
        .filter((day) => day.startsWith('2026'));
      expect([days.length, new Set(days).size]).toEqual([365, 365]);
    }
  });
});

describe('around a clock change', () => {
  const changes = [
    ['America/New_York', '2024-03-10T07:00Z'],
    ['America/New_York', '2024-11-03T06:00Z'],
    ['Australia/Lord_Howe', '2024-10-05T15:30Z'],
    ['Australia/Lord_Howe', '2024-04-06T15:00Z'],
    ['Antarctica/Troll', '2024-10-27T01:00Z'],
    ['America/Nuuk', '2025-03-30T01:00Z'],
    ['America/Santiago', '2024-04-07T03:00Z'],
    ['America/St_Johns', '2010-11-07T02:31Z'],
    ['Pacific/Apia', '2011-12-30T10:00Z'],
  ];

  /** What Intl says the zone's clock shows, minute by minute. */
  function watchClock(timeZone, from, to) {
    const format = new Intl.DateTimeFormat('sv', { timeZone, dateStyle: 'short', timeStyle: 'short' });
    return Array.from({ length: (to - from) / MINUTE + 1 }, (_, index) => from + index * MINUTE).map((instant) => ({
      instant,
      shown: Date.parse(`${format.format(instant)}Z`),
    }));
  }

  function expectedTicks(clock, matches, everyHour) {
    const found = new Set<number>();
    let highest = clock[0].shown - MINUTE;
    for (const { instant, shown } of clock) {
      for (let skipped = highest + MINUTE; skipped < shown; skipped += MINUTE) {
        if (matches(skipped)) found.add(instant + skipped - highest - MINUTE);
      }
      if (matches(shown) && (shown > highest || everyHour)) found.add(instant);
      highest = Math.max(highest, shown);
    }
    return [...found].sort((a, b) => a - b);
  }

  it.each(changes)('ticks in %s at %s as someone watching the clock would', (zone, change) => {
    const [from, to] = [Date.parse(change) - DAY - HOUR, Date.parse(change) + DAY + HOUR];
    const clock = watchClock(zone, from, to);
    expect(clock.at(-1).shown - clock[0].shown).not.toBe(to - from);
    const some = (values) => fc.subarray(values, { minLength: 1 });
    const hoursField = fc.oneof(some([0, 1, 2, 3, 22, 23]), fc.constant([...Array(24).keys()]));
    const week = some([0, 4, 5, 6]);
    fc.assert(
      fc.property(some([0, 1, 15, 30, 59]), hoursField, week, fc.nat(), (minutes, hours, weekdays, pick) => {
        const matches = (shown) => {
          const at = new Date(shown);
          return (
            minutes.includes(at.getUTCMinutes()) &&
            hours.includes(at.getUTCHours()) &&
            weekdays.includes(at.getUTCDay())
          );
        };
        const expected = expectedTicks(clock, matches, hours.length === 24);
        const table = timetable(`${minutes} ${hours} * * ${weekdays}`, zone);
        expect([...table.between(from, to)]).toEqual(expected);
        expect([...table.between(from, to, true)]).toEqual(expected.toReversed());
        expect(expected.slice(0, -1).map(table.next)).toEqual(expected.slice(1));
        expect(expected.slice(1).map(table.previous)).toEqual(expected.slice(0, -1));
        const middle = from + (pick % (to - from));
        expect([...table.between(middle, to)]).toEqual(expected.filter((tick) => tick >= middle));
      }),
      { seed: 4, numRuns: 40 },
    );
  });
});
